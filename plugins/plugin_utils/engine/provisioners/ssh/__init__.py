"""SSH for the provisioners, on paramiko."""

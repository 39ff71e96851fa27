"""What role `nfs_server` does on its host."""

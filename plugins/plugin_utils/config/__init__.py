"""What a folder of Terraform files says: modules, their blocks, variables and addresses."""

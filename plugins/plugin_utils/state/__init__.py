"""What exists: the model, Terraform's version 4 format, the journal and the backends that keep them."""

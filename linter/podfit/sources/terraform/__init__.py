"""Terraform and OpenTofu: code, plans and state, with no `init`, credentials or network."""

"""Terraform and OpenTofu: code, plans and state, with no `init`, credentials or network."""

from podfit.sources.terraform.plan import load_plan
from podfit.sources.terraform.roots import load_terraform, terraform_roots

__all__ = ["load_plan", "load_terraform", "terraform_roots"]

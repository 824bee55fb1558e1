"""Terraform and OpenTofu: code, plans and state, with no `init`, credentials or network."""

from podfit.sources.terraform.plan import load_plan
from podfit.sources.terraform.roots import find_roots, load_terraform

__all__ = ["find_roots", "load_plan", "load_terraform"]

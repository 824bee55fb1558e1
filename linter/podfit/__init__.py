"""Checks Kubernetes workloads against node pools. Rule packs import `podfit.api`; the rest is private."""

__version__ = "0.2.0"

"""The Kubernetes objects and Helm releases that Terraform deploys."""

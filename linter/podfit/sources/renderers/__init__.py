"""What Kustomize, Helm, Flux and Argo CD would deploy from the files."""

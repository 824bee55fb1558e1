"""What Flux and Argo CD objects deploy."""

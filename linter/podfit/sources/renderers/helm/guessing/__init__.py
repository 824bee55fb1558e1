"""The pods that a release's values show without its chart."""

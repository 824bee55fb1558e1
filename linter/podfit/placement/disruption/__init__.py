"""What a rollout, a drain or node pressure does to running pods."""

"""What a run has to say: findings, results and coverage, and the words for them."""

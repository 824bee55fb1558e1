"""Claims that never bind or attach."""

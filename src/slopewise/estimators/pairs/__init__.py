"""Lines from pairs that share no point."""

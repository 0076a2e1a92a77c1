"""Lines from medians of all the pairwise slopes."""

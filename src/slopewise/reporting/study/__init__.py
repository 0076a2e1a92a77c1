"""The report on any simulation study, which adapts to its grid, estimators and measures."""

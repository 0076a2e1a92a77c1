"""Lines for errors in both variables."""

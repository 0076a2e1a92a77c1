"""Several methods on a user's own data: the results, their figures, and the reports."""

"""Study files to per-replication results and their summaries."""

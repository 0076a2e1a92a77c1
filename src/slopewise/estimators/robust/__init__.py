"""Lines that resist outliers by bounding or trimming the residuals."""

"""Arguments for the claims in `claims.definitions`."""

"""Arguments for the claims in `claims.dataset`."""

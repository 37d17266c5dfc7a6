"""Arguments for the claims in `claims.transfer`."""

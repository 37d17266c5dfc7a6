"""Arguments for the claims in `claims.real_box`."""

"""Searches for the claims on fuzzy knowledge."""

"""Searches for the claims on finite networks."""

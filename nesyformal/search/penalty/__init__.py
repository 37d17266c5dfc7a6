"""Searches for the claims on penalty knowledge."""

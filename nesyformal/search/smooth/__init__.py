"""Finds arguments for claims on recurrent networks with real neurons."""

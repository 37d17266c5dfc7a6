"""Searches for claims on graph networks and transformers."""

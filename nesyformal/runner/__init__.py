"""Runs claims in workers that can be killed."""

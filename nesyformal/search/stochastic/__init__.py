"""Searches for the claims on asynchronous and stochastic networks."""

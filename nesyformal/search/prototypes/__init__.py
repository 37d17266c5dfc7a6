"""Finds the arguments for claims on DeepProbLog programs."""

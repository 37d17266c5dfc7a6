"""Finds partitions of the inputs, and levels, that bound a feed-forward network's fidelity."""

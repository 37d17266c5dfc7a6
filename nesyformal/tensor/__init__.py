"""Trained networks as one graph of flat vectors, with plain evaluation and sound bounds. All trusted."""

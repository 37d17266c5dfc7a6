"""A module for each method that turns a knowledge base into a network."""

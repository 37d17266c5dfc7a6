"""Asks z3 for a neuron that CILP's bounds do not make sound."""

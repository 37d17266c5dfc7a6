"""Maps from a network's states to sets of interpretations."""

"""Stands for somebody's own library: rules in, weight matrices out. It knows nothing of nesyformal."""

import numpy as np


def compile_rules(atoms, rules):
    """Step units with x' = step(Wx + b): one for each atom, then one for each rule (head, positive, negative)."""
    index = {atom: position for position, atom in enumerate(atoms)}
    size = len(atoms) + len(rules)
    weights, biases = np.zeros((size, size)), np.full(size, -0.5)
    for unit, (head, positive, negative) in enumerate(rules, len(atoms)):
        # Write = for += here, and the tests answer with the rule `a :- a, a.`
        for atom in positive:
            weights[unit, index[atom]] += 1
        for atom in negative:
            weights[unit, index[atom]] -= 1
        biases[unit] = 0.5 - len(positive)
        weights[index[head], unit] = 1
    return weights, biases

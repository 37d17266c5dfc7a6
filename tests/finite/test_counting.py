"""Model counts past the size of a truth table."""

from math import comb

import pytest

from nesyformal.circuit import Circuit, at_least
from nesyformal.engines import counting


@pytest.mark.parametrize("without_ganak", [False, True])
def test_a_count_is_exact_with_either_counter(without_ganak, monkeypatch):
    if without_ganak:
        monkeypatch.setattr(counting, "find_spec", lambda name: None)
    circuit = Circuit()
    inputs = [circuit.input(f"x{number}") for number in range(23)]
    root = at_least(circuit, [(1, each) for each in inputs[:20]], 3)
    assert counting.count(circuit, root, inputs) == 8 * sum(comb(20, true) for true in range(3, 21))

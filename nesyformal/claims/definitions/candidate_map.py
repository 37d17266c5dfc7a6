"""Definitions 3.1, 3.3 and 3.4: the encoding meets the conditions of its type. Plain evaluation settles them."""

from collections.abc import Mapping
from typing import Any

from nesyformal.context import Context
from nesyformal.encodings.addressed import ConditionalReading
from nesyformal.results import Counterexample, Result, all_of
from nesyformal.theory import Claim


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    reading = context.theory.reading
    if not isinstance(reading, ConditionalReading):
        return Result("proved", "each visible neuron stands for an atom of its own, so i is in I_NAT")
    parts = []
    for name, fault in reading.conditions.items():
        if fault is None:
            parts.append(Result("proved", "it holds", claim=name))
        else:
            states = [reading.state_matching(pattern) for pattern in fault.patterns]
            shown = Counterexample(states, broken=[fault.cause])
            parts.append(Result("refuted", fault.cause, shown, claim=name))
    return all_of(parts, f"the encoding meets the conditions of {reading.definition}")

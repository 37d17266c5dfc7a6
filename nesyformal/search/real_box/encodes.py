from collections.abc import Iterable, Mapping
from typing import Any

from nesyformal.claims.real_box import scripts
from nesyformal.claims.real_box.encodes import instance, subject
from nesyformal.context import Context
from nesyformal.engines.smt import solve
from nesyformal.smtlib import Term
from nesyformal.theory import Claim


def search(context: Context, claim: Claim) -> dict[str, Any]:
    reading, target = subject(context.theory, claim)
    script, states = scripts.clash(reading)
    if (model := solve(script)) is not None:
        return {"clash": [_values(model, inputs) for inputs in states]}
    for number, sentence in enumerate(target.sentences):
        script, points, signs = scripts.violation(reading, target, sentence)
        if (model := solve(script)) is None:
            continue
        argument: dict[str, Any] = {
            "sentence": number,
            "points": {name: _values(model, point) for name, point in points.items()},
            "truths": [model.get(sign.name, 0) >= 0 for sign in signs],
            "inputs": [],
        }
        for atom, truth in instance(target, sentence, argument)[1].items():
            script, inputs = scripts.denial(reading, atom, not truth)
            giving = solve(script)
            argument["inputs"].append(None if giving is None else _values(giving, inputs))
        return argument
    return {}


def _values(model: Mapping[str, Any], variables: Iterable[Term]) -> list[str]:
    return [str(model.get(variable.name, 0)) for variable in variables]

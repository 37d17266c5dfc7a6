"""CILP's bounds on A_min and W make every clause neuron an AND, and every output neuron an OR, on the band.

Write P = A_min · W, y = W · x for an input x (negated for a negated literal), and T = ln((1 + A_min)/(1 − A_min))/β.
As h increases, h(z) ≥ A_min just when z ≥ T, and h(z) ≤ −A_min just when z ≤ −T. Both bounds then read
M(P − W) + P + W ≥ 2T, and all is linear. It is proved for every T > 0, and so for every β.
"""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any, NamedTuple

from nesyformal.context import Context
from nesyformal.encoders.cilp import clause_bias, least_weight, output_bias
from nesyformal.errors import InputError, confirm
from nesyformal.exact import exact
from nesyformal.networks.neuron import Neuron
from nesyformal.networks.smooth import SmoothNetwork
from nesyformal.networks.smooth_exact import Enclosures
from nesyformal.obligations import SmtUnsatisfiable
from nesyformal.results import Counterexample, Result
from nesyformal.smtlib import Script, Term, every, negated, some
from nesyformal.theory import Claim, Theory

DEFAULT_SIZE = 16
MAX_SIZE = 200

_GATES = {"clause": ("max_body", clause_bias), "output": ("max_clauses", output_bias)}


class Query(NamedTuple):
    """A script whose models are failures of one neuron, and its variables."""

    text: str
    weight: Term
    edge: Term  # P
    inputs: list[Term]


def sizes(claim: Claim) -> dict[str, int]:
    return {gate: claim.options.get(key, DEFAULT_SIZE) for gate, (key, _) in _GATES.items()}


def factor_of(claim: Claim) -> Fraction:
    return exact(claim.options.get("weight_factor", 1))


def validate(theory: Theory, claim: Claim) -> None:
    for gate, size in sizes(claim).items():
        if type(size) is not int or not 1 <= size <= MAX_SIZE:
            raise InputError(f"{_GATES[gate][0]} is {size}", f"give a whole number from 1 to {MAX_SIZE}")
    if factor_of(claim) <= 0:
        raise InputError("weight_factor is not positive", "give, say, 0.9 for nine tenths of the bound")


def query(claim: Claim, gate: str, count: int) -> Query:
    """For a neuron with `count` inputs. A larger M than the neuron's own only tightens the bounds."""
    script = Script()
    weight, edge, needed = script.real(), script.real(), script.real()
    script.assume(every([edge > 0, edge < weight, needed > 0]))
    inputs = [script.real(0 - weight, weight) for _ in range(count)]
    true = [each >= edge for each in inputs]
    for each, holds in zip(inputs, true):
        script.assume(some([holds, each <= 0 - edge]))
    total = sum(inputs, (weight + edge) * _GATES[gate][1](count))
    script.assume((edge - weight) * max(count, 1) + edge + weight >= needed * (2 * factor_of(claim)))
    fires = (every if gate == "clause" else some)(true)
    wrong = some([every([fires, total < needed]), every([negated(fires), total > 0 - needed])])
    return Query(script.text(wrong), weight, edge, inputs)


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    largest = sizes(claim)
    if "gate" in argument:
        return _failure(
            claim, argument["gate"], exact(argument["a_min"]), list(map(exact, argument["inputs"]))
        )
    for gate, size in largest.items():
        for count in range(size + 1):
            context.require(SmtUnsatisfiable(query(claim, gate, count).text))
    return Result(
        "proved",
        "for all β, A_min and W within their bounds, each neuron keeps the band and computes its AND or OR",
        bound=f"up to {largest['clause']} literals in a body, and {largest['output']} rules for an atom",
    )


def _failure(claim: Claim, gate: str, a_min: Fraction, inputs: list[Fraction]) -> Result:
    """Replayed on a real neuron, with β = 1 and the least weight that the claim allows."""
    width = max(len(inputs), 1)
    allowed = len(inputs) <= sizes(claim)[gate] and Fraction(width - 1, width + 1) < a_min < 1
    confirm(
        allowed and all(a_min <= abs(value) <= 1 for value in inputs), "the failure is outside the bounds"
    )
    weight = factor_of(claim) * least_weight(width, a_min, Fraction(1))
    held = {f"x{number + 1}": Neuron(activation="tanh", held=True) for number in range(len(inputs))}
    unit = Neuron(_GATES[gate][1](len(inputs)) * (1 + a_min) * weight, dict.fromkeys(held, weight), "tanh")
    real = Enclosures(SmoothNetwork({**held, gate: unit}, slope=Fraction(1, 2)))
    run = [start := real.point([*inputs, 1]), real.update(start)]
    fires = (all if gate == "clause" else any)(value > 0 for value in inputs)
    low, high = run[1][-1]
    confirm(high < a_min * real.grid if fires else low > -a_min * real.grid, "the failure does not replay")
    states = list(map(real.named, run))
    why = (
        f"with A_min = {float(a_min):.6g} and W = {float(weight):.6g}, the {gate} neuron of {len(inputs)} inputs "
        f"should be {str(fires).lower()}, but is {states[1][gate]:.6g}"
    )
    details = {"a_min": float(a_min), "weight": float(weight), "beta": 1}
    return Result("refuted", why, Counterexample(states, broken=[why], details=details))

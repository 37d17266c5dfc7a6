"""Definition 3.2(2) as the paper words it: a neural model whose M_N entails only what L entails.

The supported models of a definite program are the fixed points of a monotone map. Every such map that fixes
M_N also fixes m exactly when, for each derived atom a,

- if a is true in m, it is true in some member of M_N below m, and
- if a is false in m, it is false in some member above m.

Under least or stable semantics the models are the graph of a monotone function of the held inputs, and the
same holds with "below" and "above" judged on the inputs alone. The other two-valued logics can single out
any part of M_L, so there the claim is M_N = M_L.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from nesyformal.circuit import FALSE
from nesyformal.claims.finite import encodes, intersection
from nesyformal.claims.finite.comparison import Comparison
from nesyformal.claims.finite.replay import replay
from nesyformal.context import Context
from nesyformal.errors import confirm
from nesyformal.logic.knowledge import Interpretation, Knowledge
from nesyformal.logic.program import Program
from nesyformal.logic.rules import Rule
from nesyformal.results import Counterexample, Result, refuted
from nesyformal.theory import Claim

NEURAL_MODEL = Claim("neural-model")
SEMANTIC_ENCODING = Claim("semantic-encoding")

Cube = Mapping[str, bool]  # the interpretations that agree with it

validate = encodes.validate


def is_definite(knowledge: Knowledge | None) -> bool:
    return (
        isinstance(knowledge, Program)
        and not knowledge.constraints
        and all(rule.head and not rule.negative for rule in knowledge.written)
    )


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    definite = is_definite(context.theory.knowledge)
    if "equal" in argument:
        confirm(
            not (definite and "missed" in argument["equal"]), "a definite program may have a model missed"
        )
        result = encodes.judge(context, SEMANTIC_ENCODING, argument["equal"])
        note = "this logic can single out any part of M_L, so the claim is that M_N = M_L"
        return result if definite else replace(result, notes=[note])
    confirm(definite and encodes.judge(context, NEURAL_MODEL, argument["model"]), "it is no neural model")
    closure = Closure(context, argument["model"])
    language = [f"the language is definite programs over these {len(closure.atoms):,} atoms"]
    if "separated" in argument:
        return replace(closure.separation(argument["separated"]), assumptions=language)
    context.impossible(closure.comparison.is_model, closure.outside(closure.cubes(argument["cycles"])))
    reason = "it is a neural model, and each definite program that M_N satisfies has all the models of L"
    return Result("proved", reason, assumptions=language)


class Closure:
    def __init__(self, context: Context, model_argument: Mapping[str, Any]):
        assert isinstance(context.theory.knowledge, Program)
        self.program = context.theory.knowledge
        self.comparison = Comparison.of(context, NEURAL_MODEL, model_argument)
        self.circuit, self.atoms = context.circuit, self.comparison.atoms
        self.compared = self.program.atoms if self.program.semantics == "supported" else self.program.inputs
        self.whole: Cube | None = None  # under intersection, M_N is one cube
        if context.theory.encoding.aggregation == "intersection":
            self.whole = intersection.fixed_atoms(self.comparison, model_argument)

    def cubes(self, cycles: Iterable[Mapping[str, Any]]) -> list[Cube]:
        """Parts of M_N."""
        if self.whole is not None:
            return [self.whole]
        reading, system = self.comparison.reading, self.comparison.system
        facts = [reading.fixed(replay(system, stored).states[0]) for stored in cycles]
        return [dict(fixed) for fixed in facts if len(dict(fixed)) == len(set(fixed))]

    def outside(self, cubes: Sequence[Cube]) -> int:
        """True on the interpretations that these cubes do not force."""
        circuit, gaps = self.circuit, []
        for value, sign in ((True, 1), (False, -1)):
            beside = [
                circuit.all_of([sign * self.atoms[atom] for atom in self.compared if cube.get(atom) == value])
                for cube in cubes
            ]
            for atom in self.program.definitions:
                backers = [-node for node, cube in zip(beside, cubes) if cube.get(atom, value) == value]
                gaps.append(circuit.all_of((sign * self.atoms[atom], *backers)))
        return circuit.any_of(gaps)

    def demands(self, model: Interpretation, atom: str) -> dict[str, bool]:
        """What a member of M_N must be like to force this atom's value in the model."""
        value = model[atom]
        return {other: not value for other in self.compared if model[other] != value} | {atom: value}

    def meets(self, demands: Cube) -> int:
        """True on the states x with a member of i(x) that meets the demands."""
        comparison = self.comparison
        fixing = comparison.reading.fixing(self.circuit, comparison.state)
        against = [fixing.get(atom, (FALSE, FALSE))[value] for atom, value in demands.items()]
        return self.circuit.all_of((comparison.members[1], -self.circuit.any_of(against)))

    def separation(self, stored: Mapping[str, Any]) -> Result:
        comparison, atom = self.comparison, stored["atom"]
        model = comparison.interpretation(stored["true"])
        confirm(
            self.program.is_model(model) and atom in self.program.definitions, "a missed model is no model"
        )
        demands = self.demands(model, atom)
        if self.whole is None:
            comparison.limits.exclude(comparison.context, self.meets(demands), stored["cover"])
        else:
            confirm(not is_compatible(self.whole, demands), "M_N does force the atom")
        side, value = ("below", "true") if model[atom] else ("above", "false")
        scope = "" if self.program.semantics == "supported" else " in its inputs"
        why = f"{atom} is {value} in it, but in no member of M_N {side} it{scope}"
        details = {}
        if self.program.semantics == "supported":
            if model[atom]:
                rules = [Rule(atom, (atom, other)) for other in model if not model[other]]
            else:
                rules = [Rule(atom, (atom,)), Rule(atom, tuple(filter(model.__getitem__, model)))]
            rules += [Rule(other, (other,)) for other in self.program.definitions if other != atom]
            details["program"] = " ".join(map(str, rules))
        shown = Counterexample((), model, None, [why], details)
        return refuted(f"a definite program holds throughout M_N, but not in a model: {why}", [shown])


def is_compatible(cube: Cube, demands: Cube) -> bool:
    return all(cube.get(atom, value) == value for atom, value in demands.items())

"""What both aggregations need to compare M_N with a set of models."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

from nesyformal.circuit import FALSE, TRUE
from nesyformal.claims.finite.limit_set import limit_set_of
from nesyformal.claims.finite.replay import Cycle, interpretation_of
from nesyformal.context import Context
from nesyformal.encodings.base import atom_inputs
from nesyformal.errors import confirm
from nesyformal.logic.knowledge import BooleanKnowledge, Interpretation
from nesyformal.results import MAX_REASONS_SHOWN, Counterexample, Result, refuted
from nesyformal.theory import Claim


class Comparison:
    @staticmethod
    def of(context: Context, claim: Claim, argument: Mapping[str, Any]) -> "Comparison":
        limits = limit_set_of(context, argument)
        return context.once(("comparison", claim, limits), lambda: Comparison(context, claim, argument))

    def __init__(self, context: Context, claim: Claim, argument: Mapping[str, Any]):
        theory = context.theory
        target = theory.query(claim.options["formula"]) if claim.kind == "entails" else theory.knowledge
        assert isinstance(target, BooleanKnowledge)
        self.target = target
        self.context = context
        self.circuit = context.circuit
        self.reading = theory.reading
        self.limits = limit_set_of(context, argument)
        self.system = self.limits.system
        self.state = self.system.by_neuron(self.system.bits)
        self.needs_every_model = claim.kind == "semantic-encoding"

    @cached_property
    def atoms(self) -> dict[str, int]:
        """Inputs that range over every interpretation."""
        return atom_inputs(self.circuit, self.reading.vocabulary)

    @cached_property
    def is_model(self) -> int:
        return self.target.models(self.circuit, self.atoms)

    @cached_property
    def members(self) -> tuple[dict[str, int], int]:
        return self.reading.members(self.circuit, self.state)

    def interpretation(self, true_atoms: Sequence[str]) -> dict[str, bool]:
        return interpretation_of(self.reading.vocabulary, true_atoms)

    def stands_for(self, interpretation: Interpretation) -> int:
        """True on the states x that have this interpretation in i(x)."""
        constants = {atom: TRUE if value else FALSE for atom, value in interpretation.items()}
        return self.reading.agrees(self.circuit, self.state, constants)

    def non_models(self, reached: Sequence[tuple[Cycle, Interpretation]]) -> Result:
        """The refutation by members of M_N that break the target."""
        counterexamples = []
        for cycle, interpretation in reached:
            broken = list(islice(self.target.broken(interpretation), MAX_REASONS_SHOWN))
            confirm(
                broken and self.reading.contains(cycle.states[0], interpretation),
                "a non-model does not replay",
            )
            counterexamples.append(cycle.counterexample(interpretation, broken))
        reason = f"the network reaches an interpretation that is not a model: {counterexamples[0].broken[0]}"
        return refuted(reason, counterexamples)

    def missed_models(self, missed: Sequence[Interpretation], why: str) -> Result:
        """The refutation by models that have been shown to lie outside M_N."""
        confirm(all(map(self.target.is_model, missed)), "a missed model is no model")
        counterexamples = [Counterexample((), model, None, [why]) for model in missed]
        return refuted(f"the network misses a model: {why}", counterexamples)

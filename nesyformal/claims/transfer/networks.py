"""Theorem 3.3: a bijection f from the states of another network N1 to those of the theory's network N2, with
f(N1(x)) = N2(f(x)), carries each encoding i of N2 to the encoding i∘f of N1.
"""

from collections.abc import Mapping, Sequence
from math import prod
from typing import Any

from nesyformal.circuit import FALSE, TRUE
from nesyformal.claims.finite.system import System
from nesyformal.claims.transfer.conditions import (
    Case,
    Condition,
    judge_condition,
    read_map,
    renamed,
    twin_inputs,
)
from nesyformal.context import Context
from nesyformal.errors import InputError, confirm, suggest
from nesyformal.formats.network_file import read_network
from nesyformal.formats.table import Table
from nesyformal.logic.formula import Formula
from nesyformal.networks.base import FiniteDynamics, State
from nesyformal.results import Counterexample, Result, all_of
from nesyformal.theory import Claim, Theory


def read_options(theory: Theory, table: Table) -> dict[str, Any]:
    return {"network": read_network(table.table("network"), theory.stated_knowledge)}


def validate(theory: Theory, claim: Claim) -> None:
    theory.reading.check_two_valued()
    StateMap(theory, claim)


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    conditions = conditions_of(context, claim, argument["shapes"])
    parts = [judge_condition(context, each, argument[each.name]) for each in conditions]
    return all_of(parts, "whatever the theory's network encodes under i, the other network encodes under i∘f")


def conditions_of(context: Context, claim: Claim, shapes: Sequence[str]) -> list[Condition]:
    return context.once((claim, *shapes), lambda: _Conjugacy(context, claim, shapes).conditions())


class StateMap:
    """f. A neuron of N2 copies the rank of one neuron's value, or follows a formula on two-valued neurons."""

    def __init__(self, theory: Theory, claim: Claim):
        first, second = claim.options["network"], theory.network
        assert isinstance(second, FiniteDynamics)
        if not isinstance(first, FiniteDynamics):
            remedy = "give a deterministic network of step, linear or formula units"
            raise InputError("the other network does not have finitely many states", remedy)
        self.first, self.second = first, second
        given = read_map(claim.options.get("map", {}), second.names)
        self.formulas = [given.get(name) or Formula.atom(name) for name in second.names]
        sizes = dict(zip(first.names, map(len, first.values)))
        for name, values, formula in zip(second.names, second.values, self.formulas):
            for atom in formula.atoms:
                if atom not in sizes:
                    cause = f"the map reads {atom!r} for {name!r}, but the other network has no such neuron"
                    raise InputError(cause, suggest(atom, sizes, f'add map = {{ {name} = "..." }}'))
            counts = {len(values), *map(sizes.__getitem__, formula.atoms)}
            if counts != {2} and not (len(counts) == 1 and _is_copy(formula)):
                cause = f"the map for {name!r} involves a neuron that does not have two values"
                raise InputError(cause, "map it from one neuron with as many values")

    def __call__(self, state: State) -> State:
        levels = {
            name: own.index(value) for name, own, value in zip(self.first.names, self.first.values, state)
        }
        return self.second.state_at([formula.value(levels.__getitem__) for formula in self.formulas])


def _is_copy(formula: Formula) -> bool:
    return len(formula.nodes) == len(formula.atoms) == 1


class _Conjugacy:
    def __init__(self, context: Context, claim: Claim, shapes: Sequence[str]):
        self.circuit, self.reading = context.circuit, context.theory.reading
        self.f = StateMap(context.theory, claim)
        self.first = System(self.circuit, self.f.first, shapes[0])
        self.second = System(self.circuit, self.f.second, shapes[1])
        own = self.first.by_neuron(self.first.bits)
        truths = {name: bits[0] for name, bits in own.items() if bits}
        self.image: list[int] = []
        for formula in self.f.formulas:
            self.image += (
                own[formula.atoms[0]] if _is_copy(formula) else [formula.literal(self.circuit, truths)]
            )
        self.twins = twin_inputs(self.circuit, self.first.bits)
        # The twin state, but with the first state's visible neurons.
        other, visible = self.first.by_neuron(self.twins), set(self.f.first.visible)
        self.lookalike = [bit for name in own for bit in (own if name in visible else other)[name]]

    def conditions(self) -> list[Condition]:
        circuit, first, second = self.circuit, self.first, self.second
        valid, *image = renamed(circuit, [first.valid, *self.image], first.bits, self.twins)
        collide = [
            first.valid,
            valid,
            circuit.equal(self.image, image),
            -circuit.equal(first.bits, self.twins),
        ]
        sizes = [prod(map(len, system.network.values)) for system in (first, second)]
        uneven = Counterexample(broken=[f"the networks have {first.size()} and {second.size()} states"])
        stepped = second.at(second.after(second.bits, second.network.steps), self.image)
        commutes = circuit.equal(first.after(self.image, first.network.steps), stepped)

        pairs = self.reading.fixing(circuit, second.by_neuron(self.image)).values()
        inhabited = -circuit.any_of([circuit.all_of(pair) for pair in pairs])
        meaning = [inhabited, *(circuit.all_of((inhabited, literal)) for pair in pairs for literal in pair)]
        valid, *other_meaning = renamed(circuit, [first.valid, *meaning], first.bits, self.lookalike)
        leaks = circuit.all_of((first.valid, valid, -circuit.equal(meaning, other_meaning)))
        return [
            Condition(
                "bijection",
                f"f is one to one on {first.size()} states",
                [
                    Case(circuit.all_of(collide), self._collision),
                    Case(
                        FALSE if sizes[0] == sizes[1] else TRUE,
                        lambda _: None if sizes[0] == sizes[1] else uneven,
                    ),
                ],
            ),
            Condition(
                "conjugacy",
                "f(N1(x)) = N2(f(x)) for every state x",
                [Case(circuit.all_of((first.valid, -commutes)), self._divergence)],
            ),
            Condition("candidate map", "i∘f depends only on visible neurons", [Case(leaks, self._leak)]),
        ]

    def _state(self, bits: Sequence[int], true: set[int]) -> State:
        return self.first.decode([bit in true for bit in bits])

    def _shown(self, states: Sequence[State], why: str, **images: State) -> Counterexample:
        details = {
            name: ", ".join(f"{neuron} = {value}" for neuron, value in self.f.second.named(state).items())
            for name, state in images.items()
        }
        return Counterexample(list(map(self.f.first.named, states)), broken=[why], details=details)

    def _collision(self, true: set[int]) -> Counterexample:
        x, y = self._state(self.first.bits, true), self._state(self.twins, true)
        confirm(x != y and self.f(x) == self.f(y), "the states do not collide")
        return self._shown([x, y], "f sends these two states to one", image=self.f(x))

    def _divergence(self, true: set[int]) -> Counterexample:
        f, x = self.f, self._state(self.first.bits, true)
        following, expected = f.first.run(x, f.first.steps), f.second.run(f(x), f.second.steps)
        wrong = [name for name, a, b in zip(f.second.names, f(following), expected) if a != b]
        confirm(wrong, "f does commute at the state")
        why = f"f(N1(x)) and N2(f(x)) differ at {', '.join(wrong[:5])}"
        return self._shown([x, following], why, **{"f(N1(x))": f(following), "N2(f(x))": expected})

    def _leak(self, true: set[int]) -> Counterexample:
        states = [self._state(bits, true) for bits in (self.first.bits, self.lookalike)]
        facts = [set(self.reading.fixed(self.f.second.named(self.f(state)))) for state in states]
        inhabited = any(len(dict(each)) == len(each) for each in facts)
        confirm(inhabited and facts[0] != facts[1], "the states have one meaning")
        atom, _ = min(facts[0] ^ facts[1])
        return self._shown(
            states, f"these states differ only in hidden neurons, but i∘f tells them apart by {atom}"
        )

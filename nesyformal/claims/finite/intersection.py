"""M_N as the intersection of i(x) over the limit states: the interpretations that agree with all they fix.

Listed limit states fix some atoms, which bounds M_N from above. A cover of X_inf shows that no limit state
fixes anything more.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from nesyformal.circuit import FALSE, TRUE
from nesyformal.claims.finite.comparison import Comparison
from nesyformal.claims.finite.replay import replay
from nesyformal.clock import check_time
from nesyformal.encodings.addressed import PatternReading
from nesyformal.errors import confirm
from nesyformal.results import Result, refuted

Fact = tuple[str, bool]

BATCH = 8192


def judge(comparison: Comparison, argument: Mapping[str, Any]) -> Result | None:
    """The refutation, or None when the claim holds."""
    context, reading, system = comparison.context, comparison.reading, comparison.system
    if "clash" in argument:
        atom = argument["clash"]["atom"]
        cycles = [replay(system, stored) for stored in argument["clash"]["cycles"]]
        facts = {fact for cycle in cycles for fact in reading.fixed(cycle.states[0])}
        confirm({(atom, True), (atom, False)} <= facts, "the limit states do not clash")
        where = "in one limit state and false in another" if len(cycles) > 1 else "and false in a limit state"
        why = f"{atom} is true {where}"
        return refuted(f"M_N is empty: {why}", [cycle.counterexample(None, [why]) for cycle in cycles])

    fixed = fixed_atoms(comparison, argument)
    comparison.limits.exclude(context, Survey.of(comparison).fixes_more(fixed), argument["cover"])
    for key in ("non_models", "missed"):
        if key not in argument:
            continue
        shown = [
            (replay(system, each["cycle"]), comparison.interpretation(each["true"])) for each in argument[key]
        ]
        if key == "non_models":
            confirm(all(fixed.items() <= member.items() for _, member in shown), "a non-model is outside M_N")
            return comparison.non_models(shown)
        confirm(comparison.needs_every_model, "this claim may miss a model")
        confirm(
            not any(reading.contains(cycle.states[0], model) for cycle, model in shown),
            "the limit state does stand for the missed model",
        )
        return comparison.missed_models([model for _, model in shown], "a limit state disagrees with it")
    context.impossible(holds_non_model(comparison, fixed))
    if comparison.needs_every_model:
        context.impossible(misses_model(comparison, fixed))
    return None


def fixed_atoms(comparison: Comparison, argument: Mapping[str, Any]) -> dict[str, bool]:
    """What the listed limit states fix. A finite set that an update maps onto itself lies on cycles."""
    survey, rows = Survey.of(comparison), [int(row, 16) for row in argument["rows"]]
    confirm(all(0 <= row < 1 << len(survey.bits) for row in rows), "a stored state does not fit the network")
    confirm(set(survey.successors(rows)) == set(rows), "the listed states are not all limit states")
    facts = set(survey.facts(rows))
    for stored in argument["cycles"]:
        facts.update(comparison.reading.fixed(replay(comparison.system, stored).states[0]))
    fixed = dict(sorted(facts))
    confirm(len(fixed) == len(facts), "the limit states clash")
    return fixed


def holds_non_model(comparison: Comparison, fixed: Mapping[str, bool]) -> int:
    constants = {atom: TRUE if value else FALSE for atom, value in fixed.items()}
    return comparison.context.once(
        ("member", comparison, tuple(sorted(fixed.items()))),
        lambda: -comparison.target.models(comparison.circuit, comparison.atoms | constants),
    )


def misses_model(comparison: Comparison, fixed: Mapping[str, bool]) -> int:
    literals = [node if fixed[atom] else -node for atom, node in comparison.atoms.items() if atom in fixed]
    return comparison.circuit.all_of((comparison.is_model, -comparison.circuit.all_of(literals)))


class Survey:
    """Evaluates many states at once, one in each lane.

    A *row* is a state whose upstream has settled, as a number: bit k is the k-th of the other bits.
    """

    @staticmethod
    def of(comparison: Comparison) -> "Survey":
        return comparison.context.once(("survey", comparison.limits), lambda: Survey(comparison))

    def __init__(self, comparison: Comparison):
        self.circuit, limits, system = comparison.circuit, comparison.limits, comparison.system
        self.positions = sorted({*limits.held, *limits.moving})
        self.bits = [system.bits[position] for position in self.positions]
        self._nexts = limits.after(self.bits, 1)
        (self._valid,) = limits.settle([system.valid])
        self.state = limits.settle(system.bits)
        self._comparison = comparison

    def fixes_more(self, fixed: Mapping[str, bool]) -> int:
        """True on the states that fix an atom otherwise than `fixed` does, or one that it lacks."""
        reading, state = self._comparison.reading, self._comparison.state
        if isinstance(reading, PatternReading) and (
            compact := reading.fixes_more(self.circuit, state, fixed)
        ):
            return compact
        pairs = reading.fixing(self.circuit, state).items()
        return self.circuit.any_of(
            [
                node
                for atom, pair in pairs
                for node, value in zip(pair, (True, False))
                if fixed.get(atom) != value
            ]
        )

    def columns(self, roots: Sequence[int], rows: Sequence[int]) -> list[int]:
        width = len(self.bits)
        text = "".join([format(row, f"0{width}b") for row in reversed(rows)])
        lanes = {bit: int(text[width - 1 - k :: width], 2) for k, bit in enumerate(self.bits)}
        return self.circuit.evaluate(roots, lanes, (1 << len(rows)) - 1)

    def successors(self, rows: Sequence[int]) -> list[int]:
        """−1 for a row that spells no state."""
        following = []
        for start in range(0, len(rows), BATCH):
            batch = rows[start : start + BATCH]
            columns = self.columns([-self._valid, *reversed(self._nexts)], batch)
            text = "".join([format(column, f"0{len(batch)}b") for column in columns])
            numbers = [int(text[lane :: len(batch)], 2) for lane in reversed(range(len(batch)))]
            following += [-1 if number >> len(self.bits) else number for number in numbers]
        return following

    def facts(self, rows: Sequence[int]) -> dict[Fact, int]:
        """Each fact that these states fix, with a row that does."""
        system, fixed = self._comparison.system, self._comparison.reading.fixed
        found: dict[Fact, int] = {}
        for start in range(0, len(rows), BATCH):
            check_time("reading limit states")
            batch = rows[start : start + BATCH]
            columns = [format(lanes, f"0{len(batch)}b")[::-1] for lanes in self.columns(self.state, batch)]
            by_neuron = [
                [values[bits.count("1")] for bits in zip(*columns[low:high])] or values * len(batch)
                for values, (low, high) in zip(system.network.values, system.spans)
            ]
            for row, state in zip(batch, zip(*by_neuron)):
                found.update(dict.fromkeys(fixed(system.network.named(state)), row))
        return found

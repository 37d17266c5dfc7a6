"""Maps from true to learned concepts, and whether a task's labels can tell one from the identity.

An input's concept is one value for each network that reads it. Inputs that the same networks read share a map.
A label is the probability of every answer to the query, which is 0 or 1 unless the program has chance in it.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import product
from math import prod
from typing import Any

from nesyformal.circuit import FALSE, TRUE, Circuit
from nesyformal.clock import check_time
from nesyformal.errors import InputError, Undecided, suggest
from nesyformal.probabilistic.grounding import bind, ground
from nesyformal.probabilistic.subject import ProgramSubject
from nesyformal.probabilistic.terms import Input, Value
from nesyformal.probabilistic.unfolding import Unfolding, unfold

MAX_EXAMPLES = 1_000_000

Readers = tuple[str, ...]  # networks, in order of name
Concept = tuple[Readers, tuple[int, ...]]  # with a place in the domain of each
Example = tuple[Concept, ...]  # a concept for each input
ConceptMap = Mapping[Concept, tuple[int, ...]]


class Task:
    def __init__(self, subject: ProgramSubject, query: Any, inputs: Sequence[str], concepts: Any):
        grounding = ground(subject.program, bind(query, {name: Input(name) for name in inputs}))
        if all(answer.literal == FALSE for answer in grounding.answers):
            raise InputError("the query can never hold", "check it against the program")
        unfolding = unfold(grounding, [*grounding.roots[: len(grounding.answers)], grounding.evidence])
        self._levels = [level for level in unfolding.levels if level.call]
        calls = [level.call for level in self._levels if level.call]
        for call in calls:
            if len(call.inputs) != 1 or not isinstance(call.inputs[0], Input):
                cause = f"the network {call.network!r} reads something other than one of `inputs`"
                raise InputError(cause, "list each variable that a network reads; each must take one input")
        self._readers = [
            tuple(sorted({call.network for call in calls if call.inputs == (Input(name),)}))
            for name in inputs
        ]
        for name, readers in zip(inputs, self._readers):
            if not readers:
                raise InputError(f"no network reads {name} in this query", "remove it from `inputs`")
            if any(set(readers) & set(other) and readers != other for other in self._readers):
                cause = f"{name} shares some but not all of its networks with another input"
                raise InputError(cause, "ask a query in which the same networks read both")
        self.domains: dict[str, Sequence[Value]] = {
            call.network: subject.program.domains[call.network] or ("true", "false") for call in calls
        }
        # For each level, the input that it reads and the place of its network among that input's readers.
        places = [[*map(Input, inputs)].index(call.inputs[0]) for call in calls]  # type: ignore[arg-type]
        self._reads = [(k, self._readers[k].index(call.network)) for k, call in zip(places, calls)]

        self._labels = _label_numbers(subject, unfolding, len(self._levels))
        self.examples = self._examples(concepts)
        self.seen = sorted({concept for example in self.examples for concept in example})
        self.unseen = sorted(
            {c for readers in self._readers for c in self._concepts(readers)} - set(self.seen)
        )
        self.identity = {concept: concept[1] for concept in self.seen}
        self._true_labels = [self._label(example, self.identity) for example in self.examples]

    def _concepts(self, readers: Readers) -> list[Concept]:
        return [(readers, places) for places in product(*(range(len(self.domains[n])) for n in readers))]

    def size(self, concept: Concept) -> int:
        """How many concepts this one could be mapped to."""
        return prod(len(self.domains[network]) for network in concept[0])

    def _examples(self, concepts: Any) -> list[Example]:
        if concepts is not None:
            return sorted({tuple(map(self._concept, self._readers, row)) for row in concepts})
        if prod(self.size((readers, ())) for readers in self._readers) > MAX_EXAMPLES:
            raise Undecided(
                f"there are over {MAX_EXAMPLES:,} combinations of concepts; list fewer in `concepts`"
            )
        return list(product(*map(self._concepts, self._readers)))

    def _concept(self, readers: Readers, given: Any) -> Concept:
        named = given if isinstance(given, Mapping) else {readers[0]: given}
        if set(named) != set(readers):
            cause = f"the concept {given!r} does not have one value for each of {', '.join(readers)}"
            raise InputError(cause, "write it as a table, by the names of the networks")
        places = []
        for network in readers:
            texts = [str(value) for value in self.domains[network]]
            value = named[network]
            text = str(value).lower() if isinstance(value, bool) else str(value)
            if text not in texts:
                raise InputError(f"{text} is not a value of the network {network!r}", suggest(text, texts))
            places.append(texts.index(text))
        return readers, tuple(places)

    def _label(self, example: Example, learned: ConceptMap) -> int:
        state = 0
        for level, (position, reader) in zip(self._levels, self._reads):
            state = level.steps[state][learned[example[position]][reader]]
        return self._labels[state]

    def first_mislabelled(self, learned: ConceptMap) -> int | None:
        """The place of an example whose label the map changes, by plain evaluation."""
        check_time("maps of concepts were being tried")
        labelled = enumerate(zip(self.examples, self._true_labels))
        return next((k for k, (example, label) in labelled if self._label(example, learned) != label), None)

    def reads_as(self, circuit: Circuit, concept: Concept) -> list[list[int]]:
        """For each reader, an input for each value that it might give this concept."""
        number = self.seen.index(concept)
        return [
            [
                circuit.input(f"concept {number} reader {reader} value {k}")
                for k in range(len(self.domains[name]))
            ]
            for reader, name in enumerate(concept[0])
        ]

    def is_map(self, circuit: Circuit, learned: ConceptMap) -> int:
        return circuit.all_of(
            options[place]
            for concept in self.seen
            for options, place in zip(self.reads_as(circuit, concept), learned[concept], strict=True)
        )

    def is_any_map(self, circuit: Circuit) -> int:
        """The literal for: each reader gives each concept seen exactly one value."""
        demands = []
        for options in (options for concept in self.seen for options in self.reads_as(circuit, concept)):
            earlier = FALSE
            for option in options:
                demands.append(-circuit.all_of((earlier, option)))
                earlier = circuit.any_of((earlier, option))
            demands.append(earlier)
        return circuit.all_of(demands)

    def keeps_label(self, circuit: Circuit, place: int) -> int:
        """The literal for: the map leaves this example its label."""
        check_time("the examples were being encoded")
        # From the last level back: the literal for "the rest of the way from this state ends at that label".
        leads = [TRUE if label == self._true_labels[place] else FALSE for label in self._labels]
        for level, (position, reader) in zip(reversed(self._levels), reversed(self._reads)):
            options = self.reads_as(circuit, self.examples[place][position])[reader]
            leads = [
                circuit.any_of(circuit.all_of((option, leads[t])) for option, t in zip(options, targets))
                for targets in level.steps
            ]
        return leads[0]

    def spelled(self, concept: Concept) -> str:
        return ", ".join(f"{name}={self.domains[name][place]}" for name, place in zip(*concept))


def _label_numbers(subject: ProgramSubject, unfolding: Unfolding, neural_levels: int) -> list[int]:
    """For each state after the networks' choices, a number that is equal where the labels are equal."""
    # By state, the probability of each root that can hold. The last root is the evidence.
    onward = [{k: Fraction(1) for k, holds in enumerate(row) if holds} for row in unfolding.truths]
    for level in reversed(unfolding.levels[neural_levels:]):
        chances = subject.chances(level.choice)
        onward = [_mixture(chances, [onward[target] for target in targets]) for targets in level.steps]
    evidence = len(unfolding.truths[0]) - 1
    numbers: dict[object, int] = {}
    labels = (frozenset((root, p / roots[evidence]) for root, p in roots.items()) for roots in onward)
    return [numbers.setdefault(label, len(numbers)) for label in labels]


def _mixture(chances: Sequence[Fraction], parts: Sequence[Mapping[int, Fraction]]) -> dict[int, Fraction]:
    mixed: dict[int, Fraction] = defaultdict(Fraction)
    for chance, part in zip(chances, parts):
        for root, probability in part.items() if chance else ():
            mixed[root] += chance * probability
    return mixed

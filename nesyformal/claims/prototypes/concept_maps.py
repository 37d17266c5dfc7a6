"""Maps from true to learned concepts, and whether a task's labels can tell one from the identity.

An input's concept is one value for each network that reads it. Inputs that the same networks read share a map.
A label is the probability of every answer to the query, which is 0 or 1 unless the program has chance in it.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import product
from math import prod
from typing import Any

from nesyformal.circuit import FALSE, TRUE, Circuit
from nesyformal.errors import InputError, Undecided, suggest
from nesyformal.probabilistic.grounding import bind, ground
from nesyformal.probabilistic.subject import ProgramSubject
from nesyformal.probabilistic.terms import Input, Value
from nesyformal.probabilistic.unfolding import unfold

MAX_CLAUSES = 5_000_000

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

        labels: dict[object, int] = {}
        self._labels = []
        for state in range(width := self._levels[-1].width):
            masses: list[Any] = [Fraction(state == other) for other in range(width)]
            for level in unfolding.levels[len(self._levels) :]:
                masses = level.advance(masses, subject.chances(level.choice))
            *joint, evidence = unfolding.totals(masses)
            label = tuple(chance / evidence for chance in joint) if evidence else None
            self._labels.append(labels.setdefault(label, len(labels)))
        self.examples = self._examples(inputs, concepts)
        self.seen = sorted({concept for example in self.examples for concept in example})
        self.unseen = sorted(
            {c for readers in self._readers for c in self._concepts(readers)} - set(self.seen)
        )

    def _concepts(self, readers: Readers) -> list[Concept]:
        return [(readers, places) for places in product(*(range(len(self.domains[n])) for n in readers))]

    def size(self, concept: Concept) -> int:
        """How many concepts this one could be mapped to."""
        return prod(len(self.domains[network]) for network in concept[0])

    def _examples(self, inputs: Sequence[str], concepts: Any) -> list[Example]:
        most = MAX_CLAUSES // sum(len(level.steps) * len(level.steps[0]) for level in self._levels)
        too_many = Undecided(f"there are over {most:,} combinations of concepts; list fewer in `concepts`")
        if concepts is None:
            if prod(self.size((readers, ())) for readers in self._readers) > most:
                raise too_many
            return list(product(*map(self._concepts, self._readers)))
        examples = sorted({tuple(map(self._concept, self._readers, row)) for row in concepts})
        if len(examples) > most:
            raise too_many
        return examples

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

    def label(self, concepts: Sequence[tuple[int, ...]]) -> int:
        state = 0
        for level, (position, reader) in zip(self._levels, self._reads):
            state = level.steps[state][concepts[position][reader]]
        return self._labels[state]

    def keeps_labels(self, learned: ConceptMap) -> bool:
        """By plain evaluation."""
        return all(
            self.label([learned[concept] for concept in example]) == self.label([own for _, own in example])
            for example in self.examples
        )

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

    def label_keeping(self, circuit: Circuit) -> int:
        """The literal for: the inputs spell a map of the concepts seen, and it changes no example's label."""
        choices = {concept: self.reads_as(circuit, concept) for concept in self.seen}
        demands = []
        for options in (options for readers in choices.values() for options in readers):
            earlier = FALSE
            for option in options:
                demands.append(-circuit.all_of((earlier, option)))
                earlier = circuit.any_of((earlier, option))
            demands.append(earlier)
        for example in self.examples:
            label = self.label([own for _, own in example])
            # From the last level back: the literal for "the rest of the way from this state ends at that label".
            leads = [TRUE if other == label else FALSE for other in self._labels]
            for level, (position, reader) in zip(reversed(self._levels), reversed(self._reads)):
                options = choices[example[position]][reader]
                leads = [
                    circuit.any_of(circuit.all_of((option, leads[t])) for option, t in zip(options, targets))
                    for targets in level.steps
                ]
            demands.append(leads[0])
        return circuit.all_of(demands)

    def spelled(self, concept: Concept) -> str:
        return ", ".join(f"{name}={self.domains[name][place]}" for name, place in zip(*concept))

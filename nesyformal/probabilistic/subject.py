"""A DeepProbLog program with the networks that it was trained with, as a subject of claims."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

from nesyformal.errors import InputError, suggest
from nesyformal.networks.base import BaseNetwork
from nesyformal.probabilistic.grounding import Choice
from nesyformal.probabilistic.program import Program
from nesyformal.probabilistic.terms import ROUNDING, Learned

if TYPE_CHECKING:
    from nesyformal.tensor.graph import Array, Graph


@dataclass(frozen=True)
class Generator:
    """The generating half of a prototype predicate."""

    decoder: "Graph"
    prototypes: "Array"  # (count, latent size)


class ProgramSubject(BaseNetwork):
    """A network maps its inputs, flattened and joined, to probabilities. Claims on the task need no networks.

    `learned` has the present value of each `t(...)`, and defaults to the values written there.
    """

    def __init__(
        self,
        text: str,
        networks: "Mapping[str, Graph] | None" = None,
        generators: Mapping[str, Generator] | None = None,
        learned: Sequence[Fraction] | None = None,
        file: str | None = None,
    ):
        self.networks = dict(networks or {})
        self.generators = dict(generators or {})
        counts = {name: len(generator.prototypes) for name, generator in self.generators.items()}
        # A certificate covers only the files that the theory names.
        self.program = Program(text, file, counts, sealed=True)
        written = [start for group in self.program.learned for start in group.initial]
        self.learned = written if learned is None else list(learned)
        self._check_learned(len(written))
        for name, graph in self.networks.items():
            self._check_network(name, graph)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (
            self.program.text,
            self.networks,
            self.generators,
            self.learned,
            self.program.file,
        )

    def _check_learned(self, count: int) -> None:
        if len(self.learned) != count or not all(0 <= value <= 1 for value in self.learned):
            raise InputError(f"the program has {count} t(...)", "give `learned` a probability for each")
        values = iter(self.learned)
        for group in self.program.learned:
            if sum(next(values) for _ in group.names) > group.share + ROUNDING:
                raise InputError(f"the learned choice of {group.names[0]} adds up to over 1", "lower it")

    def _check_network(self, name: str, graph: "Graph") -> None:
        if name not in self.program.domains:
            remedy = suggest(name, self.program.domains)
            raise InputError(f"the program has no network {name!r}", remedy)
        if self.program.domains[name] is not None and graph.output_size != self.program.width(name):
            cause = f"the network {name!r} has {graph.output_size} outputs"
            raise InputError(cause, f"the program needs {self.program.width(name)}")
        generator = self.generators.get(name)
        if generator and (
            generator.prototypes.shape[1:] != (generator.decoder.input_size,)
            or generator.decoder.output_size != graph.input_size
        ):
            raise InputError(f"the prototypes, decoder and network {name!r} do not fit", "export them again")

    def graph(self, name: str) -> "Graph":
        if name not in self.networks:
            raise InputError(
                f"the claim needs the network {name!r}",
                "list it under [network.networks], or give as_subject the shape of its input",
            )
        return self.networks[name]

    def chances(self, choice: Choice) -> list[Fraction]:
        """Of each head of a choice that no network makes, and then of none."""
        heads = [self.learned[w.index] if isinstance(w, Learned) else w for w in choice.weights]
        chances, left = [], Fraction(1)
        for head in heads:
            assert isinstance(head, Fraction)
            chances.append(min(head, left))
            left -= chances[-1]
        return [*chances, left]

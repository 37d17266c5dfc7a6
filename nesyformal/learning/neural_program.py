"""A DeepProbLog program with its networks, as a torch module."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from nesyformal.errors import InputError
from nesyformal.formats.arrays import read_arrays, write_arrays
from nesyformal.formats.files import FilePath, read_source
from nesyformal.learning.prototypes import Prototypes, evaluating
from nesyformal.learning.query_shape import QueryShape
from nesyformal.learning.weights import LearnedProbabilities, NetworkRun
from nesyformal.probabilistic.bindings import Bindings
from nesyformal.probabilistic.grounding import GroundAnswer
from nesyformal.probabilistic.program import Program
from nesyformal.probabilistic.terms import Call, Decoded, Input, Value

Evidence = Mapping[str, bool] | None

# In `loss`, for a probability that has underflowed to 0.
_LEAST_LOG_PROBABILITY = -1e4


@dataclass(frozen=True)
class Answer:
    """One grounding of a query. `answer["D"]` is the value of D; that of a generated instance is a tensor."""

    text: str
    probability: float
    values: Mapping[str, Any]

    def __getitem__(self, variable: str) -> Any:
        return self.values[variable]

    def __repr__(self) -> str:
        return f"{self.probability:.4g}::{self.text}"


class NeuralProgram(torch.nn.Module):
    """`networks` has a module for each name in an `nn(...)`; each maps a batch of inputs to probabilities.

    Every method takes a query and, by keyword, values for its variables. `evidence` maps atoms, which may share
    those variables, to True or False. `query` and `sample` take one example; the others take a batch.
    """

    def __init__(
        self, text: str, networks: Mapping[str, torch.nn.Module] | None = None, file: str | None = None
    ):
        super().__init__()
        self.networks = dict(sorted((networks or {}).items()))
        self.input_shapes: dict[str, list[torch.Size]] = {}  # as last seen, for `as_subject`
        self._read(text, file)
        self.program.require_networks(self.networks)
        # Not a ModuleDict, which refuses such names as "type".
        self.modules_in_order = torch.nn.ModuleList(self.networks.values())
        self.learned = LearnedProbabilities(self.program.learned)

    def _read(self, text: str, file: str | None) -> None:
        if not isinstance(text, str) or re.fullmatch(r"\S+\.pl", text):
            raise InputError(f"{text} is a path, not a program", "use NeuralProgram.from_file")
        generative = {name: len(net) for name, net in self.networks.items() if isinstance(net, Prototypes)}
        self.program = Program(text, file, generative)
        self._shapes: dict[object, QueryShape] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "program": (self.program.text, self.program.file), "_shapes": {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)  # type: ignore[no-untyped-call]
        self._read(*state["program"])

    @classmethod
    def from_file(
        cls, path: FilePath, networks: Mapping[str, torch.nn.Module] | None = None
    ) -> "NeuralProgram":
        source = read_source(path)
        return cls(source.text, networks, source.file)

    @classmethod
    def from_deepproblog(cls, model: Any) -> "NeuralProgram":
        """The program and learned probabilities of a `deepproblog.model.Model`, sharing its networks."""
        text = "\n".join(f"{clause}." for clause in model.program)
        text = re.sub(r"\bt\((\d+)\)::", lambda t: f"t({float(model.parameters[int(t[1])])!r})::", text)
        networks = {
            name: network.network_module if network.batching else OneAtATime(network.network_module)
            for name, network in model.networks.items()
        }
        return cls(text, networks)

    def log_probability(self, query: str, /, evidence: Evidence = None, **values: Any) -> Tensor:
        """(batch,), for a query whose every variable is bound."""
        shape, bindings, run = self._prepare(query, evidence, Bindings.of_batch(values))
        return shape.log_probability(bindings, run, self.learned())[0]

    def forward(self, query: str, /, evidence: Evidence = None, **values: Any) -> Tensor:
        return self.log_probability(query, evidence, **values).exp()

    def probability(self, query: str, /, evidence: Evidence = None, **values: Any) -> Tensor:
        return self(query, evidence, **values)  # type: ignore[no-any-return]

    def loss(
        self,
        query: str,
        /,
        evidence: Evidence = None,
        target: Tensor | float = 1.0,
        weight: float = 1.0,
        **values: Any,
    ) -> Tensor:
        """`weight` times the mean cross-entropy with the `target` probability, plus the prototypes' penalties."""
        shape, bindings, run = self._prepare(query, evidence, Bindings.of_batch(values))
        run.with_penalty = True
        holds, impossible = shape.log_probability(bindings, run, self.learned())
        holds = holds.clamp(min=_LEAST_LOG_PROBABILITY)
        targets = torch.as_tensor(target).to(holds)
        if targets.shape not in ((), holds.shape) or not (targets.min() >= 0 and targets.max() <= 1):
            raise InputError(
                "the target is not a probability", "give one from 0 to 1, or one for each example"
            )
        for row in impossible:
            if targets.expand_as(holds)[row] > 0:
                given = "".join(f", {name} = {symbols[row]!r}" for name, symbols in bindings.symbols.items())
                raise InputError(f"{query} can never hold in example {row}{given}", "check the labels")
        if targets.min() < 1:
            fails = (-holds.expm1()).clamp(min=torch.finfo(holds.dtype).tiny).log()
            holds = targets * holds + (1 - targets) * fails
        return sum(run.penalties, -weight * holds.mean())

    def distribution(
        self, query: str, /, evidence: Evidence = None, **values: Any
    ) -> tuple[list[Mapping[str, Value]], Tensor]:
        """The values that the unbound variables can take, and their (batch, groundings) probabilities."""
        shape, bindings, run = self._prepare(query, evidence, Bindings.of_batch(values))
        answers, table = shape.distribution(bindings, run, self.learned())
        return [answer.values for answer in answers], table.exp()

    def predict(self, query: str, /, evidence: Evidence = None, **values: Any) -> list[Any]:
        """The likeliest value of the one unbound variable in each example, with the networks in evaluation mode."""
        with evaluating(self):
            shape, bindings, run = self._prepare(query, evidence, Bindings.of_batch(values))
            if len(shape.free) != 1 or shape.free == ["_"]:
                raise InputError(f"{query} has not exactly one named, unbound variable", "use `distribution`")
            answers, table = shape.distribution(bindings, run, self.learned())
            options = [self._resolve(answer.values[shape.free[0]], run) for answer in answers]
            # None stands for "no answer", which wins only where all the others have probability 0.
            best = torch.nn.functional.pad(table, (1, 0), value=-torch.inf).argmax(1).tolist()
            return [options[place - 1] if place else None for place in best]

    def query(self, query: str, /, evidence: Evidence = None, **values: Any) -> list[Answer]:
        """The groundings for one example, likeliest first. An unbound instance is decoded from a prototype."""
        with evaluating(self):
            answers, chances, run = self._answers(query, evidence, values)
            ranked = sorted(zip(chances.tolist(), answers), key=lambda pair: -pair[0])
            return [self._answer(answer, chance, run) for chance, answer in ranked]

    def sample(self, query: str, count: int = 1, /, evidence: Evidence = None, **values: Any) -> list[Answer]:
        """Groundings drawn in proportion to their probability, with each unbound instance varied afresh."""
        with evaluating(self):
            answers, chances, run = self._answers(query, evidence, values)
            if not chances.sum() > 0 or count < 1:
                raise InputError(
                    f"cannot draw {count} answers to {query}", "ask for some, of a query that can hold"
                )
            drawn = torch.multinomial(chances, count, replacement=True).tolist()
            return [self._answer(answers[k], float(chances[k]), run, varied=True) for k in drawn]

    def learned_probabilities(self) -> list[tuple[str, float]]:
        """Each `t(...)` head, in the order of the program, with its present probability."""
        names = [name for group in self.program.learned for name in group.names]
        return list(zip(names, self.learned().tolist()))

    def save(self, path: FilePath) -> None:
        """The program and all weights, as a numpy `.npz` archive of plain arrays."""
        arrays: dict[str, Any] = {"program": np.array(self.program.text)}
        for name, tensor in self.state_dict().items():
            arrays[name] = (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy(force=True)
        write_arrays(path, arrays)

    @classmethod
    def load(cls, path: FilePath, networks: Mapping[str, torch.nn.Module] | None = None) -> "NeuralProgram":
        """`networks` are built as the saved ones were, and get their weights. No code comes from the file."""
        arrays = read_arrays(path)
        if "program" not in arrays:
            raise InputError("this is not a saved program", "write one with NeuralProgram.save", str(path))
        model = cls(str(arrays.pop("program")), networks, str(path))
        shapes = {name: tuple(tensor.shape) for name, tensor in model.state_dict().items()}
        if odd := shapes.items() ^ {(name, array.shape) for name, array in arrays.items()}:
            raise InputError(
                f"the networks differ from the saved ones at {min(odd)[0]}", "build them as before", str(path)
            )
        model.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
        return model

    def _prepare(
        self, query: str, evidence: Evidence, bindings: Bindings
    ) -> tuple[QueryShape, Bindings, NetworkRun]:
        observed = evidence or {}
        key = query, tuple(observed.items()), tuple(bindings.placeholders.items()), tuple(bindings.symbols)
        if key not in self._shapes:
            self._shapes[key] = QueryShape(self.program, query, observed, bindings)
        inputs = {name: self._as_tensor(array) for name, array in bindings.arrays.items()}
        return self._shapes[key], bindings, NetworkRun(self.networks, inputs, self.input_shapes)

    def _as_tensor(self, array: Any) -> Tensor:
        """A numpy array, which is float64 by default, is brought to the type and device of the networks."""
        tensor = torch.as_tensor(array)
        if tensor is array or (weight := next(self.modules_in_order.parameters(), None)) is None:
            return tensor
        return tensor.to(weight if tensor.is_floating_point() else weight.device)

    def _answers(
        self, query: str, evidence: Evidence, values: Mapping[str, Any]
    ) -> tuple[list[GroundAnswer], Tensor, NetworkRun]:
        shape, bindings, run = self._prepare(query, evidence, Bindings.of_example(values))
        answers, table = shape.distribution(bindings, run, self.learned())
        return answers, table[0].double().exp(), run

    def _answer(
        self, answer: GroundAnswer, probability: float, run: NetworkRun, varied: bool = False
    ) -> Answer:
        values = {name: self._resolve(value, run, varied) for name, value in answer.values.items()}
        return Answer(answer.text, probability, values)

    def _resolve(self, value: Value, run: NetworkRun, varied: bool = False) -> Any:
        if isinstance(value, tuple):
            return [self._resolve(item, run, varied) for item in value]
        if (
            varied
            and isinstance(value, Decoded)
            and isinstance(net := self.networks[value.network], Prototypes)
        ):
            return net.sample(value.index)[0]
        return run.tensor(value).squeeze(0) if isinstance(value, Input | Decoded | Call) else value


class OneAtATime(torch.nn.Module):
    """A network that takes no batch, as DeepProbLog's do by default."""

    def __init__(self, module: torch.nn.Module):
        super().__init__()
        self.module = module

    def forward(self, *batches: Tensor) -> Tensor:
        return torch.stack([self.module(*example) for example in zip(*batches)])

"""From networks, learnable and fixed probabilities to the logits of a ground program's variables."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import accumulate

import torch
from torch import Tensor

from nesyformal.errors import InputError
from nesyformal.learning.prototypes import Prototypes
from nesyformal.probabilistic.program import LearnedGroup
from nesyformal.probabilistic.terms import Call, Decoded, Input, Learned, Neural, Value, Weight

# A softmax misses a total of 1 by rounding. Read as "none of these", that would swamp rare values.
_SOFTMAX_ROUNDING = 1e-5
_HALF_PRECISION_ROUNDING = 2e-2
_LEAST_START = 1e-9


class LearnedProbabilities(torch.nn.Module):
    """The `t(...)` of a program, kept as logits so that any optimiser leaves them probabilities."""

    def __init__(self, groups: Sequence[LearnedGroup]):
        super().__init__()
        self.groups = groups
        self.logits = torch.nn.ParameterList()
        for group in groups:
            starts = (
                [*group.initial, group.spare] if group.spare or len(group.initial) == 1 else group.initial
            )
            self.logits.append(torch.tensor([max(float(start), _LEAST_START) for start in starts]).log())

    def forward(self) -> Tensor:
        parts = [
            float(group.share) * logits.double().softmax(0)[: len(group.initial)]
            for group, logits in zip(self.groups, self.logits)
        ]
        return torch.cat(parts) if parts else torch.zeros(0, dtype=torch.float64)


class NetworkRun:
    """The networks' outputs for one batch. Each network runs once, on the inputs of all its calls together."""

    def __init__(
        self,
        networks: Mapping[str, torch.nn.Module],
        inputs: Mapping[str, Tensor],
        shapes: dict[str, list[torch.Size]],
    ):
        self.networks = networks
        self.inputs = inputs
        self.shapes = shapes  # gains the shapes of each network's inputs
        self.with_penalty = False
        self.penalties: list[Tensor] = []
        self._outputs: dict[Call, Tensor] = {}
        self._decoded: dict[str, Tensor] = {}

    def outputs(self, calls: Sequence[Call]) -> list[Tensor]:
        """Each has a row for every example, or a single row where it is the same for all."""
        waiting = [call for call in dict.fromkeys(calls) if call not in self._outputs]
        if nested := [value for call in waiting for value in call.inputs if isinstance(value, Call)]:
            self.outputs(nested)
        alike: dict[object, dict[Call, list[Tensor]]] = defaultdict(dict)
        for call in waiting:
            tensors = [self.tensor(value) for value in call.inputs]
            rows = max(map(len, tensors), default=1)
            tensors = [t if len(t) == rows else t.expand(rows, *t.shape[1:]) for t in tensors]
            alike[call.network, *((t.shape[1:], t.dtype) for t in tensors)][call] = tensors
        for group in alike.values():
            name = next(iter(group)).network
            sizes = [len(tensors[0]) if tensors else 1 for tensors in group.values()]
            output = self._run(name, [torch.cat(column) for column in zip(*group.values())])
            if output.shape[:1] != (sum(sizes),):
                raise InputError(
                    f"the network {name!r} gave the shape {tuple(output.shape)} for {sum(sizes)} inputs",
                    "it must give one row for each",
                )
            self._outputs.update(zip(group, torch.split(output, sizes)))
        return [self._outputs[call] for call in calls]

    def tensor(self, value: Value) -> Tensor:
        match value:
            case Input(name):
                return self.inputs[name]
            case Decoded(network, index):
                if network not in self._decoded:
                    prototypes = self.networks[network]
                    assert isinstance(prototypes, Prototypes)
                    self._decoded[network] = prototypes.instances()
                return self._decoded[network][index : index + 1]
            case Call():
                return self.outputs([value])[0]
            case int() | float():
                return torch.tensor([value], device=next((t.device for t in self.inputs.values()), None))
        raise InputError(
            f"a network is given {value!r}", "bind a tensor to a variable of the query in its place"
        )

    def _run(self, name: str, tensors: list[Tensor]) -> Tensor:
        network = self.networks[name]
        self.shapes[name] = [tensor.shape[1:] for tensor in tensors]
        if self.with_penalty and isinstance(network, Prototypes):
            output, penalty = network.probabilities_and_penalty(*tensors)
            self.penalties.append(penalty)
        else:
            output = network(*tensors)
        return output


class ChoiceTable:
    """Gives each choice of a query shape its columns of logits, one for each head.

    A choice is a chain of independent variables: "this head, given that no earlier one was chosen".
    """

    def __init__(self, width_of: Callable[[str], int]):
        self._width_of = width_of
        self._offsets: dict[tuple[Weight, ...], int] = {}
        self._columns = 0
        self._stale = True

    def columns(self, choices: Iterable[tuple[Weight, ...]]) -> Tensor:
        columns: list[int] = []
        for weights in choices:
            if weights not in self._offsets:
                self._offsets[weights] = self._columns
                self._columns += len(weights)
                self._stale = True
            columns += range(self._offsets[weights], self._offsets[weights] + len(weights))
        return torch.tensor(columns, dtype=torch.long)

    def logits(self, run: NetworkRun, learned: Tensor, batch: int) -> tuple[Tensor, torch.dtype]:
        """(batch, columns) in float64, and the type of the networks' outputs."""
        if self._stale:
            self._lay_out(len(learned))
        outputs = [self._checked(call, output) for call, output in zip(self._calls, run.outputs(self._calls))]
        device = outputs[0].device if outputs else learned.device
        shared = torch.cat([self._constants.to(device), learned.to(device)])
        sources = torch.cat([part.expand(batch, -1) for part in (shared, *outputs)], 1)
        heads = sources[:, self._sources]
        none = 1 - heads.sum(2, keepdim=True)
        if heads.numel() and not (heads.min() >= 0 and none.min() >= -_HALF_PRECISION_ROUNDING):
            self._blame(outputs)
        none = none.masked_fill(none < self._rounding.to(device), 0)
        later = torch.cat([heads[..., 1:], none], 2).flip(2).cumsum(2).flip(2)
        heads, later = heads.flatten(1)[:, self._used], later.flatten(1)[:, self._used]
        never, always = heads == 0, later == 0
        logits = heads.masked_fill(never, 1).log() - later.masked_fill(always, 1).log()
        dtype = torch.promote_types(outputs[0].dtype, torch.float32) if outputs else torch.get_default_dtype()
        return logits.masked_fill(always, torch.inf).masked_fill(never, -torch.inf), dtype

    def _checked(self, call: Call, output: Tensor) -> Tensor:
        if output.shape[1:].numel() != self._width_of(call.network):
            raise InputError(
                f"the network {call.network!r} has {output.shape[1:].numel()} outputs",
                f"the program needs {self._width_of(call.network)}, one for each value of its domain",
            )
        return output if output.dim() == 2 else output.reshape(len(output), self._width_of(call.network))

    def _blame(self, outputs: list[Tensor]) -> None:
        for call, output in zip(self._calls, outputs):
            if output.isnan().any():
                raise InputError(
                    f"the network {call.network!r} gave NaN", "check its inputs and the learning rate"
                )
            if output.min() < 0 or output.sum(1).max() > 1 + _HALF_PRECISION_ROUNDING:
                raise InputError(
                    f"the outputs of the network {call.network!r} are not probabilities",
                    "end it with a softmax, or with a sigmoid for a neural fact",
                )
        raise InputError("a learnable probability is NaN", "lower the learning rate")

    def _lay_out(self, learned_count: int) -> None:
        """Sources are the constants (the first is 0, for padding), the learned probabilities and the calls."""
        weights = [weight for choice in self._offsets for weight in choice]
        fixed = dict.fromkeys([Fraction(0), *(weight for weight in weights if isinstance(weight, Fraction))])
        constants = {value: column for column, value in enumerate(fixed)}
        self._calls = list(dict.fromkeys(weight.call for weight in weights if isinstance(weight, Neural)))
        widths = (self._width_of(call.network) for call in self._calls)
        starts = dict(zip(self._calls, accumulate(widths, initial=len(constants) + learned_count)))

        def source(weight: Weight) -> int:
            if isinstance(weight, Neural):
                return starts[weight.call] + weight.index
            return len(constants) + weight.index if isinstance(weight, Learned) else constants[weight]

        width = max(map(len, self._offsets), default=1)
        rows = [[*map(source, choice)] + [0] * (width - len(choice)) for choice in self._offsets]
        used = [row * width + head for row, choice in enumerate(self._offsets) for head in range(len(choice))]
        softmax = [len(choice) > 1 and isinstance(choice[0], Neural) for choice in self._offsets]
        self._constants = torch.tensor([*map(float, constants)], dtype=torch.float64)
        self._sources = torch.tensor(rows, dtype=torch.long).view(-1, width)
        self._used = torch.tensor(used, dtype=torch.long)
        self._rounding = torch.tensor(softmax, dtype=torch.float64).view(-1, 1) * _SOFTMAX_ROUNDING
        self._stale = False

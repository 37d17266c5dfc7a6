"""Evaluation of a flat circuit in torch operations alone, for devices that the compiled kernel cannot reach.

Gates of one depth are evaluated together, in logarithms. The backward pass is the same step over the reversed
edges, so a probability of exactly 0 still gets its gradient, and autograd stores nothing.
"""

from collections import defaultdict
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from nesyformal.compilation.flat import FlatCircuit

# Examples are taken in chunks of at most this many values.
_CHUNK_VALUES = 1 << 25
_NEGLIGIBLE = -80.0


class _Layer(NamedTuple):
    """Add first[k] * second[k] to node targets[owner[k]], for each k."""

    targets: Tensor
    owner: Tensor
    first: Tensor
    second: Tensor

    def add(self, sums: Tensor, values: Tensor) -> None:
        terms = sums.index_select(0, self.first).add_(values.index_select(0, self.second))
        before = sums.index_select(0, self.targets)
        top = before.scatter_reduce(0, self.owner[:, None].expand_as(terms), terms, "amax")
        # `exp` is slow on -inf. Where every term is -inf the difference is NaN, and `top` restores it.
        terms.sub_(top.index_select(0, self.owner)).nan_to_num_(_NEGLIGIBLE).clamp_(min=_NEGLIGIBLE).exp_()
        before.sub_(top).nan_to_num_(_NEGLIGIBLE).clamp_(min=_NEGLIGIBLE).exp_()
        sums.index_copy_(0, self.targets, before.index_add_(0, self.owner, terms).log_().add_(top))


class LayeredCircuit:
    def __init__(self, circuit: FlatCircuit, device: torch.device):
        depths = [0] * circuit.first_gate
        upward: dict[int, list[tuple[int, int, int]]] = defaultdict(list)
        downward: dict[int, list[tuple[int, int, int]]] = defaultdict(list)
        for node, gate in enumerate(circuit.gates(), circuit.first_gate):
            depths.append(1 + max(depths[child] for product in gate for child in product))
            for a, b in gate:
                upward[depths[node]].append((node, a, b))
                downward[depths[a]].append((a, node, b))
                downward[depths[b]].append((b, node, a))
        self._upward = [_layer(upward[depth], device) for depth in sorted(upward)]
        self._downward = [_layer(downward[depth], device) for depth in sorted(downward, reverse=True)]
        self._roots = torch.tensor(circuit.roots, dtype=torch.long, device=device)
        self._nodes, self._first_gate = circuit.nodes, circuit.first_gate
        self._chunk = max(1, _CHUNK_VALUES // (circuit.nodes + circuit.edges))
        self._dtype = torch.float32 if device.type == "mps" else torch.float64

    def evaluate(self, rows: Tensor, logits: bool, seeds: Tensor | None) -> tuple[Tensor, Tensor | None]:
        """The roots' log probabilities and, given seeds, the gradient of sum(seeds * those)."""
        results = rows.new_empty((len(rows), len(self._roots)))
        gradients = None if seeds is None else torch.zeros_like(rows, dtype=self._dtype)
        for start in range(0, len(rows), self._chunk):
            part = slice(start, start + self._chunk)
            values = self._values(rows[part].T.to(self._dtype), logits)
            results[part] = values[self._roots].T.clamp(max=0)
            if seeds is not None and gradients is not None:
                weights = seeds[part].T.to(self._dtype)
                gradients[part] = self._gradient(values, weights.clamp(min=0), logits).T
                # Logarithms carry no sign. A single root is always seeded with 1.
                if len(self._roots) > 1:
                    gradients[part] -= self._gradient(values, (-weights).clamp(min=0), logits).T
        return results, gradients

    def _values(self, inputs: Tensor, logits: bool) -> Tensor:
        values = inputs.new_full((self._nodes, inputs.shape[1]), -torch.inf)
        values[1] = 0
        values[2 : self._first_gate : 2] = logsigmoid(inputs) if logits else inputs.log()
        values[3 : self._first_gate : 2] = logsigmoid(-inputs) if logits else (-inputs).log1p()
        for layer in self._upward:
            layer.add(values, values)
        return values

    def _gradient(self, values: Tensor, seeds: Tensor, logits: bool) -> Tensor:
        slopes = torch.zeros_like(values).index_add_(0, self._roots, seeds).log_()
        slopes = torch.where(values == -torch.inf, -torch.inf, slopes - values)
        for layer in self._downward:
            layer.add(slopes, values)
        true, false = slice(2, self._first_gate, 2), slice(3, self._first_gate, 2)
        chain = values[true] + values[false] if logits else 0.0
        largest = torch.finfo(self._dtype).max
        return (slopes[true] + chain).exp().clamp(max=largest) - (slopes[false] + chain).exp().clamp(
            max=largest
        )


def _layer(terms: list[tuple[int, int, int]], device: torch.device) -> _Layer:
    nodes, first, second = torch.tensor(terms).T.contiguous()
    targets, owner = nodes.unique(return_inverse=True)
    return _Layer(*(indices.to(device) for indices in (targets, owner, first, second)))

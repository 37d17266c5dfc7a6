"""Evaluation of a flat circuit in torch operations alone, for devices that the compiled kernel cannot reach.

Gates of one depth are evaluated together: in plain numbers first, and again in logarithms if a root all but
underflows. The backward pass is the same step over the reversed edges, so a probability of exactly 0 still
gets its gradient, and autograd stores nothing.
"""

from collections import defaultdict
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from nesyformal.compilation.flat import FALSE, FlatCircuit

# Examples are taken in chunks of at most this many values.
_CHUNK_VALUES = 1 << 25
_NEGLIGIBLE = -80.0


class _Layer(NamedTuple):
    """Add first[k] * second[k] to nodes[k], which is targets[owner[k]], for each k."""

    nodes: Tensor
    first: Tensor
    second: Tensor
    targets: Tensor
    owner: Tensor

    def add(self, sums: Tensor, values: Tensor) -> None:
        terms = sums.index_select(0, self.first).mul_(values.index_select(0, self.second))
        sums.scatter_add_(0, self.nodes[:, None].expand_as(terms), terms)

    def add_logarithms(self, sums: Tensor, values: Tensor) -> None:
        terms = sums.index_select(0, self.first).add_(values.index_select(0, self.second))
        before = sums.index_select(0, self.targets)
        owners = self.owner[:, None].expand_as(terms)
        top = before.scatter_reduce(0, owners, terms, "amax")
        # `exp` is slow on -inf. Where every term is -inf the difference is NaN, and `top` restores it.
        terms.sub_(top.index_select(0, self.owner)).nan_to_num_(_NEGLIGIBLE).clamp_min_(_NEGLIGIBLE).exp_()
        before.sub_(top).nan_to_num_(_NEGLIGIBLE).clamp_min_(_NEGLIGIBLE).exp_()
        sums[self.targets] = before.scatter_add_(0, owners, terms).log_().add_(top)


class LayeredCircuit:
    """Tables have a row for each node and a column for each example."""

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
        with torch.inference_mode(False):  # or a later training step could not use them
            self._upward = [_layer(upward[depth], device) for depth in sorted(upward)]
            self._downward = [_layer(downward[depth], device) for depth in sorted(downward, reverse=True)]
            self._roots = torch.tensor(circuit.roots, dtype=torch.long, device=device)
        self._satisfiable = self._roots[:, None] != FALSE
        self._gates = circuit.nodes - circuit.first_gate
        self._true, self._false = slice(2, circuit.first_gate, 2), slice(3, circuit.first_gate, 2)
        self._chunk = max(1, _CHUNK_VALUES // (circuit.nodes + circuit.edges))
        self._dtype = torch.float32 if device.type == "mps" else torch.float64
        # Values are at most 1, so what underflow drops is far below the last digit of a root above this.
        self._safe = torch.finfo(self._dtype).tiny ** 0.6

    def evaluate(self, rows: Tensor, logits: bool, seeds: Tensor | None) -> tuple[Tensor, Tensor | None]:
        """The roots' log probabilities and, given seeds, the gradient of sum(seeds * those)."""
        results = rows.new_empty((len(rows), len(self._roots)), dtype=self._dtype)
        gradients = None if seeds is None else rows.new_empty(rows.shape, dtype=self._dtype)
        for start in range(0, len(rows), self._chunk):
            part = slice(start, start + self._chunk)
            inputs = rows[part].T.to(self._dtype)
            true, false = (inputs.sigmoid(), (-inputs).sigmoid()) if logits else (inputs, 1 - inputs)
            values = self._table(true, false, 0, 1)
            for layer in self._upward:
                layer.add(values, values)
            underflow = (values[self._roots] < self._safe) & self._satisfiable
            if plain := rows.is_meta or not underflow.any():  # the meta device has shapes only
                results[part] = values[self._roots].log().T
            else:
                values = self._logarithms(*_log_leaves(inputs, logits))
                results[part] = values[self._roots].T
            if seeds is not None and gradients is not None:
                gradient = self._gradient if plain else self._gradient_from_logarithms
                gradients[part] = gradient(values, seeds[part].T.to(self._dtype), logits).T
        return results.clamp_(max=0), gradients

    def traced(self, rows: Tensor, logits: bool) -> Tensor:
        """The same results through autograd, which gives derivatives of any order but stores every product.

        Each node is held as a multiple of its own detached value, so that nothing underflows.
        """
        inputs = rows.T.to(self._dtype)
        if logits:
            leaves = _log_leaves(inputs, True)
            units = [leaf.detach() for leaf in leaves]
            true, false = ((leaf - unit.nan_to_num(neginf=0)).exp() for leaf, unit in zip(leaves, units))
        else:  # a probability of 0 has a slope, so it needs a unit that is not 0
            leaves = inputs, 1 - inputs
            units = [leaf.detach().masked_fill(leaf == 0, self._safe**0.25).log() for leaf in leaves]
            true, false = (leaf / unit.exp() for leaf, unit in zip(leaves, units))
        scales, values = self._logarithms(*units), self._table(true, false, 0, 1)
        for nodes, first, second, _, _ in self._upward:
            shares = (scales[first] + scales[second] - scales[nodes]).exp().nan_to_num()
            values = values.index_add(0, nodes, values[first] * values[second] * shares)
        dead = values[self._roots] == 0
        results = values[self._roots].masked_fill(dead, 1).log() + scales[self._roots]
        return results.masked_fill(dead, -torch.inf).T.to(rows.dtype)

    def _table(self, true: Tensor, false: Tensor, zero: float, one: float) -> Tensor:
        def filled(rows: int, value: float) -> Tensor:
            return true.new_full((rows, true.shape[1]), value)

        leaves = torch.stack([true, false], 1).flatten(0, 1)
        return torch.cat([filled(1, zero), filled(1, one), leaves, filled(self._gates, zero)])

    def _logarithms(self, true: Tensor, false: Tensor) -> Tensor:
        values = self._table(true, false, -torch.inf, 0)
        for layer in self._upward:
            layer.add_logarithms(values, values)
        return values

    def _gradient(self, values: Tensor, seeds: Tensor, logits: bool) -> Tensor:
        seeds = torch.where(self._satisfiable, seeds / values[self._roots], 0)
        slopes = torch.zeros_like(values).index_add_(0, self._roots, seeds)
        for layer in self._downward:
            layer.add(slopes, values)
        gradient = slopes[self._true] - slopes[self._false]
        return gradient * values[self._true] * values[self._false] if logits else gradient

    def _gradient_from_logarithms(self, values: Tensor, seeds: Tensor, logits: bool) -> Tensor:
        chain = values[self._true] + values[self._false] if logits else 0.0
        gradient = torch.zeros_like(values[self._true])
        # Logarithms carry no sign, so negative seeds take a pass of their own.
        for sign in (1, -1) if (seeds < 0).any() else (1,):
            slopes = torch.zeros_like(values).index_add_(0, self._roots, (sign * seeds).clamp(min=0)).log_()
            slopes = torch.where(values == -torch.inf, -torch.inf, slopes - values)
            for layer in self._downward:
                layer.add_logarithms(slopes, values)
            rise, fall = (
                (slopes[side] + chain).exp().clamp(max=torch.finfo(self._dtype).max)
                for side in (self._true, self._false)
            )
            gradient += sign * (rise - fall)
        return gradient


def _log_leaves(inputs: Tensor, logits: bool) -> tuple[Tensor, Tensor]:
    return (logsigmoid(inputs), logsigmoid(-inputs)) if logits else (inputs.log(), (-inputs).log1p())


def _layer(terms: list[tuple[int, int, int]], device: torch.device) -> _Layer:
    nodes, first, second = torch.tensor(terms, device="cpu").T.contiguous()
    indices = nodes, first, second, *nodes.unique(return_inverse=True)
    return _Layer(*(each.to(device) for each in indices))

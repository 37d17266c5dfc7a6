"""A flat circuit as a differentiable torch module."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

from nesyformal.compilation.flat import FALSE, FlatCircuit
from nesyformal.errors import InputError
from nesyformal.learning import kernels
from nesyformal.learning.layered import LayeredCircuit

# Examples times edges: with less than this for each thread, waking it costs more than it saves.
_WORK_PER_THREAD = 1 << 20
# Beside a log probability this vast, ordinary logits are lost to rounding. The gradient is then taken with the
# large logits scaled down together, which leaves the same models dominant.
_VAST, _LARGE = 2.0**36, 2.0**14


class CircuitLayer(torch.nn.Module):
    """Maps independent (..., variables) logits or probabilities to (..., roots) log probabilities.

    A root of probability 0 gives -inf and no gradient. `layered=True` uses on the CPU too the torch
    evaluation that other devices get.
    """

    def __init__(self, circuit: FlatCircuit, *, layered: bool = False):
        super().__init__()
        self.circuit = circuit
        self.layered = layered
        parts = circuit.starts, circuit.left, circuit.right, circuit.roots
        starts, left, right, self._roots = (np.array(part, np.uint32) for part in parts)
        self._arrays = starts, left, right
        self._layers: dict[torch.device, LayeredCircuit] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_layers": {}}

    def extra_repr(self) -> str:
        return repr(self.circuit)

    def forward(self, inputs: Tensor, logits: bool = True) -> Tensor:
        return _apply(self, inputs, logits, False)

    def loss(self, inputs: Tensor, logits: bool = True) -> Tensor:
        """`-self(inputs)[..., 0]` for a circuit with one root, as a single step of autograd."""
        return _apply(self, inputs, logits, True)

    def log_weighted_counts(self, log_true: Tensor, log_false: Tensor) -> Tensor:
        """The roots' log weighted counts, from any log weights (-inf included) of the two literals."""
        dead = (log_true == -torch.inf) & (log_false == -torch.inf)
        log_true, log_false = log_true.masked_fill(dead, 0), log_false.masked_fill(dead, 0)
        scale = torch.logaddexp(log_true, log_false).masked_fill(dead, -torch.inf).sum(-1, keepdim=True)
        counts = self.forward(log_true - log_false) + scale
        return counts.masked_fill(counts == -torch.inf, -torch.inf)  # stops the gradient there

    def most_probable(self, logits: Tensor, root: int = 0) -> Tensor:
        """The likeliest model of a root for each example, as zeros and ones. It is computed on the CPU."""
        if self.circuit.roots[root] == FALSE:
            raise InputError("the formula has no model", "remove the constraints that contradict each other")
        rows = _as_array(self._rows(logits).cpu())
        models = np.empty_like(rows)
        kernels.most_probable(*self._arrays, self.circuit.roots[root], rows, models)
        return torch.from_numpy(models).to(logits).reshape(logits.shape)

    def check(self, inputs: Tensor) -> None:
        if not isinstance(inputs, Tensor) or not inputs.is_floating_point():
            kind = inputs.dtype if isinstance(inputs, Tensor) else type(inputs).__name__
            raise InputError(f"the input has type {kind}", "give a floating-point tensor")
        if inputs.shape[-1:] != (self.circuit.variables,):
            raise InputError(
                f"the input has shape {tuple(inputs.shape)}",
                f"give a last dimension of {self.circuit.variables}, one column for each atom",
            )

    def _rows(self, inputs: Tensor) -> Tensor:
        self.check(inputs)
        return inputs.reshape(inputs.shape[:-1].numel(), self.circuit.variables)

    def _on(self, device: torch.device) -> LayeredCircuit:
        if device not in self._layers:
            self._layers[device] = LayeredCircuit(self.circuit, device)
        return self._layers[device]

    def _traced(self, inputs: Tensor, logits: bool, as_loss: bool) -> Tensor:
        """Slower than `_Evaluation`, but it has higher derivatives and passes through `torch.func`."""
        results = self._on(inputs.device).traced(self._rows(inputs), logits)
        results = results.reshape(*inputs.shape[:-1], results.shape[1])
        return -results[..., 0] if as_loss else results

    def _evaluate(self, rows: Tensor, logits: bool, seeds: Tensor | None) -> tuple[Tensor, Tensor | None]:
        """The results and, given seeds, the gradient of sum(seeds * results), both of the type of `rows`."""
        evaluate = self._run_kernels if rows.is_cpu and not self.layered else self._on(rows.device).evaluate
        results, gradients = evaluate(rows, logits, seeds)
        if gradients is not None and logits and not rows.is_meta and (results < -_VAST).any():
            worst = -results.nan_to_num(neginf=0).amin(1)
            if (vast := worst > _VAST).any():
                assert seeds is not None
                gradients[vast] = evaluate(_tempered(rows[vast], worst[vast]), logits, seeds[vast])[1]  # type: ignore[assignment]
        if gradients is not None and not logits:
            # The slope at a probability next to 0 can exceed the type's range.
            gradients = gradients.clamp_(torch.finfo(rows.dtype).min, torch.finfo(rows.dtype).max)
        return results.to(rows.dtype), None if gradients is None else gradients.to(rows.dtype)

    def _run_kernels(self, rows: Tensor, logits: bool, seeds: Tensor | None) -> tuple[Tensor, Tensor | None]:
        inputs = _as_array(rows)
        results = np.empty((len(inputs), len(self._roots)))
        weights = results if seeds is None else _as_array(seeds)
        gradients = np.empty((len(inputs), 0 if seeds is None else self.circuit.variables))

        def run(part: slice) -> None:
            odds = inputs[part]
            if logits:
                odds = np.copysign(odds, -1.0)
                np.exp(odds, out=odds)
            tables = weights[part], results[part], gradients[part]
            arguments = *self._arrays, self._roots, inputs[part], odds, logits, *tables
            if kernels.evaluate(*arguments):
                kernels.evaluate_wide(*arguments)

        work = len(inputs) * (self.circuit.edges + 8 * self.circuit.variables)
        threads = max(1, min(torch.get_num_threads(), work // _WORK_PER_THREAD))
        share = -(-len(inputs) // (threads * kernels.LANES)) * kernels.LANES or 1
        others = [
            _pool(os.getpid()).submit(run, slice(start, start + share))
            for start in range(share, len(inputs), share)
        ]
        run(slice(share))
        for other in others:
            other.result()
        return torch.from_numpy(results), None if seeds is None else torch.from_numpy(gradients)


class _Evaluation(torch.autograd.Function):
    """One root gets its gradient in the forward pass. Several are evaluated again once they have seeds."""

    @staticmethod
    def forward(
        ctx: Any, layer: CircuitLayer, inputs: Tensor, logits: bool, as_loss: bool, training: bool
    ) -> Tensor:
        rows = layer._rows(inputs)
        eager = training and inputs.requires_grad and len(layer.circuit.roots) == 1
        results, gradients = layer._evaluate(rows, logits, rows.new_ones(len(rows), 1) if eager else None)
        ctx.settings = layer, logits, as_loss
        ctx.save_for_backward(inputs, None if gradients is None else gradients.view(inputs.shape))
        if as_loss:
            return 0.0 - results.view(inputs.shape[:-1])
        return results.view(*inputs.shape[:-1], results.shape[1]).clone()

    @staticmethod
    def backward(ctx: Any, seeds: Tensor) -> tuple[Tensor | None, ...]:
        layer, logits, as_loss = ctx.settings
        inputs, gradients = ctx.saved_tensors
        if torch.is_grad_enabled():  # under create_graph
            results = layer._traced(inputs, logits, as_loss)
            return None, torch.autograd.grad(results, inputs, seeds, create_graph=True)[0], None, None, None
        if as_loss:
            seeds = -seeds.unsqueeze(-1)
        if gradients is not None:
            return None, gradients * seeds, None, None, None
        rows = layer._rows(inputs)
        _, gradients = layer._evaluate(rows, logits, seeds.reshape(len(rows), seeds.shape[-1]))
        return None, gradients.view(inputs.shape), None, None, None


def _apply(layer: CircuitLayer, inputs: Tensor, logits: bool, as_loss: bool) -> Tensor:
    if torch._C._are_functorch_transforms_active():  # torch has no public test for this
        return layer._traced(inputs, logits, as_loss)
    step: Any = _Evaluation.apply
    if torch.compiler.is_compiling():  # which must not trace into numba
        step = torch.compiler.disable(step)  # type: ignore[no-untyped-call]
    return step(layer, inputs, logits, as_loss, torch.is_grad_enabled())  # type: ignore[no-any-return]


def _tempered(logits: Tensor, losses: Tensor) -> Tensor:
    # A logit beyond the loss itself only rules its literal out, so its size is of no account.
    shares = (logits.abs() / losses[:, None]).clamp(max=2)
    scaled = logits.sign() * (_LARGE + shares * (_VAST / logits.shape[1]))
    return torch.where((logits.abs() > _LARGE) & logits.isfinite(), scaled, logits)


def _as_array(tensor: Tensor) -> kernels.Floats:
    return np.ascontiguousarray(tensor.double().numpy(force=True))


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, as a fork inherits no threads."""
    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="nesyformal")

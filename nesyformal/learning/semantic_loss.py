"""Semantic loss (Xu et al., 2018): -log P(independent outputs satisfy a knowledge base)."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, Self

import torch
from torch import Tensor

from nesyformal.compilation.flat import FALSE
from nesyformal.compilation.knowledge import (
    Cardinality,
    Compiled,
    as_list,
    columns,
    compile_dimacs,
    compile_knowledge,
    load_sdd,
)
from nesyformal.errors import InputError
from nesyformal.formats.files import FilePath
from nesyformal.learning.circuit_layer import CircuitLayer
from nesyformal.logic.formula import Formula
from nesyformal.logic.knowledge import BooleanKnowledge

# Stands for the logit of a probability of 0 when predictions are ranked. No float64 has a lower one.
_IMPOSSIBLE = -1e4


class SemanticLoss(torch.nn.Module):
    """Maps (..., atoms) logits, or probabilities, to (...) values of -log P(the knowledge base holds).

    Each of `groups` lists atoms of which exactly one is true, drawn from a softmax over their columns.
    Other keywords go to `compile_knowledge`: `cardinalities`, `timeout`, `memory_gb`, `progress`, `cache`.
    """

    group_columns: Tensor
    group_of: Tensor

    def __init__(
        self,
        knowledge: BooleanKnowledge | Formula | str | Sequence[str] | Callable[..., Compiled],
        atoms: Sequence[str] | None = None,
        *,
        logits: bool = True,
        groups: Iterable[Iterable[str | int]] = (),
        cardinalities: Iterable[Cardinality] = (),
        **options: Any,
    ):
        super().__init__()
        listed = [as_list(group, "a group") for group in groups]
        bounds = [*cardinalities, *(Cardinality(group, 1, 1) for group in listed)]
        build = knowledge if callable(knowledge) else partial(compile_knowledge, knowledge, atoms)
        self.compiled = build(cardinalities=bounds, **{"polish": True, **options})
        if self.compiled.circuit.roots[0] == FALSE:
            cause = "the knowledge base has no model, so the loss would always be infinite"
            raise InputError(cause, "remove the constraints that contradict each other")
        self.logits = logits
        self.layer = CircuitLayer(self.compiled.circuit)
        self.groups = len(listed)
        members = columns(self.atoms, (atom for group in listed for atom in group))
        owners = [index for index, group in enumerate(listed) for _ in group]
        self.register_buffer("group_columns", torch.tensor(members, dtype=torch.long), persistent=False)
        self.register_buffer("group_of", torch.tensor(owners, dtype=torch.long), persistent=False)

    @classmethod
    def from_dimacs(cls, path: FilePath, **settings: Any) -> Self:
        """Column k - 1 is variable k."""
        return cls(partial(compile_dimacs, path), **settings)

    @classmethod
    def from_sdd(cls, sdd_path: FilePath, vtree_path: FilePath, **settings: Any) -> Self:
        """Column k - 1 is the vtree's variable k."""
        return cls(partial(load_sdd, sdd_path, vtree_path), **settings)

    @property
    def atoms(self) -> tuple[str, ...]:
        return self.compiled.atoms

    def forward(self, outputs: Tensor, evidence: Tensor | None = None) -> Tensor:
        """`evidence` holds 1 or 0 for an atom whose value is given, and -1 or NaN for the others."""
        values = self._observe(outputs, evidence)
        if values.element_size() < 4 and torch.is_autocast_enabled(values.device.type):
            values = values.float()  # as torch's own losses do
        if not self.groups:
            return self.layer.loss(values, self.logits)
        # Independent outputs with odds q, given that exactly one is true, follow the distribution q.
        # That condition has probability 1 / prod(1 + q), which is taken out again.
        dtype, values = values.dtype, values.float() if values.is_mps else values.double()
        members = self._normalised(values)
        odds = members.exp() if self.logits else members
        columns = self.group_columns.to(values.device)
        values = values.index_copy(-1, columns, members if self.logits else odds / (1 + odds))
        losses = self.layer.loss(values, self.logits) - odds.log1p().sum(-1)
        # The first term takes off rounding below 0, and the mask stops the gradient of an infinite loss.
        losses = losses - losses.detach().clamp(max=0)
        return losses.masked_fill(losses == torch.inf, torch.inf).to(dtype)

    @torch.no_grad()
    def most_probable(self, outputs: Tensor, evidence: Tensor | None = None) -> Tensor:
        """The likeliest assignment that satisfies the knowledge base and the evidence, as zeros and ones."""
        scores = self._observe(outputs, None).cpu().double()
        if scores.isnan().any():
            raise InputError("the outputs hold NaN", "check the network for divergence")
        if not self.logits:
            grouped = torch.zeros(len(self.atoms), dtype=torch.bool).index_fill(
                0, self.group_columns.cpu(), True
            )
            scores = torch.where(grouped, scores.log(), scores.logit())
        # Only evidence is infinitely sure, so that some valid prediction always has a finite score.
        worst = scores.nan_to_num(posinf=0, neginf=0).abs().sum(-1, keepdim=True) - _IMPOSSIBLE
        scores = torch.where(scores.isinf(), scores.sign() * worst, scores)
        if evidence is None:
            return self.layer.most_probable(scores).to(outputs)
        true, false = _known(evidence, scores)
        models = self.layer.most_probable(scores.masked_fill(true, torch.inf).masked_fill(false, -torch.inf))
        if (true & (models == 0) | false & (models == 1)).any():
            raise InputError("some evidence contradicts the knowledge base", "leave those atoms unknown (-1)")
        return models.to(outputs)

    def _observe(self, outputs: Tensor, evidence: Tensor | None) -> Tensor:
        self.layer.check(outputs)
        if not self.logits and ((outputs < 0) | (outputs > 1)).any():
            raise InputError("a probability is outside [0, 1]", "for logits, pass logits=True")
        if evidence is None:
            return outputs
        true, false = _known(evidence, outputs)
        sure, never = (torch.inf, -torch.inf) if self.logits else (1.0, 0.0)
        values = outputs.masked_fill(true, sure).masked_fill(false, never)
        if self.groups and not self.logits:
            # As with logits, +inf marks the member that takes its whole group.
            columns = self.group_columns.to(outputs.device)
            values = values.index_copy(-1, columns, values.masked_fill(true, torch.inf)[..., columns])
        return values

    def _normalised(self, values: Tensor) -> Tensor:
        """The groups' columns, as log probabilities or probabilities that sum to one in each group."""
        members = values[..., self.group_columns.to(values.device)]
        owners = self.group_of.to(values.device)

        def within_group(terms: Tensor, reduce: str) -> Tensor:
            empty = terms.new_zeros((*terms.shape[:-1], self.groups))
            return empty.scatter_reduce(-1, owners.expand_as(terms), terms, reduce, include_self=False)[
                ..., owners
            ]

        sure = members == torch.inf
        chosen = within_group(sure.to(members.dtype), "sum")
        # Two members that are both given as true leave their group no value.
        certain = (sure & (chosen == 1)).to(members.dtype)
        members = torch.where(chosen > 0, certain.log() if self.logits else certain, members)
        if self.logits:
            members = members - within_group(members.detach(), "amax").nan_to_num(neginf=0)
        totals = within_group(members.exp() if self.logits else members, "sum")
        totals = totals.masked_fill(totals == 0, 1)
        return members - totals.log() if self.logits else members / totals


class MostProbableValid(torch.nn.Module):
    """A last layer that turns outputs into the likeliest prediction that the knowledge base allows."""

    def __init__(self, loss: SemanticLoss):
        super().__init__()
        self.loss = loss

    def forward(self, outputs: Tensor, evidence: Tensor | None = None) -> Tensor:
        return self.loss.most_probable(outputs, evidence)


def _known(evidence: Tensor, outputs: Tensor) -> tuple[Tensor, Tensor]:
    evidence = torch.as_tensor(evidence, device=outputs.device)
    try:
        evidence = evidence.expand_as(outputs)
    except RuntimeError:
        cause = f"the evidence has shape {tuple(evidence.shape)}"
        raise InputError(cause, f"give it the outputs' shape, {tuple(outputs.shape)}") from None
    true, false = evidence == 1, evidence == 0
    if not (true | false | (evidence == -1) | evidence.isnan()).all():
        raise InputError(
            "the evidence holds a value other than 1, 0, -1 or NaN", "use -1 for an unknown atom"
        )
    return true, false

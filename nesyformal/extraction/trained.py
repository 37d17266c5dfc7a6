"""Proposes rules for a trained network with few Boolean inputs, from its outputs on all of them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from nesyformal.clock import check_time
from nesyformal.errors import InputError, Undecided
from nesyformal.extraction.covers import MAX_TERMS, cover_between
from nesyformal.extraction.rules import in_order
from nesyformal.logic.rules import Rule
from nesyformal.networks.feedforward import FeedForward
from nesyformal.tensor.conditions import All, Comparison, Condition, Not, bottom_up
from nesyformal.tensor.evaluate import evaluate

MAX_INPUTS = 22
_BATCH = 4096


def proposed_rules(network: FeedForward, atoms: Mapping[str, str]) -> list[Rule]:
    """On inputs that the network's domain leaves out, the rules say whatever keeps them short."""
    names = network.inputs.names
    if network.inputs.real or network.inputs.rows or len(names) > MAX_INPUTS:
        raise InputError(
            f"rules are extracted from a trained network with up to {MAX_INPUTS} inputs, all Boolean",
            "state the rules that you expect, and claim neural-model",
        )
    heads = [name for name in network.visible if name not in network.held]
    if not heads:
        raise InputError("the network has no Boolean output", "define an atom under [network.atoms]")
    allowed, *fires = _tables(network, heads)
    rules = []
    for head, true in zip(heads, fires):
        terms = cover_between(true & allowed, true | allowed ^ ((1 << 2 ** len(names)) - 1), len(names))
        if terms is None:
            raise Undecided(f"{head} takes over {MAX_TERMS:,} rules")
        for term in in_order(terms):
            body = [(atoms[names[abs(each) - 1]], each > 0) for each in sorted(term, key=abs)]
            positive, negative = (tuple(a for a, sign in body if sign == side) for side in (True, False))
            rules.append(Rule(atoms[head], positive, negative))
    return rules


def _tables(network: FeedForward, heads: list[str]) -> list[int]:
    """Truth tables: where the domain allows an input, and then where each head is true."""
    size, (box,) = len(network.inputs.names), network.domain.boxes
    false, blocks = np.array(box.lower, float), []
    for start in range(0, 2**size, _BATCH):
        check_time("running the network on every input")
        bits = np.arange(start, min(start + _BATCH, 2**size))[:, None] >> np.arange(size) & 1
        inputs = np.where(bits, 1.0, false)
        values = {"x": inputs, "y": evaluate(network.graph, inputs)}
        truths = {name: _holds(condition, values) for name, condition in network.conditions.items()}
        allowed = np.ones(len(bits), bool)
        for group in network.domain.one_hot:
            allowed &= bits[:, group].sum(axis=1) == 1
        if network.assume:
            allowed &= np.asarray(network.assume.value(lambda name: truths[name].astype(int)), bool)  # noqa: B023
        blocks.append(np.packbits([allowed, *map(truths.__getitem__, heads)], axis=1, bitorder="little"))
    return [int.from_bytes(row.tobytes(), "little") for row in np.concatenate(blocks, axis=1)]


def _holds(root: Condition, values: Mapping[str, Any]) -> Any:
    truth: dict[Condition, Any] = {}
    for part in bottom_up(root):
        if isinstance(part, Comparison):
            total = sum(float(factor) * values[side][:, k] for (side, k), factor in part.terms)
            truth[part] = (np.greater if part.strict else np.greater_equal)(total, float(part.bound))
        elif isinstance(part, Not):
            truth[part] = ~truth[part.part]
        elif isinstance(part, All):
            truth[part] = np.all(
                [np.ones(len(values["x"]), bool), *map(truth.__getitem__, part.parts)], axis=0
            )
    return truth[root]

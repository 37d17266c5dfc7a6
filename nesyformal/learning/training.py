"""Counterexample-guided training: train, check, and train again on the inputs that the checker finds."""

from collections.abc import Callable, Iterator
from copy import copy
from typing import NamedTuple

import torch
from torch import Tensor

from nesyformal.errors import InputError
from nesyformal.networks.feedforward import FeedForward
from nesyformal.results import Counterexample, Result
from nesyformal.runner.checking import check
from nesyformal.theory import Theory


class Training(NamedTuple):
    """True only if the last round proved every claim, of the weights that the model has now."""

    rounds: list[list[Result]]
    inputs: Tensor  # those given, and then the counterexamples

    def __bool__(self) -> bool:
        return bool(self.rounds) and all(self.rounds[-1])


def train_until_proved(
    theory: Callable[[], Theory],
    loss: Callable[[Tensor], Tensor],
    optimiser: torch.optim.Optimizer,
    inputs: Tensor,
    *,
    rounds: int = 30,
    steps: int = 200,
    counterexamples: int = 100,
    timeout: float = 60,
) -> Training:
    """Each round takes `steps` steps on the mean of `loss(inputs)`, and then checks `theory()`.

    That must describe the model as it is when called. The knowledge base supplies the only label that a
    counterexample needs, so `loss` is typically a semantic loss or an LTN.
    """
    history = Training([], inputs)
    while len(history.rounds) < rounds and not history:
        for _ in range(steps if len(inputs) else 0):
            optimiser.zero_grad()
            loss(inputs).mean().backward()  # type: ignore[no-untyped-call]
            optimiser.step()
        current = copy(theory())
        if not isinstance(current.network, FeedForward):
            raise InputError("the theory's network cannot be trained", "build it as FeedForward(model, ...)")
        current.claims = [copy(claim) for claim in current.claims]
        for claim in current.claims:
            claim.counterexamples = counterexamples
        results = check(current, timeout=timeout)
        states = (found.states[0] for result in results for found in _counterexamples(result) if found.states)
        rows = dict.fromkeys(
            tuple(float(state[name]) for name in current.network.inputs.names) for state in states
        )
        inputs = torch.cat([inputs, inputs.new_tensor(list(rows)).reshape(len(rows), *inputs.shape[1:])])
        history = Training([*history.rounds, results], inputs)
    return history


def _counterexamples(result: Result) -> Iterator[Counterexample]:
    yield from filter(None, [result.counterexample, *result.more_counterexamples])
    for part in result.parts:
        yield from _counterexamples(part)

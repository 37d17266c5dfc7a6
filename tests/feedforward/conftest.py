import itertools

import numpy as np
import pytest
import torch
from torch import nn

from nesyformal import Theory
from nesyformal.catalogue import validate
from nesyformal.runner.decide import decide


class Kit:
    """Small networks for the tests, and a way to decide a claim in this process."""

    @staticmethod
    def layers(*parts):
        """A module from (weights, bias) pairs and activations."""
        modules = []
        for part in parts:
            if isinstance(part, tuple):
                weights, bias = (torch.tensor(values, dtype=torch.float32) for values in part)
                part = nn.Linear(weights.shape[1], weights.shape[0])
                part.weight.data, part.bias.data = weights, bias
            modules.append(part)
        return nn.Sequential(*modules)

    @staticmethod
    def cube(size):
        return np.array(list(itertools.product((0, 1), repeat=size)), dtype=np.float32)

    @staticmethod
    def decide(network, claim, knowledge=None, encoding=None, timeout=30):
        theory = Theory(network, knowledge, [claim], encoding)
        validate(theory)
        return decide(theory, theory.claims[0], timeout)


@pytest.fixture(scope="session")
def kit():
    return Kit

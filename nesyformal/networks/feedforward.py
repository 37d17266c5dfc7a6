"""A trained feed-forward network, with its named inputs and outputs and the atoms that they stand for."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

from nesyformal.errors import InputError, suggest
from nesyformal.logic.formula import Formula
from nesyformal.logic.formula_syntax import parse_formula
from nesyformal.networks.base import BaseNetwork
from nesyformal.networks.feedforward_atoms import comparison, output_conditions
from nesyformal.networks.feedforward_inputs import Inputs, Names, family
from nesyformal.tensor.conditions import Comparison, Condition, at_least, bottom_up
from nesyformal.tensor.graph import Graph, Unary

ARITHMETICS = ("float32", "exact")


class SettingError(InputError):
    """A mistake in the setting `key`, which lets a reader give its line."""

    key: str


@contextmanager
def _setting(key: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if error.file is not None:
            raise
        placed = SettingError(error.cause, error.remedy)
        placed.key = key
        raise placed from None


class FeedForward(BaseNetwork):
    """`model` is the path of an ONNX file, a `torch.nn.Module`, or a tensor graph.

    The other arguments are the keys of `[network]` in docs/trained-networks.md; `data` is rows of numbers.
    `input_shape` is that of one sample, for a module that does not take a flat vector.
    """

    is_feedforward = True

    def __init__(
        self,
        model: Any,
        inputs: Sequence[str],
        outputs: Sequence[str],
        *,
        threshold: Any = None,
        real_outputs: Sequence[str] = (),
        values: Sequence[int] = (0, 1),
        one_hot: Sequence[Sequence[str] | str] = (),
        bounds: Mapping[str, Sequence[Any]] | None = None,
        data: Any = None,
        epsilon: Any = None,
        atoms: Mapping[str, str] | None = None,
        assume: str | Formula | None = None,
        arithmetic: str = "float32",
        input_shape: Sequence[int] | None = None,
    ):
        with _setting("arithmetic"):
            if arithmetic not in ARITHMETICS:
                raise InputError(f"unknown arithmetic {arithmetic!r}", suggest(arithmetic, ARITHMETICS))
        self.arithmetic = arithmetic
        self.input_shape = input_shape or (sum(len(family(name)) or 1 for name in inputs),)
        self.graph = self.imported(model)
        with _setting("inputs"):
            self.input_names = Names(inputs, self.graph.input_size, "input")
        with _setting("outputs"):
            self.output_names = Names(outputs, self.graph.output_size, "output")
            for name in self.output_names.places.keys() & self.input_names.places.keys():
                raise InputError(f"{name!r} names both an input and an output", "give each its own name")
        with _setting(
            "data" if data is not None else "bounds" if bounds else "one_hot" if one_hot else "values"
        ):
            rows = data.reshape(len(data), -1).tolist() if hasattr(data, "reshape") else data
            self.inputs = Inputs(self.input_names, values, bounds or {}, one_hot, rows, epsilon)
        self.domain = self.inputs.domain

        # Each visible name, and the condition under which it is true.
        self.conditions: dict[str, Condition] = {
            self.inputs.names[k]: at_least(Fraction(1, 2), inputs={k: 1}) for k in self.inputs.boolean
        }
        with _setting("real_outputs"):
            self.real_outputs = {k for name in real_outputs for k in self.output_names.find(name)}
        self.threshold = threshold
        with _setting("threshold" if threshold is not None else "outputs"):
            self.conditions |= output_conditions(self.graph, self.output_names, threshold, self.real_outputs)
        self.definitions = dict(atoms or {})
        with _setting("atoms"):
            for name, text in self.definitions.items():
                if name in self.input_names.places or name in self.output_names.places:
                    raise InputError(f"the atom {name!r} has the name of an input or output", "rename it")
                self.conditions[name] = comparison(text, self.input_names, self.output_names)
        self.visible = list(self.conditions)
        self.held = dict.fromkeys(
            name for name, condition in self.conditions.items() if not mentioned(condition, "y")
        )
        with _setting("assume"):
            self.assume = parse_formula(assume) if isinstance(assume, str) else assume
            for atom in self.assume.atoms if self.assume else ():
                if atom not in self.held:
                    raise InputError(f"`assume` may speak only of inputs, not of {atom!r}", self.remedy(atom))

    def imported(self, model: Any) -> Graph:
        """The graph of this network's model, or of another that takes the same inputs."""
        if isinstance(model, Graph):
            return model
        if isinstance(model, str | os.PathLike):
            from nesyformal.formats.onnx_import import read_onnx

            return read_onnx(model)
        from nesyformal.formats.torch_import import from_torch

        return from_torch(model, self.input_shape)

    def remedy(self, atom: str) -> str:
        if atom in self.conditions:
            return "put a condition on outputs in the claim's formula"
        if atom in self.input_names.places or atom in self.output_names.places:
            return f'it is a number; define an atom such as high = "{atom} > 0" under [network.atoms]'
        return suggest(atom, self.conditions)

    def assumptions(self) -> list[str]:
        """What limits every verdict on this network."""
        facts = self.inputs.described()
        if self.assume:
            facts.append(f"only inputs where {self.assume}")
        curves = [node for node in self.graph.nodes if isinstance(node, Unary)]
        if self.arithmetic == "float32" and any(node.absolute or node.function == "exp" for node in curves):
            facts.append(
                "the runtime's sigmoid, tanh and the like err by at most 2^-20 (softmax: 2^-23 more a class)"
            )
        return facts


def mentioned(condition: Condition, side: str) -> set[int]:
    """The inputs ("x") or outputs ("y") that a condition depends on."""
    comparisons = [part for part in bottom_up(condition) if isinstance(part, Comparison)]
    return {k for part in comparisons for (kind, k), _ in part.terms if kind == side}

"""Section 3.4: accuracy is a fidelity measure, and is 1 exactly when the classifier is a neural model of the data.

Every example is run on the user's own network, so there is nothing to search for.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

import numpy as np

from nesyformal.clock import check_time
from nesyformal.context import Context
from nesyformal.errors import InputError, Undecided, suggest
from nesyformal.exact import exact
from nesyformal.graphs import acyclic_order
from nesyformal.logic.dataset import Dataset
from nesyformal.logic.formula import Formula
from nesyformal.networks.feedforward import FeedForward
from nesyformal.networks.network import Network
from nesyformal.results import Counterexample, Result
from nesyformal.tensor.conditions import holds
from nesyformal.tensor.evaluate import Irrational, evaluate_exactly
from nesyformal.theory import Claim, Theory

_BATCH = 1024
_NO_CLASS = -1


def validate(theory: Theory, claim: Claim) -> None:
    if not 0 <= exact(claim.options.get("at_least", 1)) <= 1:
        raise InputError(f"at_least is {claim.options['at_least']}", "give a share from 0 to 1")
    _Task(theory)


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    task, needed = _Task(context.theory), exact(claim.options.get("at_least", 1))
    total, wrong, shown = len(task.classes), 0, list[Counterexample]()
    for start in range(0, total, _BATCH):
        check_time("classifying the examples")
        given, states = task.classify(range(start, min(start + _BATCH, total)))
        misses = np.flatnonzero(given != task.classes[start : start + _BATCH]).tolist()
        wrong += len(misses)
        for k in misses[: claim.counterexamples - len(shown)]:
            answer = "no one class" if given[k] == _NO_CLASS else task.class_names[given[k]]
            why = f"the network gives {answer}, against {task.data.sentence(start + k)}"
            shown.append(Counterexample([dict(zip(task.names, states[k].tolist()))], None, 1, [why]))
    value = Fraction(total - wrong, total)
    reason = f"{total - wrong:,} of {total:,} examples get their label"
    result = Result("proved", reason, value=value, arithmetic=task.arithmetic, notes=task.notes)
    if value < needed:
        result.verdict, result.counterexample, result.more_counterexamples = "refuted", shown[0], shown[1:]
        result.reason += (
            f", fewer than {float(needed):g} of them" if needed < 1 else f"; {shown[0].broken[0]}"
        )
    return result


class _Task:
    """With several outputs the class is the highest, and with one it is that output's truth."""

    def __init__(self, theory: Theory):
        data, network = theory.stated_knowledge, theory.network
        assert isinstance(data, Dataset)
        if not isinstance(network, Network | FeedForward):
            raise InputError(
                "a data set needs a feed-forward classifier", "give an ONNX model, or finite neurons"
            )
        self.data, self.network = data, network
        self.notes: list[str] = []
        if isinstance(network, FeedForward):
            self.inputs, outputs = network.input_names.names, network.output_names.names
            every = range(len(outputs))
            # Beside classes, a real output is another head of the model. If all are real, they are the scores.
            self.scores = [k for k in every if k not in network.real_outputs] or list(every)
            self.outputs = [outputs[k] for k in self.scores]
            self.names: Sequence[str] = [*self.inputs, *outputs]
            self.arithmetic = network.arithmetic if network.graph.original else "exact"
        else:
            self.inputs = list(network.held)
            self.outputs = [name for name in network.visible if name not in network.held]
            self.names, self.arithmetic = network.names, "exact"
        single = len(self.outputs) == 1
        if not self.outputs or (single and self.outputs[0] not in network.visible):
            raise InputError("the network has no output that gives a class", "leave a Boolean output visible")
        self.class_names = [f"~{self.outputs[0]}", self.outputs[0]] if single else self.outputs
        self.columns = self._columns()
        self.examples = data.examples[:, self.columns]
        numbers = {label: self._class(label) for label in dict.fromkeys(data.labels)}
        self.classes = np.array([numbers[label] for label in data.labels])
        if isinstance(network, Network):
            self._check_finite(network)

    def _columns(self) -> Sequence[int]:
        columns = {name: k for k, name in enumerate(self.data.columns or ())}
        if len(folded := {name.casefold(): k for name, k in columns.items()}) == len(columns):
            alike = {name: folded[name.casefold()] for name in self.inputs if name.casefold() in folded}
            columns |= alike if len(set(alike.values())) == len(alike) else {}
        width, missing = self.data.examples.shape[1], [name for name in self.inputs if name not in columns]
        if not missing:
            return [columns[name] for name in self.inputs]
        if width != len(missing) or width != len(self.inputs):
            cause = f"the data set has no column for the input {missing[0]!r}"
            raise InputError(
                cause, suggest(missing[0], columns, f"give a column for each of {len(self.inputs)} inputs")
            )
        if columns:
            self.notes.append("no column has the name of an input, so they are taken in order")
        return range(width)

    def _class(self, label: str) -> int:
        """A label is the name of an output, or else its position."""
        if label in self.class_names:
            return self.class_names.index(label)
        if len(self.outputs) == 1 and label.lower() in ("false", "true"):
            return label.lower() == "true"
        with suppress(InputError):
            numbered = any(name.isdecimal() for name in self.outputs)
            if not numbered and (number := exact(label)) in range(len(self.class_names)):
                return int(number)
        remedy = suggest(label, self.outputs, f"write an output's name, or 0 to {len(self.class_names) - 1}")
        line = self.data.line(self.data.labels.index(label))
        raise InputError(f"the label {label!r} is no class of the network", remedy, self.data.file, line)

    def _check_finite(self, network: Network) -> None:
        reads = [
            [network.index[name] for name in unit.atoms]
            if isinstance(unit, Formula)
            else unit.sources
            if unit
            else []
            for unit in network.units
        ]
        depths = [0] * len(reads)
        if len(order := acyclic_order(reads)) < len(reads):
            raise InputError(
                "a data set needs a network without cycles", "hold the inputs, and remove feedback"
            )
        for position in order:
            depths[position] = 1 + max((depths[source] for source in reads[position]), default=0)
        self.depth = max(depths)
        if len(self.outputs) == 1 and len(network.values[network.index[self.outputs[0]]]) != 2:
            raise InputError(f"the only output, {self.outputs[0]!r}, has no two values", "use a step unit")
        for name, column in zip(self.inputs, self.examples.T):
            for row in np.flatnonzero(
                ~np.isin(column, list(map(float, network.values[network.index[name]])))
            )[:1]:
                cause = f"the input {name!r} never has the value {column[row]:g}"
                raise InputError(
                    cause, "add it to the neuron's `values`", self.data.file, self.data.line(row)
                )

    def classify(self, numbers: range) -> tuple[Any, Any]:
        """The class of each of these examples, and its limit state."""
        examples = self.examples[numbers.start : numbers.stop]
        if isinstance(self.network, Network):
            return self._run_finite(self.network, examples)
        network = self.network
        if self.arithmetic == "float32" and network.graph.original:
            with np.errstate(over="ignore"):
                inputs = examples.astype(np.float32)
            outputs = network.graph.original(inputs)
            if not np.isfinite(outputs).all():
                raise Undecided("the network's output on an example is not finite; scale the data")
        else:
            inputs = np.array([list(map(exact, self.data.decimals(k))) for k in numbers])[:, self.columns]
            try:
                outputs = np.array([evaluate_exactly(network.graph, row) for row in inputs])
            except Irrational:
                raise Undecided('the network has no exact outputs; use arithmetic = "float32"') from None
        if len(self.outputs) > 1:
            return outputs[:, self.scores].argmax(axis=1), np.hstack([inputs, outputs])
        condition = network.conditions[self.outputs[0]]
        truths = [holds(condition, (), list(map(Fraction, row))) for row in outputs.tolist()]
        return np.array(truths, int), np.hstack([inputs, outputs])

    def _run_finite(self, network: Network, examples: Any) -> tuple[Any, Any]:
        kind = np.int64 if network.fits_machine_integers() else object
        state: Any = [np.full(len(examples), values[0], kind) for values in network.values]
        for name, column in zip(self.inputs, examples.T):
            values = np.array(network.values[network.index[name]], kind)
            state[network.index[name]] = values[np.searchsorted(values.astype(float), column)]
        for _ in range(self.depth):
            state = [np.broadcast_to(np.asarray(own, kind), len(examples)) for own in network.update(state)]
        outputs = np.stack([state[network.index[name]] for name in self.outputs], axis=1)
        if len(self.outputs) == 1:
            given = (outputs[:, 0] == network.values[network.index[self.outputs[0]]][1]).astype(int)
        else:
            alone = (outputs == outputs.max(axis=1, keepdims=True)).sum(axis=1) == 1
            given = np.where(alone, outputs.argmax(axis=1), _NO_CLASS)
        return given, np.stack(state, axis=1)

"""A query with placeholders for its tensors: grounded and compiled once, then evaluated on whole batches."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from nesyformal.circuit import FALSE, TRUE
from nesyformal.compilation.compiler import compile_circuit
from nesyformal.errors import InputError
from nesyformal.learning.circuit_layer import CircuitLayer
from nesyformal.learning.weights import ChoiceTable, NetworkRun
from nesyformal.probabilistic.bindings import Bindings
from nesyformal.probabilistic.grounding import GroundAnswer, Grounding, bind, ground, parse_query
from nesyformal.probabilistic.modes import is_output
from nesyformal.probabilistic.program import Program
from nesyformal.probabilistic.terms import Value, variable_names


class _Compiled:
    def __init__(self, grounding: Grounding, table: ChoiceTable, outputs: Sequence[str]):
        possible = [answer for answer in grounding.answers if answer.literal != FALSE]
        grounding = replace(grounding, answers=possible)
        self.answers = possible
        self.places = {tuple(answer.values[name] for name in outputs): k for k, answer in enumerate(possible)}
        self._conditioned = grounding.evidence != TRUE
        self._columns = table.columns(choice.weights for choice in grounding.choices)
        self._layer = CircuitLayer(
            compile_circuit(grounding.circuit, grounding.roots or [FALSE], grounding.variables)
        )

    def __call__(self, logits: Tensor) -> Tensor:
        """(batch, answers) log probabilities."""
        results: Tensor = self._layer(logits[:, self._columns])
        if not self._conditioned:
            return results[:, : len(self.answers)]
        if results[:, -1].isneginf().any():
            raise InputError("the evidence is inconsistent: it has probability 0", "remove some of it")
        return results[:, :-1] - results[:, -1:]


class QueryShape:
    """Symbols that the program only writes, such as a sum, are left free, so one circuit has all their values.

    Each combination of the other symbols gets a circuit of its own when it first occurs.
    """

    def __init__(self, program: Program, text: str, evidence: Mapping[str, bool], bindings: Bindings):
        self._program = program
        self._text = text
        query = parse_query(text)
        observed = [(parse_query(atom), bool(holds)) for atom, holds in evidence.items()]
        in_evidence = {name for atom, _ in observed for name in variable_names(atom)}
        bindings.require_variables({*variable_names(query), *in_evidence})
        if unbound := in_evidence - {*bindings.placeholders, *bindings.symbols}:
            raise InputError(f"the evidence has the unbound variable {min(unbound)}", "give it a value")
        self._query = bind(query, bindings.placeholders)
        self._evidence = [(bind(atom, bindings.placeholders), holds) for atom, holds in observed]
        self.free = [
            name for name in dict.fromkeys(variable_names(self._query)) if name not in bindings.symbols
        ]
        self._table = ChoiceTable(program.width)
        self._circuits: dict[tuple[Value, ...], _Compiled] = {}
        self._fixed = list(bindings.symbols)
        self._outputs: list[str] = []
        if not self.free:
            self._free_outputs(bindings, in_evidence)

    def _free_outputs(self, bindings: Bindings, in_evidence: set[str]) -> None:
        symbols = self._fixed
        self._outputs = [
            n for n in symbols if n not in in_evidence and is_output(self._program, self._query, n)
        ]
        self._fixed = [name for name in symbols if name not in self._outputs]
        try:
            if all(answer.is_ground for answer in self._compiled(bindings.rows(self._fixed)[0]).answers):
                return
        except InputError:
            if not self._outputs:
                raise
        # The free query reached a clause that the bound one may never meet.
        self._fixed, self._outputs, self._circuits = symbols, [], {}
        self._table = ChoiceTable(self._program.width)

    def _compiled(self, symbols: tuple[Value, ...]) -> _Compiled:
        if symbols not in self._circuits:
            values = dict(zip(self._fixed, symbols))
            evidence: list[tuple[Any, bool]] = [(bind(atom, values), holds) for atom, holds in self._evidence]
            grounding = ground(self._program, bind(self._query, values), evidence)
            self._circuits[symbols] = _Compiled(grounding, self._table, self._outputs)
        return self._circuits[symbols]

    def _evaluate(
        self, bindings: Bindings, run: NetworkRun, learned: Tensor
    ) -> tuple[list[tuple[_Compiled, list[int], Tensor]], torch.dtype]:
        groups: dict[_Compiled, list[int]] = defaultdict(list)
        for row, symbols in enumerate(bindings.rows(self._fixed)):
            groups[self._compiled(symbols)].append(row)
        if not bindings.symbols and not any(circuit.answers for circuit in groups):
            bindings.suspect_labels()
        logits, dtype = self._table.logits(run, learned, bindings.batch)
        whole = len(groups) == 1
        return [
            (circuit, rows, circuit(logits if whole else logits[rows])) for circuit, rows in groups.items()
        ], dtype

    def log_probability(
        self, bindings: Bindings, run: NetworkRun, learned: Tensor
    ) -> tuple[Tensor, list[int]]:
        """Of the ground query of each example; and the examples whose query no weights could make true."""
        if self.free:
            raise InputError(
                f"{self.free[0]} in {self._text} has no value", "bind it, or use `distribution` or `query`"
            )
        groups, dtype = self._evaluate(bindings, run, learned)
        wanted = bindings.rows(self._outputs)
        parts, order, impossible = [], [], []
        for circuit, rows, results in groups:
            missing = len(circuit.answers)
            places = [circuit.places.get(wanted[row], missing) for row in rows]
            if missing in places:
                impossible += [row for row, place in zip(rows, places) if place == missing]
                results = torch.nn.functional.pad(results, (0, 1), value=-torch.inf)
            parts.append(results.gather(1, torch.tensor(places, device=results.device)[:, None])[:, 0])
            order += rows
        joined = parts[0] if len(parts) == 1 else torch.cat(parts)[torch.tensor(order).argsort()]
        return joined.to(dtype), impossible

    def distribution(
        self, bindings: Bindings, run: NetworkRun, learned: Tensor
    ) -> tuple[list[GroundAnswer], Tensor]:
        """Every value of the free variables that some example can have, and (batch, those) log probabilities."""
        if not self.free:
            single = self.log_probability(bindings, run, learned)[0]
            return [GroundAnswer(self._text, {}, TRUE, True)], single[:, None]
        groups, dtype = self._evaluate(bindings, run, learned)
        if len(groups) == 1:
            return groups[0][0].answers, groups[0][2].to(dtype)
        if "_" in self.free:
            raise InputError(f"the answers to {self._text} differ in an unnamed variable", "give it a name")
        answers = {
            tuple(answer.values.values()): answer for circuit, _, _ in groups for answer in circuit.answers
        }
        places = {values: place for place, values in enumerate(answers)}
        table = groups[0][2].new_full((bindings.batch, len(answers)), -torch.inf)
        for circuit, rows, results in groups:
            columns = torch.tensor(
                [places[tuple(a.values.values())] for a in circuit.answers], dtype=torch.long
            )
            table[torch.tensor(rows)[:, None], columns] = results
        return list(answers.values()), table.to(dtype)

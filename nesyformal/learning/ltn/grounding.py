"""One evaluation of a plan on data: each term once, and each predicate's model once for all its atoms."""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from math import prod
from typing import Any, NamedTuple

import torch
from torch import Tensor

from nesyformal.errors import InputError, suggest
from nesyformal.learning.ltn.operators import Degree, Operators, Truth, graded
from nesyformal.learning.ltn.plan import Aggregate, Call, Individuals, Join, Lookup, Plan, Step

Data = Mapping[str, Tensor | tuple[Tensor, ...]]

_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_COMPARISONS = {"=": torch.eq, "!=": torch.ne, "<": torch.lt, "<=": torch.le, ">": torch.gt, ">=": torch.ge}
_tracing: Callable[[], bool] = torch.jit.is_tracing  # type: ignore[attr-defined]
BUILT_IN = _ARITHMETIC.keys() | _COMPARISONS.keys()


class Symbol(NamedTuple):
    """A tensor or a callable. Predicates that share a model each have a `column` of its output."""

    meaning: Any
    column: int = 0
    columns: int = 1
    mixes_rows: bool = False  # as batch norm does, so that its calls cannot be merged


class _Value(NamedTuple):
    """A term for every combination of its variables, in rows. `sizes` is by axis, ascending."""

    rows: Tensor
    sizes: dict[int, int]


class Grounding:
    def __init__(self, plan: Plan, symbols: Mapping[str, Symbol], data: Data, operators: Operators):
        self._symbols = symbols
        self._operators = operators
        self._terms: dict[Call | Individuals, _Value] = {}
        self._data = {sort: _individuals(sort, data) for sort in plan.sorts}
        self._tables = self._atoms(plan)

    def size(self, sort: str) -> int:
        return int(self._data[sort][0].shape[0])

    def truth(self, step: Step) -> Truth:
        if isinstance(step, Lookup):
            table = self._tables[step.table]
            if step.axes != tuple(reversed(range(len(step.axes)))):
                order = sorted(range(len(step.axes)), key=step.axes.__getitem__, reverse=True)
                sizes = dict(zip(step.axes, table.shape))
                table = table.permute(order) if order != sorted(order) else table
                table = table.view([sizes.get(axis, 1) for axis in reversed(range(max(step.axes) + 1))])
            return table if table.dtype == torch.bool else Degree(table)
        if isinstance(step, Join):
            return self._operators.connect(step.kind, [self.truth(operand) for operand in step.operands])
        return self._aggregate(step)

    def _aggregate(self, step: Aggregate) -> Degree:
        """A crisp premise of `forall`, or first conjunct of `exists`, selects the individuals."""
        body, guard = step.body, None
        if isinstance(body, Join) and body.kind == ("implies" if step.kind == "forall" else "and"):
            operands = [self.truth(operand) for operand in body.operands]
            guarded = isinstance(operands[0], Tensor)
            guard, rest = (operands[0], operands[1:]) if guarded else (None, operands)
            degree = graded(self._operators.connect(body.kind, rest) if len(rest) > 1 else rest[0])
        else:
            degree = graded(self.truth(body))
        shape = (1,) * (step.depth - degree.tensor.dim()) + degree.tensor.shape
        whole = (*map(self.size, step.sorts), *shape[len(step.sorts) :])
        if degree.tensor.shape != whole:
            degree = degree._replace(tensor=degree.tensor.expand(whole))
        assert not isinstance(guard, Degree)
        return self._operators.quantify(step.kind, degree, len(step.sorts), guard)

    def _atoms(self, plan: Plan) -> dict[int, Tensor]:
        tables: dict[int, Tensor] = {}
        batches: dict[object, dict[object, list[Call]]] = defaultdict(lambda: defaultdict(list))
        for call, number in plan.tables.items():
            if call.symbol in _COMPARISONS:
                tables[number] = self._comparison(call)
            elif not call.arguments:
                tables[number] = _checked(call.symbol, self._constant(call.symbol)).reshape(())
            else:
                forms = tuple(
                    (term.rows.shape[1:], term.rows.dtype) for term in map(self._term, call.arguments)
                )
                symbol = self._symbols[call.symbol]
                alone = symbol.mixes_rows and call.arguments
                batches[id(symbol.meaning), symbol.columns, forms, alone][call.arguments].append(call)
        for batch in batches.values():
            for call, table in self._predicate(list(batch.values())):
                tables[plan.tables[call]] = table
        return tables

    def _predicate(self, groups: list[list[Call]]) -> Iterator[tuple[Call, Tensor]]:
        """The calls share a model. Those of a group have the same arguments, and read different columns."""
        name = groups[0][0].symbol
        model, _, width, _ = self._symbols[name]
        arguments, shapes = zip(*(self._aligned(group[0]) for group in groups))
        counts = [prod(sizes.values()) for sizes in shapes]
        output = _checked(name, model(*(map(torch.cat, zip(*arguments)) if groups[1:] else arguments[0])))
        if not _tracing() and output.numel() != sum(counts) * width:
            cause = f"the predicate {name!r} gave the shape {tuple(output.shape)} for {sum(counts)} rows"
            raise InputError(cause, f"return {width} value{'s' * (width > 1)} for each row")
        output = output.reshape(sum(counts), width) if width > 1 else output.flatten()
        parts = output.split_with_sizes(counts) if groups[1:] else [output]
        for group, sizes, part in zip(groups, shapes, parts):
            for call in group:
                table = part.select(1, self._symbols[call.symbol].column) if width > 1 else part
                yield call, table if len(sizes) == 1 else table.view([*sizes.values()])

    def _comparison(self, call: Call) -> Tensor:
        """It holds in every feature, except that `!=` needs only one."""
        (left, right), sizes = self._aligned(call, pad=True)
        holds = _COMPARISONS[call.symbol](left, right).unsqueeze(1).flatten(1)
        return (holds.any(1) if call.symbol == "!=" else holds.all(1)).view([*sizes.values()])

    def _term(self, term: Call | Individuals) -> _Value:
        value = self._terms.get(term)
        if value is None:
            if isinstance(term, Individuals):
                value = _Value(self._data[term.sort][term.part], {term.axis: self.size(term.sort)})
            elif not term.arguments:
                value = _Value(self._constant(term.symbol).unsqueeze(0), {})
            else:
                arguments, sizes = self._aligned(term, pad=term.symbol in _ARITHMETIC)
                function = _ARITHMETIC.get(term.symbol) or self._symbols[term.symbol].meaning
                value = _Value(function(*arguments), sizes)
                if not _tracing() and value.rows.shape[:1] != (prod(sizes.values()),):
                    raise InputError(f"the function {term.symbol!r} changed the number of rows", "keep them")
            self._terms[term] = value
        return value

    def _constant(self, name: str) -> Tensor:
        if name not in self._symbols:  # a numeral
            device = next((parts[0].device for parts in self._data.values()), None)
            return torch.tensor(int(name) if "." not in name else float(name), device=device)
        meaning = self._symbols[name].meaning
        return meaning() if callable(meaning) else meaning  # type: ignore[no-any-return]

    def _aligned(self, call: Call, pad: bool = False) -> tuple[list[Tensor], dict[int, int]]:
        """The arguments, with a row for each combination of their variables. `pad` lines features up."""
        values = [self._term(argument) for argument in call.arguments]
        sizes = dict(sorted(item for value in values for item in value.sizes.items()))
        arguments = []
        for rows, own in values:
            if len(own) < len(sizes):
                features = [*map(int, rows.shape[1:])]
                spread = rows.reshape([own.get(axis, 1) for axis in sizes] + features)
                rows = spread.expand([*sizes.values(), *features]).reshape([prod(sizes.values()), *features])
            while pad and rows.dim() < max(value.rows.dim() for value in values):
                rows = rows.unsqueeze(1)
            arguments.append(rows)
        return arguments, sizes


def _individuals(sort: str, data: Data) -> tuple[Tensor, ...]:
    if sort not in data:
        raise InputError(
            f"there is no data for {sort!r}", suggest(sort, data, f"pass {sort}=a tensor of rows")
        )
    given = data[sort]
    parts = given if isinstance(given, tuple) else (given,)
    if not parts or not all(
        isinstance(p, Tensor) and p.dim() and p.shape[0] == parts[0].shape[0] for p in parts
    ):
        raise InputError(
            f"the data for {sort!r} is not rows", "give a tensor, or a tuple of equally long ones"
        )
    return parts


def _checked(name: str, truths: Tensor) -> Tensor:
    if truths.dtype != torch.bool and not _tracing() and truths.numel():
        least, most = (end.item() for end in truths.detach().aminmax())
        if not 0 <= least <= most <= 1:
            cause = f"the predicate {name!r} gave values from {least:.3g} to {most:.3g}"
            raise InputError(cause, "keep them within [0, 1], for example with a sigmoid")
    return truths

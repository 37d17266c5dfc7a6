"""One evaluation of a plan on data: each term once, and each predicate's model once for all its atoms."""

from collections.abc import Mapping
from math import prod
from typing import Any, NamedTuple

import torch
from torch import Tensor

from nesyformal.errors import InputError, suggest
from nesyformal.learning.ltn.operators import Degree, Operators, Truth, graded
from nesyformal.learning.ltn.plan import Aggregate, Call, Individuals, Join, Lookup, Plan, Step
from nesyformal.logic.first_order_tree import ARITHMETIC

Data = Mapping[str, Tensor | tuple[Tensor, ...]]

_COMPARISONS = {"=": torch.eq, "!=": torch.ne, "<": torch.lt, "<=": torch.le, ">": torch.gt, ">=": torch.ge}
BUILT_IN = ARITHMETIC.keys() | _COMPARISONS.keys()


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


# A predicate, its aligned arguments and their sizes, and the tables that read a column of its output.
_Rows = tuple[str, list[Tensor], dict[int, int], list[tuple[int, int]]]


class Grounding:
    def __init__(self, plan: Plan, symbols: Mapping[str, Symbol], data: Data, operators: Operators):
        self._symbols = symbols
        self._operators = operators
        self._terms: dict[Call | Individuals, _Value] = {}
        self._data = {sort: _individuals(sort, data) for sort in plan.sorts}
        self._sizes = {sort: int(parts[0].shape[0]) for sort, parts in self._data.items()}
        self._checking = not torch.jit.is_tracing()  # type: ignore[attr-defined, no-untyped-call]
        self._tables = self._atoms(plan)

    def truth(self, step: Step) -> Truth:
        if isinstance(step, Lookup):
            table = self._tables[step.table]
            if not step.in_place:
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
        shape = degree.tensor.shape
        outer = (*(1,) * (step.depth - len(shape)), *shape)[len(step.sorts) :]
        whole = (*map(self._sizes.__getitem__, step.sorts), *outer)
        if shape != whole:
            degree = degree._replace(tensor=degree.tensor.expand(whole))
        assert not isinstance(guard, Degree)
        return self._operators.quantify(step.kind, degree, len(step.sorts), guard)

    def _atoms(self, plan: Plan) -> dict[int, Tensor]:
        tables: dict[int, Tensor] = {}
        batches: dict[object, dict[object, _Rows]] = {}
        for call, number in plan.tables.items():
            if call.symbol in _COMPARISONS:
                tables[number] = self._comparison(call)
            elif not call.arguments:
                tables[number] = self._checked(call.symbol, self._constant(call.symbol)).reshape(())
            else:
                model, column, width, mixes_rows = self._symbols[call.symbol]
                arguments, sizes = self._aligned(call)
                forms = tuple([(rows.shape[1:], rows.dtype) for rows in arguments])
                batch = batches.setdefault((id(model), width, forms, mixes_rows and call.arguments), {})
                batch.setdefault(call.arguments, (call.symbol, arguments, sizes, []))[3].append(
                    (number, column)
                )
        for batch in batches.values():
            self._predicate(list(batch.values()), tables)
        return tables

    def _predicate(self, batch: list[_Rows], tables: dict[int, Tensor]) -> None:
        """Fills in the tables of atoms that share a model."""
        names, arguments, shapes, readers = zip(*batch)
        model, _, width, _ = self._symbols[names[0]]
        counts = [prod(sizes.values()) for sizes in shapes]
        output = model(*(map(torch.cat, zip(*arguments)) if batch[1:] else arguments[0]))
        output = self._checked(names[0], output)
        if self._checking and output.numel() != sum(counts) * width:
            cause = f"the predicate {names[0]!r} gave the shape {tuple(output.shape)} for {sum(counts)} rows"
            raise InputError(cause, f"return {width} value{'s' * (width > 1)} for each row")
        output = output.reshape(sum(counts), width) if width > 1 else output.flatten()
        parts = output.split_with_sizes(counts) if batch[1:] else [output]
        for part, sizes, wanted in zip(parts, shapes, readers):
            for number, column in wanted:
                table = part.select(1, column) if width > 1 else part
                tables[number] = table if len(sizes) == 1 else table.view([*sizes.values()])

    def _checked(self, name: str, truths: Tensor) -> Tensor:
        if not isinstance(truths, Tensor):
            raise InputError(f"the predicate {name!r} gave a {type(truths).__name__}", "return a tensor")
        if self._checking and truths.dtype != torch.bool and truths.numel():
            least, most = map(Tensor.item, truths.detach().aminmax())
            if not 0 <= least <= most <= 1:
                cause = f"the predicate {name!r} gave values from {least:.3g} to {most:.3g}"
                raise InputError(cause, "keep them within [0, 1], for example with a sigmoid")
        # In 16 bits, as under autocast, the stabilising margin would round away.
        return truths if truths.dtype in (torch.float32, torch.float64, torch.bool) else truths.float()

    def _comparison(self, call: Call) -> Tensor:
        """It holds in every feature, except that `!=` needs only one."""
        (left, right), sizes = self._aligned(call, pad=True)
        holds = _COMPARISONS[call.symbol](left, right).unsqueeze(1).flatten(1)
        return (holds.any(1) if call.symbol == "!=" else holds.all(1)).view([*sizes.values()])

    def _term(self, term: Call | Individuals) -> _Value:
        value = self._terms.get(term)
        if value is None:
            if isinstance(term, Individuals):
                value = _Value(self._data[term.sort][term.part], {term.axis: self._sizes[term.sort]})
            elif not term.arguments:
                value = _Value(self._constant(term.symbol).unsqueeze(0), {})
            else:
                arguments, sizes = self._aligned(term, pad=term.symbol in ARITHMETIC)
                function = ARITHMETIC.get(term.symbol) or self._symbols[term.symbol].meaning
                value = _Value(function(*arguments), sizes)
                if self._checking and value.rows.shape[:1] != (prod(sizes.values()),):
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
        if len(values) == 1:
            return [values[0].rows], values[0].sizes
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
    if isinstance(given, Tensor) and given.dim():
        return (given,)
    parts = given if isinstance(given, tuple) else ()
    if not parts or not all(
        isinstance(p, Tensor) and p.dim() and p.shape[0] == parts[0].shape[0] for p in parts
    ):
        raise InputError(
            f"the data for {sort!r} is not rows", "give a tensor, or a tuple of equally long ones"
        )
    return parts

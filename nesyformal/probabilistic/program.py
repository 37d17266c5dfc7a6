"""A program in DeepProbLog's syntax, rewritten into plain ProbLog whose weights are placeholders."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

from problog.logic import And, AnnotatedDisjunction, Clause, Constant, Or, Term, Var

from nesyformal.errors import InputError, suggest
from nesyformal.probabilistic.database import Database, parse, problog_errors
from nesyformal.probabilistic.engine import Engine
from nesyformal.probabilistic.terms import (
    ROUNDING,
    Value,
    list_items,
    tensor_term,
    to_probability,
    to_value,
    variable_names,
)

_TRUE = Term("true")
_DECLARATIONS = {"use_module/1", "use_module/2", "consult/1", "unknown/1", "nocache/2"}


@dataclass(frozen=True)
class LearnedGroup:
    """The `t(...)` heads of one clause. They divide `share` among themselves and, if `spare`, "none of them"."""

    names: tuple[str, ...]
    initial: tuple[Fraction, ...]
    share: Fraction
    spare: Fraction


class Program:
    """`generative` gives the number of prototypes of each network that has them; its input may be unbound.

    A `sealed` program loads no file of the user's and runs no goal while it is read, as that has no deadline.
    """

    def __init__(
        self,
        text: str,
        file: str | None = None,
        generative: Mapping[str, int] | None = None,
        sealed: bool = False,
    ):
        self.text = text
        self.file = file
        self.sealed = sealed
        self.generative = generative or {}
        # The values that a network chooses among; () for a neural fact, None where its output is a tensor.
        self.domains: dict[str, tuple[Value, ...] | None] = {}
        self.learned: list[LearnedGroup] = []
        engine = Engine()
        self.database = Database(engine.get_builtins(), may_consult=not sealed)
        with problog_errors(file):
            source = parse(text, Path(file).parent if file else None)
            self.database.source_root = source.source_root
            self.database.line_info[0] = source.line_info[0]
            statements = [new for statement in source for new in self._rewrite_at_line(statement, source)]
            self.clauses = [_split(statement) for statement in source]
            if self.domains:
                # DeepProbLog programs take this library for granted.
                statements += parse(":- use_module(library(lists)).")
            self.database.add_all(statements)
            engine.prepare(self.database)

    def width(self, network: str) -> int:
        """How many probabilities a network gives."""
        return len(self.domains[network] or ()) or 1

    def require_networks(self, names: Collection[str]) -> None:
        for name in self.domains:
            if name not in names:
                remedy = suggest(name, names, "give a network of that name")
                raise InputError(
                    f"the program uses the network {name!r}, which was not given", remedy, self.file
                )

    def _rewrite_at_line(self, statement: Any, source: Any) -> list[Any]:
        heads, body = _split(statement)
        try:
            if self.sealed and any(head.functor == "_directive" for head in heads):
                _require_declarations(body)
            if any(is_marked(head, "nn") for head in heads):
                return list(self._neural(heads, body))
            if any(head.probability is not None for head in heads):
                self._read_weights(heads)
        except InputError as error:
            place = source.lineno(heads[0].location) or source.lineno(body.location)
            error.line = place[1] if place else None
            raise
        return [statement]

    def _read_weights(self, heads: list[Any]) -> None:
        learned = [head for head in heads if is_marked(head, "t")]
        fixed = [
            head.probability for head in heads if head.probability is not None and not is_marked(head, "t")
        ]
        share = Fraction(1) - sum(to_probability(weight) for weight in fixed if not variable_names(weight))
        if learned and any(map(variable_names, fixed)):
            raise InputError("a clause mixes t(...) with a computed probability", "give it a number instead")
        if any(head.probability.arity != 1 for head in learned):
            raise InputError("t takes one argument", "write t(0.5), or t(_)")
        starts = [head.probability.args[0] for head in learned]
        given = [None if isinstance(start, Var) else to_probability(start) for start in starts]
        left = share - sum(filter(None, given))
        if left < -ROUNDING:
            raise InputError(
                "the probabilities of an annotated disjunction add up to more than 1", "lower them"
            )
        if not learned:
            return
        even = max(left, Fraction(0)) / (given.count(None) + (len(learned) == 1) or 1)
        initial = tuple(even if start is None else start for start in given)
        first = sum(len(group.names) for group in self.learned)
        names = tuple(str(head.with_probability()) for head in learned)
        self.learned.append(LearnedGroup(names, initial, share, max(share - sum(initial), Fraction(0))))
        for index, head in enumerate(learned, first):
            head.probability = Term("$learned", Constant(index))

    def _neural(self, heads: list[Any], body: Any) -> Iterator[Any]:
        arguments: Any = heads[0].probability.args if len(heads) == 1 else ()
        if (
            not 2 <= len(arguments) <= 4
            or isinstance(arguments[0], Var)
            or list_items(arguments[1]) is None
            or (len(arguments) > 2 and not isinstance(arguments[2], Var))
        ):
            raise InputError("this is no neural predicate", "write nn(net, [X], Y, [0,1,2]) :: head(X, Y).")
        head, name, inputs = heads[0].with_probability(), str(to_value(arguments[0])), arguments[1]
        if len(arguments) == 2:
            self._declare(name, ())
            yield Clause(head.with_probability(Term("$neural", Term(name), inputs, Constant(0))), body)
            return
        if len(arguments) == 3:
            self._declare(name, None)
            yield Clause(head, And(body, Term("=", arguments[2], tensor_term("output", Term(name), inputs))))
            return
        output, domain = arguments[2], list_items(arguments[3])
        if not domain or variable_names(arguments[3]) or len(set(map(to_value, domain))) < len(domain):
            raise InputError(
                f"{arguments[3]} is no domain", "give a list of distinct values, such as [0,1,2]"
            )
        self._declare(name, tuple(map(to_value, domain)))
        chosen = head
        if name in self.generative:
            chosen = Term(f"${name}_{head.functor}_{head.location}", *head.args, location=head.location)
            yield from _relational(head, chosen, name, inputs, output, domain)
        weights = (Term("$neural", Term(name), inputs, Constant(index)) for index in range(len(domain)))
        choices = [
            chosen.apply_term({output: value}).with_probability(p) for value, p in zip(domain, weights)
        ]
        yield AnnotatedDisjunction(choices, body)

    def _declare(self, name: str, domain: tuple[Value, ...] | None) -> None:
        known = self.domains.setdefault(name, domain)
        if (known is None) != (domain is None) or len(known or ()) != len(domain or ()):
            raise InputError(f"the network {name!r} is used with outputs of two sizes", "use two networks")
        if name in self.generative and len(domain or ()) != self.generative[name]:
            cause = f"the network {name!r} has {self.generative[name]} prototypes"
            raise InputError(cause, "give it a domain with one value for each")


def _require_declarations(body: Any) -> None:
    for goal in body.to_list() if isinstance(body, And) else [body]:
        if goal.signature not in _DECLARATIONS:
            cause = f"the program runs {goal} as a directive"
            raise InputError(cause, "remove it; the program of a theory may only load libraries")


def _relational(
    head: Any, chosen: Any, name: str, inputs: Any, output: Any, domain: list[Any]
) -> Iterator[Any]:
    """Clause (5) of Declarative DeepProbLog: encode an instance that is given, and decode one that is not."""
    instances = list_items(inputs) or []
    if len(instances) != 1:
        raise InputError(
            f"the prototypes {name!r} take one input", "write nn(net, [X], Y, [0,1,2]) :: head(X, Y)."
        )
    yield Clause(head, And(Term("nonvar", *instances), chosen))
    for index, value in enumerate(domain):
        decode = Term("=", *instances, tensor_term("decoded", Term(name), Constant(index)))
        yield Clause(head, And.from_list([Term("var", *instances), Term("=", output, value), decode, chosen]))


def _split(statement: Any) -> tuple[list[Any], Any]:
    if isinstance(statement, AnnotatedDisjunction):
        return list(statement.heads), statement.body
    if isinstance(statement, Clause):
        return [statement.head], statement.body
    return statement.to_list() if isinstance(statement, Or) else [statement], _TRUE


def is_marked(head: Any, functor: str) -> bool:
    return type(head.probability) is Term and head.probability.functor == functor

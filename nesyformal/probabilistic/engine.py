"""ProbLog's grounding engine, mended where it gives a wrong answer or refuses a sound program."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from problog.engine import DefaultEngine
from problog.engine_stack import DefineCache
from problog.engine_unify import UnifyError, substitute_all, substitute_head_args, unify_value
from problog.eval_nodes import EvalNot, NegativeCycle, complete


class Engine(DefaultEngine):  # type: ignore[misc]
    def prepare(self, db: Any) -> Any:
        """The base class would copy a `Database` into one without its guards."""
        db.engine, self.unknown = self, db.unknown
        self._process_directives(db)
        db.unknown = self.unknown
        return db

    def eval_clause(self, context: Any, node: Any, **call: Any) -> Any:
        """The base class enters `p(X, 1) :- ...` from `p(Y, Y)` with X unbound, and tables what it then finds."""
        variables = list(_variables(context))
        if len(set(variables)) < len(variables):
            fresh = [min(variables) - 1 - slot for slot in range(node.varcount)]
            bindings: dict[int, Any] = {}
            try:
                for given, wanted in zip(context, substitute_head_args(node.args, fresh)):
                    unify_value(given, wanted, bindings)
            except UnifyError:
                return [complete(call["parent"], call.get("identifier"))]
            arguments = context
            for _ in bindings:  # a value may hold variables that are bound in turn
                arguments = substitute_all(arguments, bindings)
            context = self.create_context(arguments, parent=context)
        return super().eval_clause(context=context, node=node, **call)


def _variables(terms: Iterable[Any]) -> Iterator[int]:
    """Every occurrence. In the engine a variable is a negative number, or None if it has no name."""
    pending = list(terms)
    while pending:
        if isinstance(term := pending.pop(), int):
            yield term
        elif term is not None and not term.is_ground():
            pending += term.args


class _NegationsApart(Engine):
    """Grounds each negated goal by itself, with its own stack and table, and so repeats some work.

    ProbLog's engine merges cycles that are open at once, and so mistakes a positive cycle under a negation,
    reached from another positive cycle, for a cycle through negation.
    """

    def __init__(self, proofs: dict[Any, list[int] | None] | None = None):
        super().__init__()
        self._proofs = {} if proofs is None else proofs  # by negated goal; None while it is being grounded

    def eval_neg(self, **call: Any) -> Any:
        negation = EvalNot(pointer=self.pointer, engine=self, **call)
        database, target, context = call["database"], call["target"], call["context"]
        goal = database, target, call["node"].child, tuple(context)
        if goal not in self._proofs:
            self._proofs[goal] = None
            table, target._cache = target._cache, DefineCache(database.dont_cache)
            engine = _NegationsApart(self._proofs)
            engine.unknown = self.unknown
            results = engine.execute(
                call["node"].child, target=target, database=database, context=self.create_context(context)
            )
            self._proofs[goal], target._cache = [node for _, node in results if node is not None], table
        if (proofs := self._proofs[goal]) is None:
            raise NegativeCycle(location=database.lineno(call["node"].location))
        negation.nodes.update(proofs)
        return negation.complete()[1]


def ground_formula(database: Any, query: Any, evidence: Sequence[tuple[Any, bool]]) -> Any:
    """ProbLog's `LogicFormula` for the query, or else the program's own, with the program's evidence and this."""

    def attempt(engine: Engine) -> Any:
        formula = engine.ground_all(database, queries=None if query is None else [query])
        engine.ground_evidence(database, formula, [(atom, str(holds).lower()) for atom, holds in evidence])
        return formula

    # Each time a new engine, as one that has failed keeps its stack.
    try:
        return attempt(Engine())
    except NegativeCycle:
        with suppress(RecursionError):  # the cycle is real, and passes through `findall`
            return attempt(_NegationsApart())
        raise

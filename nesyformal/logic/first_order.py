"""First-order logic over a finite domain. An interpretation is a set of ground atoms; all else is pinned."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import copy
from functools import lru_cache
from itertools import product
from math import prod
from typing import Any, NamedTuple, Self

from nesyformal.circuit import Circuit
from nesyformal.errors import InputError, located, suggest
from nesyformal.logic.first_order_gates import Grounding
from nesyformal.logic.first_order_structure import NUMERAL, Element, Elements, Structure, Undefined, Value
from nesyformal.logic.first_order_syntax import parse_first_order
from nesyformal.logic.first_order_tree import (
    ARITHMETIC,
    Apply,
    Atom,
    Comparison,
    Connective,
    FirstOrderFormula,
    Quantifier,
    Term,
    Variable,
    free_variables,
    subformulas,
    subterms,
)
from nesyformal.logic.formula import TRUTH
from nesyformal.logic.formula_syntax import is_blank, without_spaces
from nesyformal.logic.knowledge import BooleanKnowledge, Interpretation, Source, cite

Assignment = dict[str, Element]


class FirstOrderSentence(NamedTuple):
    formula: FirstOrderFormula
    text: str
    file: str | None
    line: int | None

    def __str__(self) -> str:
        return cite(self.text, self.file, self.line)


def read_sentences(text: str | Source) -> Iterator[FirstOrderSentence]:
    source = Source(text) if isinstance(text, str) else text
    for line, written in source.lines():
        if not is_blank(written):
            with located(source.file, line):
                formula = parse_first_order(written)
            yield FirstOrderSentence(formula, written.strip(), source.file, line)


class FirstOrder(BooleanKnowledge):
    """Sentences, one on each line, over a `Structure` made of the other arguments."""

    logic = "first-order"

    def __init__(
        self,
        sentences: str | Source,
        domain: Elements | Mapping[str, Elements],
        functions: Mapping[str, Any] | None = None,
        relations: Mapping[str, Iterable[Any]] | None = None,
    ):
        self.structure = Structure(domain, functions, relations)
        self.arities = dict(self.structure.arities)
        self._state(list(read_sentences(sentences)))

    def _state(self, sentences: list[FirstOrderSentence]) -> None:
        self.sentences = sentences
        self._groundings = []
        atoms: dict[str, None] = {}
        for sentence in sentences:
            with located(sentence.file, sentence.line):
                self._check_symbols(sentence.formula)
                grounding = Grounding(self.structure, sentence.formula)
                leaves = dict.fromkeys(grounding.leaves())
                if any(type(leaf) is Undefined for leaf in leaves):
                    _check_guards(grounding, leaves)
            atoms.update((leaf, None) for leaf in leaves if type(leaf) is str)
            self._groundings.append(grounding)
        self.atoms = tuple(atoms)

    def _check_symbols(self, formula: FirstOrderFormula) -> None:
        structure = self.structure
        for leaf in subformulas(formula):
            if isinstance(leaf, Atom):
                self.check_arity(leaf.predicate, len(leaf.arguments))
            for term in subterms(leaf.arguments) if isinstance(leaf, Atom | Comparison) else ():
                if not isinstance(term, Apply) or term.symbol in ARITHMETIC:
                    continue
                if term.symbol in structure.functions:
                    self.check_arity(term.symbol, len(term.arguments))
                elif term.arguments:
                    remedy = suggest(term.symbol, structure.functions, "give its table under `functions`")
                    raise InputError(f"the function {term.symbol} is not pinned", remedy)
                elif term.symbol not in structure.position and not NUMERAL.fullmatch(term.symbol):
                    known = [*structure.functions, *map(str, structure.universe)]
                    remedy = suggest(
                        term.symbol, known, f"write `forall {term.symbol}:`, or add it to `domain`"
                    )
                    raise InputError(f"{term.symbol} is neither a bound variable nor an element", remedy)

    def check_arity(self, symbol: str, count: int) -> None:
        if self.arities.setdefault(symbol, count) != count:
            cause = f"{symbol} has {count} arguments here, and {self.arities[symbol]} elsewhere"
            raise InputError(cause, "give it the same number everywhere")

    def query(self, text: str) -> Self:
        """Another sentence over the same structure."""
        other = copy(self)
        other.arities = dict(self.arities)
        other._state([FirstOrderSentence(parse_first_order(text), text.strip(), None, None)])
        return other

    def atom_named(self, name: str) -> str:
        return without_spaces(name)

    def models(self, circuit: Circuit, atoms: Mapping[str, int]) -> int:
        return circuit.all_of([grounding.literal(circuit, atoms) for grounding in self._groundings])

    def _failures(
        self, interpretation: Interpretation
    ) -> Iterator[tuple[FirstOrderSentence, FirstOrderFormula, Assignment]]:
        """Each false sentence, its body below any `forall`, and the first values at which that fails."""
        evaluation = _Evaluation(self.structure, interpretation)
        for sentence in self.sentences:
            body = sentence.formula
            sorts: dict[str, str | None] = {}
            while isinstance(body, Quantifier) and body.kind == "forall":
                sorts.update(body.bindings)
                body = body.body
            holds, used = evaluation.test(body), free_variables(body)
            names = [name for name in sorts if name in used]
            for values in product(*[self.structure.range_of(sorts[name]) for name in names]):
                if not holds(assignment := dict(zip(names, values))):
                    yield sentence, body, assignment
                    break

    def broken(self, interpretation: Interpretation) -> Iterator[str]:
        for sentence, _, assignment in self._failures(interpretation):
            where = ", ".join(f"{name} = {value}" for name, value in assignment.items())
            yield f"at {where}: {sentence}" if where else str(sentence)

    def culprits(self, interpretation: Interpretation) -> list[str]:
        """The ground atoms of the first broken instance."""
        _, body, assignment = next(self._failures(interpretation))
        read = _Recorder(interpretation)
        _Evaluation(self.structure, read).test(body)(assignment)
        return list(read)

    def to_table(self) -> dict[str, Any]:
        """A function that Python computes is written out, if a sentence shows how many arguments it has."""
        structure = self.structure
        functions: dict[str, Any] = {}
        for name in filter(self.arities.__contains__, structure.functions):
            rows = product(structure.universe, repeat=self.arities[name])
            values = ((",".join(map(str, row)), structure.functions[name](row)) for row in rows)
            table = {key: value for key, value in values if value is not None}
            functions[name] = table.get("", table)
        return {
            "text": str(self),
            "domain": {name: list(sort) for name, sort in structure.sorts.items()}
            or list(structure.universe),
            "functions": functions,
            "relations": {
                name: sorted(map(list, rows), key=str) for name, rows in structure.relations.items()
            },
        }

    def __str__(self) -> str:
        return "".join(f"{sentence.text}\n" for sentence in self.sentences)


def _check_guards(grounding: Grounding, leaves: Iterable[Any]) -> None:
    """With an input for each undefined atom, the sentence's gates must reach none of them."""
    circuit = Circuit()
    inputs = {leaf: circuit.input(repr(leaf)) for leaf in leaves if type(leaf) is not bool}
    reached = set(circuit.cone([grounding.literal(circuit, inputs)]))
    for leaf, node in inputs.items():
        if type(leaf) is Undefined and node in reached:
            remedy = "extend the domain or the function's table, or add a guard such as `x < 9 -> ...`"
            raise InputError(f"the instance {leaf} is undefined", remedy)


class _Recorder(dict[str, bool]):
    """Holds the atoms that have been looked up."""

    def __init__(self, interpretation: Interpretation):
        self.interpretation = interpretation

    def __missing__(self, atom: str) -> bool:
        return self.setdefault(atom, self.interpretation[atom])


class _Evaluation(NamedTuple):
    """Tarski's definition of truth, as closures over an assignment. It shares nothing with the gates."""

    structure: Structure
    interpretation: Interpretation

    def term(self, term: Term) -> Callable[[Assignment], Value]:
        if isinstance(term, Variable):
            return lambda assignment: assignment[term.name]
        apply, parts = self.structure.apply, [self.term(each) for each in term.arguments]
        if not parts:
            constant = apply(term.symbol, ())
            return lambda _: constant
        return lambda assignment: apply(term.symbol, [part(assignment) for part in parts])

    def test(self, formula: FirstOrderFormula) -> Callable[[Assignment], bool]:
        if isinstance(formula, Quantifier):
            return self._quantified(formula)
        if isinstance(formula, Connective):
            truth, tests = TRUTH[formula.kind], [self.test(each) for each in formula.operands]
            if formula.kind == "implies":
                premise, conclusion = tests
                return lambda assignment: not premise(assignment) or conclusion(assignment)
            return lambda assignment: bool(truth([test(assignment) for test in tests]))
        terms, interpretation = [self.term(each) for each in formula.arguments], self.interpretation
        ground = lru_cache(2**16)(
            self.structure.atom if isinstance(formula, Atom) else self.structure.compare
        )
        symbol = formula.predicate if isinstance(formula, Atom) else formula.operator

        def leaf(assignment: Assignment) -> bool:
            found = ground(symbol, tuple([term(assignment) for term in terms]))
            return bool(interpretation[found]) if type(found) is str else found is True

        return leaf

    def _quantified(self, quantifier: Quantifier) -> Callable[[Assignment], bool]:
        """Remembered by the values of its free variables, or nested quantifiers would multiply their ranges."""
        ranges = {name: self.structure.range_of(sort) for name, sort in quantifier.bindings}
        body, free = self.test(quantifier.body), free_variables(quantifier)
        names = [name for name in free_variables(quantifier.body) if name in ranges]
        least, most = quantifier.accepted(prod(map(len, ranges.values())))
        weight = prod(len(values) for name, values in ranges.items() if name not in names)
        known: dict[tuple[Element, ...], bool] = {}

        def holds(assignment: Assignment) -> bool:
            key = tuple([assignment[name] for name in free])
            if key not in known:
                inner, count = dict(assignment), 0
                for values in product(*[ranges[name] for name in names]):
                    inner.update(zip(names, values))
                    count += body(inner)
                known[key] = least <= count * weight <= most
            return known[key]

        return holds

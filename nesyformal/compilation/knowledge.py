"""Compiled knowledge bases, in the user's names."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from numbers import Integral
from typing import Any, NamedTuple

from nesyformal.circuit import FALSE, TRUE, Circuit
from nesyformal.compilation import exact
from nesyformal.compilation.compiler import Options, compile_circuit
from nesyformal.compilation.flat import FlatCircuit
from nesyformal.compilation.sdd_files import read_sdd, read_vtree
from nesyformal.errors import InputError, suggest
from nesyformal.formats.dimacs import read_dimacs
from nesyformal.formats.files import FilePath, read_source
from nesyformal.logic.formula import Formula
from nesyformal.logic.knowledge import BooleanKnowledge
from nesyformal.logic.propositional import Propositional

_FILE = re.compile(r"\S+\.(cnf|dimacs|sdd|txt|lp)")

Weights = Mapping[str, exact.Weight] | Sequence[exact.Weight]


class Cardinality(NamedTuple):
    """Bounds on how many of some atoms, given by name or by column, are true."""

    atoms: Sequence[str | int]
    at_least: int = 0
    at_most: int | None = None


@dataclass(frozen=True)
class Compiled:
    """Weights are given by atom or in the order of `atoms`: a probability, or a pair for true and false."""

    circuit: FlatCircuit
    atoms: tuple[str, ...]

    def count(self) -> int:
        return exact.model_count(self.circuit)

    def weighted_count(self, weights: Weights) -> Fraction:
        return exact.weighted_counts(self.circuit, self._ordered(weights))[0]

    def marginals(self, weights: Weights) -> dict[str, Fraction]:
        return dict(zip(self.atoms, exact.marginals(self.circuit, self._ordered(weights))))

    def most_probable(self, weights: Weights) -> tuple[dict[str, bool], Fraction]:
        model, weight = exact.most_probable(self.circuit, self._ordered(weights))
        return dict(zip(self.atoms, model)), weight

    def _ordered(self, weights: Weights) -> Sequence[exact.Weight]:
        if not isinstance(weights, Mapping):
            return weights
        columns(self.atoms, weights)
        if missing := [atom for atom in self.atoms if atom not in weights]:
            raise InputError(f"the atom {missing[0]!r} has no weight", "give one for each atom")
        return [weights[atom] for atom in self.atoms]


def compile_knowledge(
    knowledge: BooleanKnowledge | Formula | str | Sequence[str],
    atoms: Sequence[str] | None = None,
    *,
    cardinalities: Iterable[Cardinality] = (),
    **options: Any,
) -> Compiled:
    """Text is read as propositional formulas. `options` are those of `Options`."""
    if isinstance(knowledge, os.PathLike) or (isinstance(knowledge, str) and _FILE.fullmatch(knowledge)):
        raise InputError(f"{knowledge} is a path, not a formula", "use `from_dimacs` or `compile_dimacs`")
    if isinstance(knowledge, list | tuple):
        knowledge = "\n".join(map(str, knowledge))
    if isinstance(knowledge, str | Formula):
        knowledge = Propositional(knowledge if isinstance(knowledge, str) else [knowledge])
    if not isinstance(knowledge, BooleanKnowledge):
        raise InputError(f"a {type(knowledge).__name__} cannot be compiled", "give formulas or a Program")
    if isinstance(atoms, set | frozenset):
        raise InputError("`atoms` is a set, so the order of the columns would vary", "give a list")
    names = tuple(knowledge.atoms if atoms is None else as_list(atoms, "`atoms`"))
    spelled = [knowledge.atom_named(name) for name in names]
    if repeated := [name for name, times in Counter(spelled).items() if times > 1]:
        raise InputError(f"the atom {repeated[0]!r} is listed twice", "give each atom one column")
    knowledge = knowledge.with_neurons(spelled, ())
    circuit = Circuit()
    inputs = {name: circuit.input(name) for name in spelled}
    if missing := [atom for atom in knowledge.atoms if atom not in inputs]:
        cause = f"the knowledge base's atom {missing[0]!r} is not among `atoms`"
        raise InputError(cause, suggest(missing[0], set(spelled) - set(knowledge.atoms), "add it"))
    return _compile(circuit, knowledge.models(circuit, inputs), names, cardinalities, options)


def compile_dimacs(path: FilePath, *, cardinalities: Iterable[Cardinality] = (), **options: Any) -> Compiled:
    """Variable k is the atom `xk`."""
    cnf = read_dimacs(read_source(path))
    circuit, names = Circuit(), _numbered(cnf.variables)
    inputs = [0, *map(circuit.input, names)]
    clauses = (
        circuit.any_of([inputs[k] if k > 0 else -inputs[-k] for k in clause]) for clause in cnf.clauses
    )
    return _compile(circuit, circuit.all_of(clauses), names, cardinalities, options)


def load_sdd(
    sdd_path: FilePath, vtree_path: FilePath, *, cardinalities: Iterable[Cardinality] = (), **options: Any
) -> Compiled:
    """The vtree's variable k is the atom `xk`. Only cardinalities make it compile again."""
    flat = read_sdd(sdd_path, vtree_path)
    names, bounds, settings = _numbered(flat.variables), list(cardinalities), Options(**options)
    if not bounds:
        return Compiled(flat, names)
    circuit = Circuit()
    inputs = [circuit.input(name) for name in names]
    conjuncts = [flat.as_gates(circuit, inputs)[flat.roots[0]], *_bounded(circuit, names, bounds)]
    root, vtree = circuit.all_of(conjuncts), read_vtree(vtree_path)
    return Compiled(compile_circuit(circuit, [root], inputs, vtree=vtree, options=settings), names)


def as_list(atoms: Iterable[Any], role: str) -> list[Any]:
    if isinstance(atoms, str) or not isinstance(atoms, Iterable):
        raise InputError(f"{role} is {atoms!r}", 'give a list, such as ["cat", "dog"]')
    return list(atoms)


def columns(atoms: Sequence[str], chosen: Iterable[str | int]) -> list[int]:
    """The positions of some distinct atoms, each given by name or by position."""
    positions: dict[str | int, int] = {atom: column for column, atom in enumerate(atoms)}
    found: dict[int, None] = {}
    for atom in chosen:
        if isinstance(atom, str) and atom not in positions:
            raise InputError(f"unknown atom {atom!r}", suggest(atom, atoms))
        column = positions[atom] if isinstance(atom, str) else int(atom)
        if not 0 <= column < len(atoms):
            raise InputError(f"there is no column {atom}", f"columns run from 0 to {len(atoms) - 1}")
        if column in found:
            raise InputError(f"the atom {atoms[column]!r} is listed twice", "list it once")
        found[column] = None
    return list(found)


def _numbered(variables: int) -> tuple[str, ...]:
    return tuple(f"x{k + 1}" for k in range(variables))


def _compile(
    circuit: Circuit,
    root: int,
    atoms: tuple[str, ...],
    bounds: Iterable[Cardinality],
    options: dict[str, Any],
) -> Compiled:
    root = circuit.all_of([root, *_bounded(circuit, atoms, bounds)])
    inputs = list(circuit.input_names)
    return Compiled(compile_circuit(circuit, [root], inputs, options=Options(**options)), atoms)


def _bounded(circuit: Circuit, atoms: Sequence[str], bounds: Iterable[Cardinality]) -> list[int]:
    inputs = list(circuit.input_names)
    conjuncts: list[int] = []
    for bound in bounds:
        match bound:
            case (chosen, Integral() as least, Integral() | None as most):
                members = sorted(columns(atoms, as_list(chosen, "the first part of a cardinality")))
                conjuncts.append(_between(circuit, [inputs[k] for k in members], least, most))
            case _:
                raise InputError(
                    f"{bound!r} is not a cardinality", "give (atoms, at_least, at_most), with whole numbers"
                )
    return conjuncts


def _between(circuit: Circuit, literals: list[int], least: int, most: int | None) -> int:
    """A counter, which is already a decision diagram. The adder that `at_least` may use would not compile."""
    size = len(literals)
    least, most = max(least, 0), size if most is None else most
    # For each number of true literals before a position: whether the rest bring it within the bounds.
    undecided: dict[int, int] = {}

    def outcome(position: int, count: int) -> int:
        if count > most or count + size - position < least or least > most:
            return FALSE
        return TRUE if count >= least and count + size - position <= most else undecided[count]

    for position in reversed(range(size)):
        rest = size - position
        short = range(max(least - rest, 0), min(least, position + 1))
        crowded = range(max(most - rest + 1, 0), min(most, position) + 1)
        undecided = {
            count: circuit.choose(
                literals[position], outcome(position + 1, count + 1), outcome(position + 1, count)
            )
            for count in sorted({*short, *crowded})
        }
    return outcome(0, 0)

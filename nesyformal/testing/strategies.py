"""Hypothesis strategies for knowledge bases. Each takes `max_atoms`, `max_sentences` and `max_literals`.

They include what encoders tend to forget: facts, atoms without a rule, repeated literals and sentences,
and an atom beside its negation.
"""

from functools import cache, partial
from typing import Any

from nesyformal.testing.families import FAMILIES, Family, Limits, Literal, Sentence, Sketch

try:
    from hypothesis import strategies as st
except ImportError as error:
    raise ImportError('this needs Hypothesis: pip install "nesyformal[testing]"') from error

_WEIGHTS = ("1", "2", "3", "0.5", "0.1", "10", "1000", "inf")


def sketches(family: Family, limits: Limits) -> st.SearchStrategy[Sketch]:
    @cache
    def literals(atoms: tuple[int, ...], least: int) -> st.SearchStrategy[tuple[Literal, ...]]:
        """Often without repeats, since a long body with them seldom fires."""
        signs = [False, True][: 1 + family.negation]
        options = [Literal(negated, atom) for negated in signs for atom in atoms]
        if not options:
            return st.just(())
        lists = partial(st.lists, st.sampled_from(options), min_size=least, max_size=limits.max_literals)
        return st.one_of(lists(unique_by=lambda literal: literal.atom), lists()).map(tuple)

    @st.composite
    def sketch(draw: st.DrawFn) -> Sketch:
        atoms = tuple(range(draw(st.sampled_from(range(1, limits.max_atoms + 1)))))
        if family.acyclic:
            atoms = tuple(draw(st.permutations(atoms)))
        sentences = []
        for _ in range(draw(st.sampled_from(range(1, limits.max_sentences + 1)))):
            if family.logic == "program":
                rank = draw(st.sampled_from(range(len(atoms))))
                body = literals(tuple(sorted(atoms[:rank])) if family.acyclic else atoms, 0)
                sentences.append(Sentence(atoms[rank], draw(body)))
            elif family.logic == "penalty":
                weight, connective = draw(st.sampled_from(_WEIGHTS)), draw(st.sampled_from("|&"))
                sentences.append(Sentence(None, draw(literals(atoms, 1)), weight, connective))
            else:
                sentences.append(Sentence(None, draw(literals(atoms, 1))))
        return tuple(sentences)

    return sketch()


def _knowledge_bases(name: str, limits: dict[str, int]) -> st.SearchStrategy[Any]:
    return sketches(FAMILIES[name], Limits(**limits)).map(FAMILIES[name].knowledge)


def programs(**limits: int) -> st.SearchStrategy[Any]:
    """Normal programs, with negation and cycles."""
    return _knowledge_bases("program", limits)


def horn_programs(**limits: int) -> st.SearchStrategy[Any]:
    """Programs without negation."""
    return _knowledge_bases("horn", limits)


def acyclic_programs(**limits: int) -> st.SearchStrategy[Any]:
    """Programs in which no atom depends on itself."""
    return _knowledge_bases("acyclic", limits)


def cnfs(**limits: int) -> st.SearchStrategy[Any]:
    """Propositional clauses, which may be unsatisfiable."""
    return _knowledge_bases("cnf", limits)


def penalty_bases(**limits: int) -> st.SearchStrategy[Any]:
    """Weighted disjunctions and conjunctions of literals."""
    return _knowledge_bases("penalty", limits)

"""Hypothesis strategies for knowledge bases. Each takes `max_atoms`, `max_sentences` and `max_literals`.

They include what encoders tend to forget: facts, atoms without a rule, repeated literals and sentences,
and an atom beside its negation.
"""

from typing import Any

from nesyformal.testing.families import FAMILIES, Family, Limits, Literal, Sentence, Sketch

try:
    from hypothesis import strategies as st
except ImportError as error:
    raise ImportError(
        'sampling needs the `testing` extra; run: pip install pytest hypothesis (in a clone, pip install ".[testing]")'
    ) from error

_WEIGHTS = ("1", "2", "3", "0.5", "0.1", "10", "1000", "inf")


def sketches(family: Family, limits: Limits) -> st.SearchStrategy[Sketch]:
    """A sentence is one draw of bytes, as a draw for each literal takes longer than the proof."""
    is_program = family.logic == "program"
    sentence = st.binary(min_size=2 if is_program else 3, max_size=2 + limits.max_literals)

    @st.composite
    def sketch(draw: st.DrawFn) -> Sketch:
        atoms = list(range(draw(st.sampled_from(range(1, limits.max_atoms + 1)))))
        if family.acyclic:
            atoms = draw(st.permutations(atoms))
        codes = draw(st.lists(sentence, min_size=1, max_size=limits.max_sentences))
        return tuple(_decoded(code, family, atoms) for code in codes)

    return sketch()


def _decoded(code: bytes, family: Family, atoms: list[int]) -> Sentence:
    """The head or weight, some flags, then the literals. Lower bytes are simpler, so that shrinking works."""
    first, flags, *rest = code
    rank = first % len(atoms)
    readable = atoms[:rank] if family.acyclic else atoms
    literals = [
        Literal(family.negation and byte >= 128, readable[byte % len(readable)]) for byte in rest if readable
    ]
    if flags & 1:  # a long body with repeats seldom fires
        literals = list({literal.atom: literal for literal in literals}.values())
    if family.logic == "penalty":
        return Sentence(None, tuple(literals), _WEIGHTS[first % len(_WEIGHTS)], "&" if flags & 2 else "|")
    return Sentence(atoms[rank] if family.logic == "program" else None, tuple(literals))


def _knowledge_bases(name: str, limits: dict[str, int]) -> st.SearchStrategy[Any]:
    return sketches(FAMILIES[name], Limits.of(limits)).map(FAMILIES[name].knowledge)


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

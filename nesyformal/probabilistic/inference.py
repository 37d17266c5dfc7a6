"""The probabilities of a ProbLog program's queries."""

from collections.abc import Iterator
from decimal import MAX_EMAX, MIN_EMIN, Decimal, localcontext

from nesyformal.errors import InputError
from nesyformal.probabilistic.grounding import Grounding, ground
from nesyformal.probabilistic.program import Program
from nesyformal.probabilistic.sweep import Question, sweep
from nesyformal.probabilistic.terms import Learned, chain

# States in one step of a sweep, past which we compile instead. Cycles soon make a sweep the slower of the two.
_WIDEST, _WIDEST_WITH_CYCLES = 100_000, 128


def probabilities(text: str, file: str | None = None) -> dict[str, float]:
    """Each ground query's probability given the evidence. `t(0.3)` counts as 0.3."""
    program = Program(text, file)
    if program.domains:
        raise InputError(
            "the program has neural predicates", "run it with nesyformal.learning.NeuralProgram", file
        )
    grounding = ground(program)
    if not grounding.answers:
        raise InputError("the program has no query", "add one, such as query(alarm).", file)
    # Decimals are far faster than fractions, and much evidence would take floats below their range.
    with localcontext(prec=30, Emin=MIN_EMIN, Emax=MAX_EMAX):
        chances = dict(zip(grounding.variables, _chances(program, grounding), strict=True))
        queries = [answer.literal for answer in grounding.answers]
        question = Question(grounding.circuit, queries, grounding.evidence, chances)
        widest = _WIDEST_WITH_CYCLES if grounding.has_cycles else _WIDEST
        *joint, evidence = sweep(question, widest) or by_compiling(question)
        if not evidence:
            raise InputError("the evidence is inconsistent: it has probability 0", "remove some of it", file)
        return {answer.text: float(chance / evidence) for answer, chance in zip(grounding.answers, joint)}


def by_compiling(question: Question) -> list[Decimal]:
    """What `sweep` gives, for a program of any width."""
    from nesyformal.compilation.compiler import compile_circuit

    circuit, evidence = question.circuit, question.evidence
    roots = [*(circuit.all_of((query, evidence)) for query in question.queries), evidence]
    flat = compile_circuit(circuit, roots, list(question.chances))
    values = flat.evaluate(chance for pair in question.chances.values() for chance in pair)
    return [Decimal(values[root]) for root in flat.roots]


def _chances(program: Program, grounding: Grounding) -> Iterator[tuple[Decimal, Decimal]]:
    learned = [start for group in program.learned for start in group.initial]
    for choice in grounding.choices:
        heads = [
            learned[weight.index] if isinstance(weight, Learned) else weight for weight in choice.weights
        ]
        for chance in chain(heads):  # type: ignore[arg-type]
            whole = chance.denominator
            yield Decimal(chance.numerator) / whole, Decimal(whole - chance.numerator) / whole

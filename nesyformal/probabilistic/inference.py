"""The probabilities of a ProbLog program's queries."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import MAX_EMAX, MIN_EMIN, Decimal, localcontext

from nesyformal.circuit import TRUE
from nesyformal.errors import InputError
from nesyformal.probabilistic.grounding import Grounding, ground
from nesyformal.probabilistic.program import Program
from nesyformal.probabilistic.sweep import Question, sweep
from nesyformal.probabilistic.terms import Learned, chain

# The most states in one step of a sweep, in each round. With cycles, compiling beats all but the first.
_WIDTHS = (128, 4_096, 100_000)
_LEAST_WIDTH = 32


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
        queries = [TRUE, *(answer.literal for answer in grounding.answers)]
        question = Question(grounding.circuit, queries, grounding.evidence, chances)
        joint = _joint(question, _WIDTHS[:1] if grounding.has_cycles else _WIDTHS)
        if not joint[TRUE]:
            raise InputError("the evidence is inconsistent: it has probability 0", "remove some of it", file)
        return {answer.text: float(joint[answer.literal] / joint[TRUE]) for answer in grounding.answers}


def _joint(question: Question, widths: Sequence[int]) -> dict[int, Decimal]:
    """The probability of each query with the evidence. Queries that are wide together may each be narrow."""
    joint: dict[int, Decimal] = {}
    for widest in widths:
        if together := sweep(question, widest):
            return joint | together
        for query in question.queries:
            alone = sweep(
                replace(question, queries=[query]), max(_LEAST_WIDTH, widest // len(question.queries))
            )
            if not alone:
                break
            joint |= alone
        else:
            return joint
        question = replace(question, queries=[query for query in question.queries if query not in joint])
    return joint | _by_compiling(question)


def _by_compiling(question: Question) -> dict[int, Decimal]:
    from nesyformal.compilation.compiler import compile_circuit

    circuit, evidence = question.circuit, question.evidence
    roots = [circuit.all_of((query, evidence)) for query in question.queries]
    flat = compile_circuit(circuit, roots, list(question.chances))
    values = flat.evaluate(chance for pair in question.chances.values() for chance in pair)
    return {query: Decimal(values[root]) for query, root in zip(question.queries, flat.roots)}


def _chances(program: Program, grounding: Grounding) -> Iterator[tuple[Decimal, Decimal]]:
    learned = [start for group in program.learned for start in group.initial]
    for choice in grounding.choices:
        heads = [
            learned[weight.index] if isinstance(weight, Learned) else weight for weight in choice.weights
        ]
        for chance in chain(heads):  # type: ignore[arg-type]
            whole = chance.denominator
            yield Decimal(chance.numerator) / whole, Decimal(whole - chance.numerator) / whole

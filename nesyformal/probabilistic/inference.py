"""The probabilities of a ProbLog program's queries."""

from collections.abc import Iterable, Iterator
from decimal import MAX_EMAX, MIN_EMIN, Decimal, localcontext
from fractions import Fraction

from nesyformal.circuit import TRUE
from nesyformal.compilation.compiler import compile_circuit
from nesyformal.errors import InputError
from nesyformal.probabilistic.grounding import ground
from nesyformal.probabilistic.program import Program
from nesyformal.probabilistic.terms import Learned, chain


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
    learned = [start for group in program.learned for start in group.initial]
    weights = [
        [learned[weight.index] if isinstance(weight, Learned) else weight for weight in choice.weights]
        for choice in grounding.choices
    ]
    flat = compile_circuit(grounding.circuit, grounding.roots, grounding.variables)
    # Decimals are far faster than fractions, and much evidence would take floats below their range.
    with localcontext(prec=30, Emin=MIN_EMIN, Emax=MAX_EMAX):
        values = [Decimal(0), Decimal(1), *_leaves(p for heads in weights for p in chain(heads))]  # type: ignore[arg-type]
        for gate in flat.gates():
            values.append(sum((values[a] * values[b] for a, b in gate), Decimal(0)))
        evidence = Decimal(1) if grounding.evidence == TRUE else values[flat.roots[-1]]
        if not evidence:
            raise InputError("the evidence is inconsistent: it has probability 0", "remove some of it", file)
        return {
            answer.text: float(values[root] / evidence) for answer, root in zip(grounding.answers, flat.roots)
        }


def _leaves(chances: Iterable[Fraction]) -> Iterator[Decimal]:
    for chance in chances:
        yield Decimal(chance.numerator) / chance.denominator
        yield Decimal(chance.denominator - chance.numerator) / chance.denominator

"""A function of a circuit's inputs as a short disjunction of terms. For a monotone one, its minimal true sets."""

from contextlib import suppress

from nesyformal.circuit import FALSE, TRUE, Circuit
from nesyformal.circuit.tables import truth_columns
from nesyformal.clock import check_time

Term = frozenset[int]  # literals of inputs

MAX_TERMS = 5_000
_TABLE_INPUTS = 18
_SMALL_CONE = 200
_MAX_WORK = 5_000_000  # comparisons of terms


class _TooLarge(Exception):
    pass


def cover(circuit: Circuit, literal: int) -> list[Term] | None:
    """None if it takes more than MAX_TERMS."""
    check_time("writing a neuron as rules")
    cone = circuit.cone([literal])
    inputs = [node for node in cone if not circuit.operands[node]]
    found = []
    if len(cone) <= _SMALL_CONE or len(inputs) > _TABLE_INPUTS:
        with suppress(_TooLarge):
            found.append(_multiplied_out(circuit, literal))
    # Terms that never disagree on an input are already the shortest there are.
    used = set().union(*found[0]) if found else set()
    if len(inputs) <= _TABLE_INPUTS and (not found or any(-each in used for each in used)):
        lanes = dict(zip(inputs, truth_columns(len(inputs))))
        (table,) = circuit.evaluate([literal], lanes, (1 << (1 << len(inputs))) - 1, cone)
        with suppress(_TooLarge):
            found.append(_irredundant(table, table, inputs)[0])
    return min(found, key=lambda terms: (len(terms), sum(map(len, terms))), default=None)


def cover_between(lower: int, upper: int, count: int) -> list[Term] | None:
    """For any function between two truth tables of the inputs 1 to `count`."""
    try:
        return _irredundant(lower, upper, list(range(1, count + 1)))[0]
    except _TooLarge:
        return None


def _irredundant(lower: int, upper: int, inputs: list[int]) -> tuple[list[Term], int]:
    """Prime terms for a function between two truth tables, none of them spare, and its table (Minato, 1992)."""
    if not lower:
        return [], 0
    if upper.bit_count() == 1 << len(inputs):
        return [frozenset()], upper
    *rest, last = inputs
    half = 1 << len(rest)
    mask = (1 << half) - 1
    lower0, lower1, upper0, upper1 = lower & mask, lower >> half, upper & mask, upper >> half
    without, table0 = _irredundant(lower0 & ~upper1, upper0, rest)
    given, table1 = _irredundant(lower1 & ~upper0, upper1, rest)
    either, table = _irredundant(lower0 & ~table0 | lower1 & ~table1, upper0 & upper1, rest)
    terms = [*(term | {-last} for term in without), *(term | {last} for term in given), *either]
    if len(terms) > MAX_TERMS:
        raise _TooLarge
    return terms, table0 | table | (table1 | table) << half


def _multiplied_out(circuit: Circuit, root: int) -> list[Term]:
    covers: dict[int, list[Term]] = {TRUE: [frozenset()], FALSE: []}
    work = 0

    def absorbed(terms: list[Term]) -> list[Term]:
        nonlocal work
        kept: list[Term] = []
        shorter: list[Term] = []
        for term in sorted(dict.fromkeys(terms), key=len):
            if kept and len(term) > len(kept[-1]):
                shorter = kept.copy()
            if not any(map(term.issuperset, shorter)):
                kept.append(term)
            work += len(shorter) + 10
            if work > _MAX_WORK or len(kept) > MAX_TERMS:
                raise _TooLarge
        return kept

    pending = [root]
    while pending:
        if (literal := pending.pop()) in covers:
            continue
        parts = [each if literal > 0 else -each for each in circuit.operands[abs(literal)]]
        gates = [part for part in parts if circuit.operands[abs(part)]]
        if missing := [gate for gate in gates if gate not in covers]:
            pending += [literal, *missing]
        elif not parts:
            covers[literal] = [frozenset([literal])]
        elif literal < 0:
            covers[literal] = absorbed(
                [term for part in parts for term in covers.get(part, [frozenset([part])])]
            )
        else:
            terms = [frozenset(parts).difference(gates)]
            for gate in gates:
                if len(terms) * len(covers[gate]) > 10 * MAX_TERMS:
                    raise _TooLarge
                joined = [term | other for term in terms for other in covers[gate]]
                terms = absorbed([term for term in joined if not any(-each in term for each in term)])
            covers[literal] = terms
    return covers[root]

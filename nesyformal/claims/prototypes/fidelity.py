"""Fid_prob on a data set: the chance that the query holds, for an example drawn evenly and the networks' choices."""

from collections import defaultdict
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from nesyformal.circuit import FALSE
from nesyformal.claims.prototypes.answers import root_probabilities
from nesyformal.claims.prototypes.options import query_of, read_archives, subject_of
from nesyformal.context import Context
from nesyformal.errors import InputError
from nesyformal.exact import exact
from nesyformal.formats.table import Table
from nesyformal.probabilistic.data import examples
from nesyformal.probabilistic.grounding import bind, ground
from nesyformal.probabilistic.terms import variable_names
from nesyformal.probabilistic.unfolding import unfold
from nesyformal.results import Counterexample, Result
from nesyformal.theory import Claim, Theory

# Sums and products of probabilities in float64 stay far closer than this to their exact values.
_DECIMALS = 9
_LONGEST = 300  # digits of an exact value that are reported


def read_options(theory: Theory, table: Table) -> dict[str, Any]:
    return read_archives(table, ["data"])


def validate(theory: Theory, claim: Claim) -> None:
    subject_of(theory)
    if not 0 <= exact(claim.options["at_least"]) <= 1:
        raise InputError("`at_least` is not between 0 and 1", "give a probability")
    bindings = examples(claim.options["data"])
    for name in variable_names(query_of(claim, bindings)):
        if name not in bindings.placeholders and name not in bindings.symbols:
            raise InputError(
                f"`data` has no values for {name}", "give every variable of the query its values"
            )


def _chances(context: Context, claim: Claim, exactly: bool) -> dict[int, Any]:
    subject, bindings = subject_of(context.theory), examples(claim.options["data"])
    query = bind(query_of(claim, bindings), bindings.placeholders)
    alike = defaultdict(list)
    for row, symbols in enumerate(bindings.rows(bindings.symbols)):
        alike[symbols].append(row)
    chances: dict[int, Any] = {}
    for symbols, rows in alike.items():
        grounding = ground(subject.program, bind(query, dict(zip(bindings.symbols, symbols))))
        if grounding.answers[0].literal == FALSE and not bindings.symbols:
            bindings.suspect_labels()
        unfolding = unfold(grounding, [grounding.roots[0], grounding.evidence])
        inputs = {name: array[rows] for name, array in bindings.arrays.items()}
        joint, evidence = root_probabilities(subject, unfolding, inputs, len(rows), exactly).T
        if not exactly and evidence.min() < 1e-200:
            joint, evidence = root_probabilities(subject, unfolding, inputs, len(rows), exact=True).T
        if not evidence.all():
            raise InputError("the evidence is inconsistent: it has probability 0", "remove some of it")
        chances.update(zip(rows, joint / evidence))
    return chances


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    needed = exact(claim.options["at_least"])
    chances = _chances(context, claim, exactly=False)
    value = round(sum(map(Fraction, chances.values()), Fraction()) / len(chances), _DECIMALS)
    arithmetic = f"float64, to {_DECIMALS} decimals"
    if abs(value - needed) <= Fraction(2, 10**_DECIMALS):
        chances = _chances(context, claim, exactly=True)
        value, arithmetic = sum(chances.values(), Fraction()) / len(chances), "exact"
    holds = value >= needed
    worst = min(chances, key=chances.__getitem__)
    return Result(
        "proved" if holds else "refuted",
        f"Fid_prob is {float(value):.6g}, which is {'at least' if holds else 'below'} {float(needed):g}",
        None if holds else Counterexample([{"example": worst, "probability": float(chances[worst])}]),
        value=value if value.denominator < 10**_LONGEST else round(value, _LONGEST),
        assumptions=["the networks' outputs are those of this float32 run"],
        bound=f"the {len(chances):,} examples of the data set",
        arithmetic=arithmetic,
    )

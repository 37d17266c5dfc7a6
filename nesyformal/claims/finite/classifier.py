"""`classifier` on a finite network: whatever its held inputs, `output` equals the formula in every limit state."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from nesyformal.claims.finite import encodes
from nesyformal.context import Context
from nesyformal.encodings.neurons import Encoding, NeuronReading
from nesyformal.errors import InputError, suggest
from nesyformal.logic.formula import Formula
from nesyformal.results import Result
from nesyformal.theory import Claim, Theory


def validate(theory: Theory, claim: Claim) -> None:
    reading, output = theory.reading, claim.options["output"]
    if not isinstance(reading, NeuronReading):
        raise InputError("a classifier needs a neuron for each atom", "claim `entails` instead")
    reading.check_two_valued()
    if not isinstance(output, str) or output not in reading.neuron_of:
        raise InputError(f"no visible neuron stands for {output!r}", suggest(str(output), reading.neuron_of))
    for atom in theory.formula(claim.options["formula"]).atoms:
        if reading.neuron_of.get(atom) not in reading.network.held:
            raise InputError(f"the formula's atom {atom!r} is not an input", "give its neuron held = true")


def as_entailment(context: Context, claim: Claim) -> tuple[Context, Claim]:
    """Under union, whatever the theory's aggregation: each input has limit states of its own."""
    theory, reading = context.theory, context.theory.reading
    assert isinstance(reading, NeuronReading)
    encoding = Encoding(atoms=reading.atom_of, threshold=reading.threshold)
    sides = Formula.atom(claim.options["output"]), theory.formula(claim.options["formula"])
    entails = Claim("entails", counterexamples=claim.counterexamples, formula=Formula.join("iff", sides))
    return (
        context.about("classifier", lambda: Theory(theory.network, encoding=encoding)),
        context.once(("classifier", claim), lambda: entails),
    )


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    result, output = encodes.judge(*as_entailment(context, claim), argument), claim.options["output"]
    if result:
        return replace(result, reason=f"{output} equals the formula in every limit state, for every input")
    return replace(result, reason=f"{output} differs from the formula in a limit state")

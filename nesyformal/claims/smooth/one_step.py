"""i(N(x)) = T_P(i(x)). Only an invariant band proves it; any run that ends on the wrong side refutes it."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from itertools import islice
from typing import Any

from nesyformal.claims.finite.one_step import program_of
from nesyformal.claims.smooth import signs
from nesyformal.claims.smooth.decoding import Decoder, enclosures_of, start_of
from nesyformal.context import Context
from nesyformal.errors import confirm
from nesyformal.results import MAX_REASONS_SHOWN, MAX_STATES_SHOWN, Counterexample, Result
from nesyformal.theory import Claim, Theory


def validate(theory: Theory, claim: Claim) -> None:
    Decoder(theory)


def failure_at(context: Context, start: Sequence[str]) -> Counterexample | None:
    decoder, exact, program = Decoder.of(context), enclosures_of(context), program_of(context.theory)
    run = [start_of(context, start)]
    for _ in range(decoder.network.steps):
        run.append(exact.update(run[-1]))
    before, after = decoder.cube(run[0], exact.grid), decoder.cube(run[-1], exact.grid)
    if not decoder.is_whole(before):
        return None
    derived, last = program.consequences(before), exact.named(run[-1])
    values = {atom: f" ({Decimal(last[name]):.3g})" for atom, name in decoder.reading.neuron_of.items()}
    wrong = (atom for atom in after if after[atom] != derived[atom])
    broken = [
        f"the network makes {atom} {str(after[atom]).lower()}{values.get(atom, '')}, but {program.why(atom, before)}"
        for atom in islice(wrong, MAX_REASONS_SHOWN)
    ]
    return (
        Counterexample(list(map(exact.named, run[:MAX_STATES_SHOWN])), before, None, broken)
        if broken
        else None
    )


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    if "signs" in argument:
        return signs.judge(context, claim, argument["signs"])
    found = [failure_at(context, start) for start in argument["starts"]]
    confirm(found and all(found), "a state does follow T_P")
    first, *others = filter(None, found)
    reason = f"from this state {first.broken[0]}"
    return Result("refuted", reason, first, others, assumptions=Decoder.of(context).assumptions())

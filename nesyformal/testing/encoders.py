"""Regression checks for any function from knowledge bases to networks."""

import os
import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from importlib import import_module
from textwrap import indent
from time import monotonic
from typing import Any

from nesyformal.catalogue import areas
from nesyformal.encodings.base import BaseEncoding
from nesyformal.errors import InputError, Undecided, suggest
from nesyformal.formats.files import FilePath
from nesyformal.formats.theory_writer import save_theory
from nesyformal.logic.knowledge import Knowledge
from nesyformal.report.wording import counted
from nesyformal.results import Result
from nesyformal.runner.workers import run_killable
from nesyformal.testing.families import FAMILIES, Limits
from nesyformal.testing.trials import Failure, Trials
from nesyformal.theory import Claim

_MAX_LIMITS_SHOWN = 5


@dataclass(frozen=True)
class EncoderReport:
    """What was established. It says nothing of the knowledge bases that were not tried."""

    proved: int  # distinct knowledge bases
    enumerated: int  # of those; the others were sampled
    excluded: int  # by `where`
    unsatisfiable: int
    limits: Mapping[str, int]  # each assumption, bound and note, with the number of instances that have it
    seconds: float

    def __str__(self) -> str:
        drawn = self.proved - self.enumerated
        lines = [
            f"{counted(self.proved, 'instance')} proved ({self.enumerated:,} enumerated, {drawn:,} sampled)"
        ]
        lines += [f"{self.excluded:,} left out by `where`"] if self.excluded else []
        lines += [f"{self.unsatisfiable:,} left out for having no model"] if self.unsatisfiable else []
        limits = [f"in {count:,}, {limit}" for limit, count in self.limits.items()]
        if len(limits) > _MAX_LIMITS_SHOWN:
            limits[_MAX_LIMITS_SHOWN:] = [f"and {len(limits) - _MAX_LIMITS_SHOWN:,} more in `limits`"]
        return "\n  ".join(lines + limits)


class EncoderFailure(AssertionError):
    """`knowledge` is what the encoder fails on. `result` and `path` are None if no claim could be checked."""

    knowledge: Knowledge | None = None
    result: Result | None = None
    path: str | None = None


def check_encoder(
    encoder: Callable[[Any], Any],
    family: Any = "program",
    *,
    claims: Claim | str | Iterable[Claim | str] | None = None,
    encoding: BaseEncoding | None = None,
    where: Callable[[Any], bool] | None = None,
    atoms: int = 3,
    size: int = 4,
    examples: int = 200,
    seed: int = 0,
    timeout: float = 60,
    save_to: FilePath | None = ".nesyformal",
    **limits: int,
) -> EncoderReport:
    """Prove `claims` of the network for each of many knowledge bases, or raise `EncoderFailure` with a minimal one.

    `family` is "program", "horn", "acyclic", "cnf", "penalty", or a Hypothesis strategy. A named family is
    enumerated up to `size` symbols over `atoms` atoms. Then come `examples` random ones, within `limits`
    (those of `strategies`). `timeout` is in seconds for each.
    """
    __tracebackhide__ = True
    if not callable(encoder):
        raise InputError("the encoder is not a function", "pass the function itself, without calling it")
    if atoms < 1 or size < 0 or examples < 0 or not timeout > 0:
        raise InputError("atoms, size, examples or timeout is out of range", "give positive numbers")
    trials = Trials(encoder, None if claims is None else _claims(claims), encoding, where, timeout)
    work = _work(trials, family, atoms, size, examples, seed, limits)
    name = getattr(getattr(encoder, "func", encoder), "__name__", "encoder")
    started = monotonic()
    try:
        tally = run_killable(work)
    except Undecided as error:
        explanation = f"it took over {timeout:g} s" if "(exit -14)" in str(error) else str(error)
        if (knowledge := trials.last_attempt()) is None:
            raise EncoderFailure(explanation) from None
        raise _reported(name, Failure(knowledge, "unknown", explanation), None) from None
    if tally.failure:
        raise _reported(name, tally.failure, save_to)
    if not tally.proved:
        raise EncoderFailure("no knowledge base was tried; loosen `where`, or raise `size` or `examples`")
    counts = tally.proved, tally.enumerated, tally.excluded, tally.unsatisfiable
    report = EncoderReport(*counts, dict(tally.limits.most_common()), monotonic() - started)
    print(f"{name}: {report}")
    return report


def _claims(stated: Claim | str | Iterable[Claim | str]) -> list[Claim]:
    listed = [stated] if isinstance(stated, Claim | str) else stated
    claims = [Claim(claim) if isinstance(claim, str) else claim for claim in listed]
    kinds = sorted({kind for area in areas().values() for kind in getattr(area, "KINDS", ())})
    for claim in claims:
        if claim.kind not in kinds:
            raise InputError(f"unknown kind of claim {claim.kind!r}", suggest(claim.kind, kinds))
    if not claims or any(claim.expect != "proved" for claim in claims):
        raise InputError(
            "an encoder is checked on claims that should be proved", "give at least one, without `expect`"
        )
    return claims


def _work(
    trials: Trials, family: Any, atoms: int, size: int, examples: int, seed: int, limits: dict[str, int]
) -> Callable[[], Any]:
    sampled = Limits.of(limits)
    strategies = import_module("nesyformal.testing.strategies") if examples else None
    if isinstance(family, str):
        if family not in FAMILIES:
            raise InputError(f"unknown family {family!r}", suggest(family, FAMILIES))
        return partial(trials.over_family, FAMILIES[family], atoms, size, sampled, examples, seed)
    if strategies is None or limits or not isinstance(family, strategies.st.SearchStrategy):
        remedy = "give a family's name, or a Hypothesis strategy with its own limits and examples > 0"
        raise InputError("there are no knowledge bases to try", remedy)
    return partial(trials.over_strategy, family, examples, seed)


def _reported(name: str, failure: Failure, folder: FilePath | None) -> EncoderFailure:
    headline = (
        f"{name} {'could not be checked' if failure.kind == 'unknown' else 'fails'} on this knowledge base:"
    )
    lines = [headline, indent(str(failure.knowledge).rstrip(), "    "), failure.explanation]
    path = None
    if failure.result is not None and folder is not None:
        digest = sha256("\n".join(lines).encode()).hexdigest()[:8]
        path = os.path.join(folder, f"{re.sub(r'[^A-Za-z0-9_]', '', name)}-{digest}.toml")
        try:
            save_theory(failure.result.subject, path, f"The network that {name} made of this knowledge base.")
            lines.append(f"to reproduce: nesyformal check {shlex.quote(path)}")
        except InputError as error:
            path = None
            lines.append(f"it was not saved: {error}")
    raised = EncoderFailure("\n".join(lines))
    raised.knowledge, raised.result, raised.path = failure.knowledge, failure.result, path
    return raised

"""The search for a knowledge base that an encoder gets wrong. It runs inside one worker."""

import gc
import pickle
import signal
import traceback
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from multiprocessing.sharedctypes import RawArray
from typing import Any

from nesyformal.catalogue import validate
from nesyformal.circuit import Circuit
from nesyformal.encodings.base import BaseEncoding
from nesyformal.engines.boolean import solver_for
from nesyformal.errors import InputError
from nesyformal.logic.knowledge import Knowledge
from nesyformal.logic.program import Program
from nesyformal.logic.propositional import Propositional
from nesyformal.networks.base import BaseNetwork
from nesyformal.results import Result
from nesyformal.runner.decide import decide
from nesyformal.testing.families import Family, Limits, Sketch
from nesyformal.theory import Claim, Theory

_NEED_A_MODEL = ("semantic-encoding", "neural-model")
_GRACE = 1  # seconds for an engine to notice its deadline


@dataclass
class Failure:
    knowledge: Knowledge
    kind: str  # a verdict, or the name of an exception
    explanation: str
    result: Result | None = None  # its subject is the theory


@dataclass
class Tally:
    proved: int = 0
    enumerated: int = 0  # of those proved
    excluded: int = 0
    unsatisfiable: int = 0
    limits: Counter[str] = field(default_factory=Counter)
    failure: Failure | None = None


class Trials:
    def __init__(
        self,
        encoder: Callable[[Any], Any],
        claims: list[Claim] | None,
        encoding: BaseEncoding | None,
        where: Callable[[Any], bool] | None,
        timeout: float,
    ):
        self.encoder = encoder
        self.claims = claims
        self.encoding = encoding
        self.where = where
        self.timeout = timeout
        self.tally = Tally()
        self._seen: set[Any] = set()
        self._under_way = RawArray("c", 2**20)  # shared, so that it outlives a worker that hangs or crashes

    def last_attempt(self) -> Knowledge | None:
        with suppress(pickle.UnpicklingError):
            return pickle.loads(self._under_way.raw)  # type: ignore[no-any-return]
        return None

    def over_family(
        self, family: Family, atoms: int, size: int, limits: Limits, examples: int, seed: int
    ) -> Tally:
        failing: Sketch = ()

        def fails(sketch: Sketch) -> bool:
            nonlocal failing
            first = self.tally.failure
            if first is None and sketch in self._seen:
                return False
            self._seen.add(sketch)
            failure = self._attempt(lambda: family.knowledge(sketch))
            if failure is None or (first and first.kind != failure.kind):
                return False
            failing, self.tally.failure = sketch, failure
            return True

        found = any(map(fails, family.every(atoms, size)))
        self.tally.enumerated = self.tally.proved
        if not found and examples and not any(map(fails, family.stretched(limits))):
            from nesyformal.testing.strategies import sketches

            _draw(
                sketches(family, limits),
                lambda sketch: bool(failing) or fails(sketch),
                examples,
                seed,
                shrink=False,
            )
        if self.tally.failure and self.tally.failure.kind != "unknown":
            family.shrink(failing, fails)
        return self.tally

    def over_strategy(self, strategy: Any, examples: int, seed: int) -> Tally:
        def fails(knowledge: Any) -> bool:
            if not isinstance(knowledge, Knowledge):
                raise InputError(f"the strategy gave a {type(knowledge).__name__}", "draw knowledge bases")
            key = pickle.dumps(knowledge)
            if self.tally.failure is None and key in self._seen:
                return False
            self._seen.add(key)
            failure = self._attempt(lambda: deepcopy(knowledge))
            self.tally.failure = failure or self.tally.failure
            return failure is not None

        _draw(strategy, fails, examples, seed, shrink=True)
        return self.tally

    def _attempt(self, fresh: Callable[[], Knowledge]) -> Failure | None:
        """The user's functions get copies, as a change to the knowledge base would hide their mistake."""
        tally = self.tally if self.tally.failure is None else Tally()  # shrinking is not counted
        knowledge = fresh()
        record = pickle.dumps(knowledge)
        self._under_way.value = record if len(record) < len(self._under_way) else b""
        _die_after(self.timeout + _GRACE)
        try:
            if self.where is not None and not _wanted(self.where, fresh()):
                tally.excluded += 1
                return None
            claims = self.claims or [
                Claim("one-step" if knowledge.logic == "program" else "semantic-encoding")
            ]
            if any(claim.kind in _NEED_A_MODEL for claim in claims) and _is_unsatisfiable(knowledge):
                tally.unsatisfiable += 1
                return None
            return self._prove(knowledge, fresh(), claims, tally)
        finally:
            _die_after(0)

    def _prove(
        self, knowledge: Knowledge, given: Knowledge, claims: list[Claim], tally: Tally
    ) -> Failure | None:
        try:
            made = self.encoder(given)
        except BaseException as error:  # pytest.fail and sys.exit too
            trace = traceback.format_exception(type(error), error, error.__traceback__.tb_next)  # type: ignore[union-attr]
            return Failure(knowledge, type(error).__name__, "the encoder raised:\n" + "".join(trace).rstrip())
        network, encoding = made if isinstance(made, tuple) and len(made) == 2 else (made, self.encoding)
        if not isinstance(network, BaseNetwork) or not isinstance(encoding, BaseEncoding | None):
            cause = f"the encoder returned a {type(made).__name__}"
            raise InputError(
                cause, "return a network, such as Network.from_arrays(...), or (network, encoding)"
            )
        theory = Theory(network, knowledge, claims, encoding)
        limits = set()
        try:
            validate(theory)
            for claim in claims:
                result = decide(theory, claim, self.timeout)
                if result.verdict == "unknown" and getattr(network, "band", None) is not None:
                    leak = decide(theory, band := Claim("band-invariant"), self.timeout)
                    claim, result = (band, leak) if leak.verdict == "refuted" else (claim, result)
                if not result:
                    result.subject = Theory(network, knowledge, [claim], encoding)
                    return Failure(knowledge, result.verdict, str(result), result)
                limits |= {f"assuming {assumption}" for assumption in result.assumptions}
                limits |= {f"bound: {result.bound}"} if result.bound else set()
                limits |= {f"note: {note}" for note in result.notes}
        except InputError as error:
            return Failure(knowledge, "input", f"the encoder's network cannot be checked: {error}")
        tally.proved += 1
        tally.limits.update(sorted(limits))
        return None


def _wanted(where: Callable[[Any], bool], knowledge: Knowledge) -> bool:
    try:
        return bool(where(knowledge))
    except Exception as error:
        raise InputError(
            f"`where` raised {error!r} on {str(knowledge)!r}", "make it return true or false"
        ) from None


def _die_after(seconds: float) -> None:
    """The alarm's default action ends the worker even inside a solver or an endless loop."""
    if hasattr(signal, "setitimer"):
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_REAL, min(seconds, 10**8))


def _is_unsatisfiable(knowledge: Knowledge) -> bool:
    """No network encodes such a knowledge base, as M_N must not be empty."""
    if not isinstance(knowledge, Program | Propositional):
        return False
    circuit = Circuit()
    atoms = {atom: circuit.input(atom) for atom in knowledge.atoms}
    return solver_for(circuit).find(knowledge.models(circuit, atoms)) is None


class _Found(Exception):
    pass


def _draw(strategy: Any, fails: Callable[[Any], bool], examples: int, seed: int, shrink: bool) -> None:
    """Hypothesis replays its smallest failure last."""
    import hypothesis

    gc.unfreeze()  # Hypothesis asks the collector what refers to its generators, and warns if nothing does

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=examples,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate, *[hypothesis.Phase.shrink] * shrink],
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
        report_multiple_bugs=False,
    )
    @hypothesis.given(strategy)
    def attempt(drawn: Any) -> None:
        if fails(drawn):
            raise _Found

    with suppress(_Found, hypothesis.errors.Flaky):  # a failure that does not recur is still on record
        attempt()

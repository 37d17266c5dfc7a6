"""From gates to a flat circuit, within limits of time and memory."""

import math
import sys
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from time import monotonic
from typing import Any, TypeVar

from nesyformal import clock
from nesyformal.circuit import Circuit
from nesyformal.compilation import cache
from nesyformal.compilation.cone import Cone
from nesyformal.compilation.flat import FlatBuilder, FlatCircuit
from nesyformal.compilation.vtrees import Vtree, right_linear
from nesyformal.errors import InputError, Undecided

T = TypeVar("T")

_QUICK_NODES = 8_000
_REPORT_SECONDS = 2.0
# Address space that is reserved and mostly left untouched: the tables of five SDD managers, and malloc's arena.
_RESERVED_BYTES = 5 * 160 * 2**20 + 2**27
_REMEDY = "split the knowledge base into parts, or raise "
_stack_size_lock = threading.Lock()


@dataclass(frozen=True)
class Options:
    """`timeout` defaults to a claim's own, and `progress` to on in a terminal. `polish` seeks a smaller circuit."""

    timeout: float = field(default_factory=lambda: math.inf if clock.seconds_left() < math.inf else 300.0)
    memory_gb: float = 4.0
    progress: bool | None = None
    cache: bool = True
    polish: bool = False

    def __post_init__(self) -> None:
        if not (self.timeout > 0 and 0 < self.memory_gb < 1e6):
            raise InputError(
                "a limit on compilation is out of range", "give positive `timeout` and `memory_gb`"
            )


def compile_circuit(
    circuit: Circuit,
    roots: Sequence[int],
    inputs: Sequence[int],
    order: Sequence[int] | None = None,
    *,
    vtree: Vtree | None = None,
    options: Options | None = None,
) -> FlatCircuit:
    """Variable k of the result is `inputs[k]`. `order` lists every k, top first, for a right-linear vtree."""
    options = options or Options()
    cone = Cone.of(circuit, roots, inputs)
    if not cone.gates:
        return FlatBuilder(cone.variables).finish(cone.roots)
    if order is not None:
        if sorted(order) != list(range(len(inputs))):
            raise ValueError("the order must list each variable once")
        vtree = right_linear(order)
    path = cache.path_for(cone, vtree, options.polish) if options.cache else None
    if flat := path and cache.load(path):
        return flat
    # Most formulas take less time than starting a process would.
    if cone.variables + len(cone.gates) < _QUICK_NODES and (flat := _race(cone, vtree, options, quick=True)):
        return flat
    flat = _race_in_worker(cone, vtree, options)
    if path:
        cache.store(path, flat)
    return flat


def _race_in_worker(cone: Cone, vtree: Vtree | None, options: Options) -> FlatCircuit:
    """One operation of the SDD package can run for ever, and it exits when it cannot allocate."""
    from nesyformal.runner.workers import run_killable

    memory = int(options.memory_gb * 2**30) + _stack_bytes(cone) + _RESERVED_BYTES
    seconds, started = min(options.timeout + 1, max(clock.seconds_left(), 0)), monotonic()
    try:
        flat = run_killable(partial(_race, cone, vtree, options), seconds, memory)
    except Undecided as error:
        clock.check_time("compiling the knowledge base")
        if monotonic() - started >= options.timeout:
            raise Undecided(
                f"compilation did not finish in {options.timeout:.3g} s; {_REMEDY}`timeout`"
            ) from None
        if "memory" in str(error):
            raise Undecided(
                f"compilation needs over {options.memory_gb:g} GB; {_REMEDY}`memory_gb`"
            ) from None
        raise
    assert flat is not None
    return flat


def _race(cone: Cone, vtree: Vtree | None, options: Options, quick: bool = False) -> FlatCircuit | None:
    """With `quick`, gives up as soon as the next operation might be a long one."""
    from nesyformal.compilation.race import Race

    started = monotonic()
    progress = bool(sys.stderr and sys.stderr.isatty()) if options.progress is None else options.progress

    def run() -> FlatCircuit | None:
        race, next_report = Race(cone, vtree, options.polish), _REPORT_SECONDS
        while (flat := race.turn()) is None:
            elapsed = monotonic() - started
            if quick and (race.largest > _QUICK_NODES or elapsed > min(0.5, options.timeout)):
                return None
            if elapsed > options.timeout:
                raise Undecided("time ran out")
            if progress and elapsed > next_report:
                print(f"compiling for {elapsed:.0f} s: {race.status}", file=sys.stderr, flush=True)
                next_report = elapsed * 1.25 + _REPORT_SECONDS
        return flat

    return _with_stack(run, _stack_bytes(cone))


def _stack_bytes(cone: Cone) -> int:
    """The SDD package recurses down the vtree in large frames: a few hundred levels fill a usual stack."""
    return min(2**24 + cone.variables * 2**17, 2**32)


def _with_stack(task: Callable[[], T], size: int) -> T:
    outcome: list[Any] = []

    def run() -> None:
        try:
            outcome.append(task())
        except Exception as error:
            outcome.append(error)

    thread = threading.Thread(target=run, daemon=True)
    with _stack_size_lock:
        usual = threading.stack_size(size)
        try:
            thread.start()
        finally:
            threading.stack_size(usual)
    thread.join()
    if isinstance(outcome[0], Exception):
        raise outcome[0]
    return outcome[0]  # type: ignore[no-any-return]

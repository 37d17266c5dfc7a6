"""Runs a circuit as a transition function, one state after another."""

from collections.abc import Sequence
from typing import Any

from nesyformal.circuit.arrays import GateArrays
from nesyformal.circuit.gates import Circuit
from nesyformal.clock import check_time
from nesyformal.errors import Undecided
from nesyformal.kernels import compiled

MAX_ORBIT_BYTES = 2**30
_INTERPRETED_WORK = 2_000_000  # operands read in about a quarter of the time that numba takes to load


class Stepper:
    """A state is `bytes`, with 0 or 1 for each of `bits`."""

    def __init__(self, circuit: Circuit, bits: Sequence[int], nexts: Sequence[int]):
        self.width = len(bits)
        self._gates = GateArrays(circuit, bits, nexts)
        self._values = bytearray(b"\1" * self._gates.slots)
        self.cost = len(self._gates.operands) + self._gates.slots + len(bits)
        self._work = 0

    def following(self, state: bytes, count: int) -> bytes:
        """The next `count` states, joined."""
        self._work += count * self.cost
        states = bytearray(state) + bytes(count * self.width)
        kernel = _run if self._work < _INTERPRETED_WORK else compiled(_run)
        kernel(self._gates.ends, self._gates.operands, self._gates.roots, self._values, states, count)
        return bytes(states[self.width :])

    def orbit(self, state: bytes, limit: int | None = None) -> tuple[list[bytes], int]:
        """The distinct states from `state` on, and the position among them at which the cycle starts."""
        limit = min(limit or MAX_ORBIT_BYTES, MAX_ORBIT_BYTES // (self.width + 120))
        seen = {state: 0}
        while len(seen) <= limit:
            check_time("following a state to its cycle")
            count = min(len(seen) // 4 + 1, 10**8 // self.cost + 1)
            block = self.following(state, count)
            for step in range(count):
                state = block[step * self.width : (step + 1) * self.width]
                if state in seen:
                    return list(seen), seen[state]
                seen[state] = len(seen)
        raise LongOrbit(f"a run had not closed its cycle after {limit:,} updates; try a smaller network")


class LongOrbit(Undecided):
    pass


def _run(ends: Any, operands: Any, nexts: Any, values: Any, states: Any, count: int) -> None:
    width = len(nexts)
    for step in range(count):
        for bit in range(width):
            values[bit] = states[step * width + bit]
        start = 0
        for gate in range(len(ends)):
            value = 1
            for position in range(start, ends[gate]):
                code = operands[position]
                if values[code >> 1] == code & 1:
                    value = 0
                    break
            values[width + 1 + gate] = value
            start = ends[gate]
        for bit in range(width):
            states[(step + 1) * width + bit] = values[nexts[bit] >> 1] ^ (nexts[bit] & 1)

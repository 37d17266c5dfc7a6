"""Hands a job to ABC, which reads only gates: `cec FOLDER adders|diagrams`, or `pdr NETWORK.bnet`."""

import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

from nesyformal import load_network
from nesyformal.circuit import FALSE, TRUE, Circuit, threshold


def blif(circuit, inputs, output, latches=()):
    lines = [".model job", *(f".inputs n{node}" for node in inputs), ".outputs bad", ".names n1", "1"]
    for state, following in latches:
        lines += [
            f".latch d{state} n{state} 0",
            f".names n{abs(following)} d{state}",
            f"{int(following > 0)} 1",
        ]
    for node in circuit.cone([output, *(following for _, following in latches)]):
        if operands := circuit.operands[node]:
            lines.append(f".names {' '.join(f'n{abs(operand)}' for operand in operands)} n{node}")
            lines.append("".join(str(int(operand > 0)) for operand in operands) + " 1")
    return "\n".join([*lines, f".names n{abs(output)} bad", f"{int(output > 0)} 1", ".end", ""])


def abc(text, commands):
    with tempfile.NamedTemporaryFile("w", suffix=".blif") as file:
        file.write(text)
        file.flush()
        started = time.perf_counter()
        subprocess.run(["berkeley-abc", "-q", f"read {file.name}; strash; {commands}"], check=True)
        print(f"ABC alone: {time.perf_counter() - started:.3f}")


def cec(folder, style):
    from z3_one_step import read

    neurons, steps, bodies = read(Path(folder))
    circuit = Circuit()

    @cache
    def value(name, time):
        if time == 0:
            return circuit.input(name)
        weights, bias = neurons[name]
        terms = [
            (abs(w), value(source, time - 1) * (1 if w > 0 else -1)) for source, w in weights.items() if w
        ]
        bound = -bias - sum(weight for weight in weights.values() if weight < 0)
        if not 0 < bound <= sum(weight for weight, _ in terms):
            return TRUE if bound <= 0 else FALSE
        diagram = style == "diagrams" and threshold._diagram(circuit, sorted(terms, reverse=True), bound)
        return diagram or threshold._exceeds(circuit, threshold.binary_sum(circuit, terms), bound - 1)

    def derived(atom):
        return circuit.any_of(
            circuit.all_of(value(a, 0) * (2 * sign - 1) for a, sign in body) for body in bodies[atom]
        )

    differences = [circuit.differ(value(atom, steps), derived(atom)) for atom in bodies]
    while len(differences) > 1:
        differences = [
            circuit.any_of(differences[start : start + 4]) for start in range(0, len(differences), 4)
        ]
    abc(blif(circuit, circuit.input_names, differences[0]), "&get; &cec -m")


def pdr(path):
    """Liveness as safety: save a state at some moment; it is bad to meet it again while still moving."""
    network, circuit = load_network(path), Circuit()
    started, saved, save = map(circuit.input, ("started", "saved", "save"))
    first, kept, shadow = ([circuit.input(f"{role} {name}") for name in network.names] for role in "fks")
    state = [circuit.choose(started, now, initial) for now, initial in zip(kept, first)]
    nexts = network.next_bits(circuit, state, " ".join("-" * len(state)))
    latches = [(started, TRUE), (saved, circuit.any_of((saved, save))), *zip(kept, nexts)]
    latches += [(copy, circuit.choose(saved, copy, bit)) for copy, bit in zip(shadow, state)]
    bad = circuit.all_of((saved, circuit.equal(state, shadow), -circuit.equal(state, nexts)))
    abc(blif(circuit, [save, *first], bad, latches), "pdr")


if __name__ == "__main__":
    {"cec": cec, "pdr": pdr}[sys.argv[1]](*sys.argv[2:])

import json
import random
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import NESYFORMAL, PEERS, Row, ratio, run
from benchmarks.programs import write_theory

TITLE = "CILP networks"
METHOD = """
Whole processes from files, deciding `one-step` for a tanh network on every real state in its band. Programs are
random, with four rules an atom and one to five literals a rule. The network is that of `nesyformal encode cilp`.
"Perturbed" doubles its weights and biases and then moves each by up to 0.5%, so that no two neurons are alike.
The peer is a z3 script with one query in linear arithmetic for each atom, in which tanh is replaced by its two
thresholds. It does not replay its counterexamples, nor prove the band invariant from every hidden state.
"""


def perturb(neurons):
    draw = random.Random(0)

    def moved(weight):
        return round(2 * weight * draw.uniform(0.995, 1.005), 6)

    for neuron in neurons.values():
        if neuron["activation"] == "tanh":
            neuron["bias"] = moved(neuron.get("bias", 0))
            neuron["weights"] = {source: moved(w) for source, w in neuron.get("weights", {}).items()}


def flip_a_literal(neurons):
    weights = neurons["rule5000"]["weights"]
    weights[min(weights)] *= -1


def compared(folder, clauses, change=None, note="", verdict="proved"):
    theory, network = write_theory(folder, clauses, ["one-step"]), folder / "network.json"
    assert run([*NESYFORMAL, "encode", "cilp", folder / "program.lp", "-o", network]).code == 0
    if change:
        table = json.loads(network.read_text())
        change(table["neurons"])
        network.write_text(json.dumps(table))
    ours = run([*NESYFORMAL, "check", theory])
    peer = run([sys.executable, PEERS / "z3_cilp.py", folder], 90)
    assert f"1 {verdict}" in ours.output, ours.output
    assert peer.timed_out or peer.output.strip() == verdict, peer.output
    return Row(
        f"{clauses:,} clauses{note}",
        f"{verdict} in {ours}, {ours.megabytes:,.0f} MB",
        f"z3: {peer}",
        ratio(peer.seconds, ours.seconds, peer.timed_out),
        verdict * (clauses == 10_000),
    )


def rows():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        yield compared(folder, 10_000)
        yield compared(folder, 10_000, perturb, ", perturbed")
        yield compared(folder, 10_000, flip_a_literal, ", one weight negated", "refuted")
        yield compared(folder, 100_000)

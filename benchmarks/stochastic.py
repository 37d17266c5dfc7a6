"""Fid_prob of recurrent stochastic networks, beyond enumeration."""

import json
import re
import sys
import tempfile
from pathlib import Path
from random import Random

from benchmarks.harness import NESYFORMAL, Row, ratio, run

TITLE = "Stochastic networks"
METHOD = """Whole processes, from a theory file that claims a least `fidelity` for `x0 | x1 | ~x2`. In a *dense* network
every logistic neuron reads all the others with random weights, and all update at once; the fidelity is irrational,
and the verdict rests on an enclosure. Enumeration lists every transition in a numpy matrix, which has 2 GB at 14
neurons, and iterates it until it settles, with no bound on its error. A *ring* of Bernoulli neurons has an exact
fidelity, as does a Boltzmann machine with base 2 on a ladder."""

LISTED = 14


def dense(size):
    random = Random(0)

    def weight():
        return random.randint(-20, 20) / 10

    return {
        f"x{i}": {
            "activation": "logistic",
            "bias": weight(),
            "weights": {f"x{j}": weight() for j in range(size)},
        }
        for i in range(size)
    }


def ring(size):
    """Every other neuron is a noisy copy, and the rest are gates."""
    neurons = {}
    for i in range(size):
        a, b = f"x{(i - 1) % size}", f"x{(i + 2) % size}"
        noisy = {"activation": "bernoulli", "bias": 0.25, "weights": {a: 0.5}}
        neurons[f"x{i}"] = {"bias": -1, "weights": {a: 1, b: 1}} if i % 2 else noisy
    return neurons


def ladder(size):
    random = Random(0)
    neurons = {
        f"x{i}": {"activation": "logistic", "bias": random.randint(-2, 2), "weights": {}} for i in range(size)
    }
    for i, j in [*((i, i + 2) for i in range(size - 2)), *((i, i + 1) for i in range(0, size, 2))]:
        neurons[f"x{i}"]["weights"][f"x{j}"] = neurons[f"x{j}"]["weights"][f"x{i}"] = random.randint(-2, 2)
    return neurons


def enumerated_fidelity(neurons):
    import numpy

    size = len(neurons)
    bits = numpy.arange(2**size)[:, None] >> numpy.arange(size) & 1
    matrix = numpy.empty((2**size, 2**size))
    matrix[:, 0] = 1
    for k, neuron in enumerate(neurons.values()):
        firing = 1 / (1 + numpy.exp(-(bits @ list(neuron["weights"].values()) + neuron["bias"])))[:, None]
        numpy.multiply(matrix[:, : 1 << k], firing, out=matrix[:, 1 << k : 2 << k])
        matrix[:, : 1 << k] *= 1 - firing
    before, mass = 0, numpy.full(2**size, 2.0**-size)
    while abs(mass - before).sum() > 1e-10:
        before, mass = mass, mass @ matrix
    return mass @ (bits[:, 0] | bits[:, 1] | 1 - bits[:, 2])


def rows():
    with tempfile.TemporaryDirectory() as folder:
        theory = Path(folder, "theory.toml")
        theory.write_text(
            '[network]\nfile = "network.json"\n[knowledge]\nlogic = "propositional"\ntext = "x0 | x1 | ~x2"\n'
            '[[claims]]\nkind = "fidelity"\nat_least = 0.25\n'
        )

        def ours(neurons, **options):
            Path(folder, "network.json").write_text(json.dumps({"neurons": neurons, **options}))
            done = run([*NESYFORMAL, "check", "--json", "--timeout", 60, theory], 70, repeats=2)
            result = json.loads(done.output)["results"][0]
            kind = "exact" if result["value"] else "enclosed"
            return done, result["reason"], f"{result['verdict']}, {kind}, {done}, {done.megabytes:.0f} MB"

        done, reason, shown = ours(dense(LISTED))
        peer = run([sys.executable, "-m", "benchmarks.stochastic", LISTED], 120)
        low, high = map(float, re.findall(r"\d\.\d+", reason))
        assert low - 1e-8 < float(peer.output) < high + 1e-8, (reason, peer.output)
        theirs = f"enumeration {peer}, {peer.megabytes:.0f} MB"
        yield Row(
            f"dense, {LISTED} neurons", shown, theirs, ratio(peer.seconds, done.seconds), "10×, under 2 GB"
        )
        for work, neurons, options in [
            ("dense, 16 neurons", dense(16), {}),
            ("dense, asynchronous, 16 neurons", dense(16), {"type": "asynchronous"}),
            ("ring, 14 neurons", ring(14), {}),
            ("Boltzmann machine, 100 neurons", ladder(100), {"type": "asynchronous", "base": 2}),
        ]:
            yield Row(work, ours(neurons, **options)[2], target="under 2 GB")


if __name__ == "__main__":
    print(enumerated_fidelity(dense(int(sys.argv[1]))))

"""`one-step` as a z3 script with PbGe, for each folder that holds network.json and program.lp."""

import json
import sys
from decimal import Decimal
from functools import cache
from pathlib import Path

import z3


def read(folder):
    """The neurons with whole-number weights, the computation time, and each atom's rule bodies."""
    table = json.loads((folder / "network.json").read_text(), parse_float=Decimal)
    neurons = {}
    for name, neuron in table["neurons"].items():
        numbers = [neuron["bias"], *neuron["weights"].values()]
        scale = 10 ** max(-Decimal(number).as_tuple().exponent for number in numbers)
        neurons[name] = (
            {source: int(w * scale) for source, w in neuron["weights"].items()},
            int(numbers[0] * scale),
        )
    bodies = {name: [] for name, neuron in table["neurons"].items() if not neuron.get("hidden")}
    for line in (folder / "program.lp").read_text().splitlines():
        head, body = line.rstrip(".").split(" :- ")
        bodies[head].append([(literal.split()[-1], " " not in literal) for literal in body.split(", ")])
    return neurons, table["steps"], bodies


def check(folder):
    neurons, steps, bodies = read(folder)

    @cache
    def value(name, time):
        if time == 0:
            return z3.Bool(name)
        weights, bias = neurons[name]
        terms = [(value(source, time - 1), weight) for source, weight in weights.items()]
        return z3.PbGe(terms, -bias) if terms else z3.BoolVal(bias >= 0)

    def derived(atom):
        return z3.Or(
            [
                z3.And([value(a, 0) if sign else z3.Not(value(a, 0)) for a, sign in body])
                for body in bodies[atom]
            ]
        )

    solver = z3.SolverFor("QF_FD")
    solver.add(z3.Or([z3.Xor(value(atom, steps), derived(atom)) for atom in bodies]))
    print("proved" if solver.check() == z3.unsat else "refuted")


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        check(Path(argument))

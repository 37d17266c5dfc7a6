"""`one-step` for a banded tanh network as a z3 script: a query in linear arithmetic for each atom."""

import json
import math
import sys
from decimal import Decimal
from pathlib import Path

import z3


def number(value):
    return f"(- {abs(Decimal(value)):f})" if value < 0 else f"{Decimal(value):f}"


def query(network, atom, bodies):
    """A tanh unit is any value in [-1, 1] that is in the band, and of the right sign, if its input is large."""
    band = number(network["band"])
    needed = f"{math.atanh(network['band']) / float(network['slope']) + 1e-9:.12f}"
    declared, lines = set(), []

    def value(name, time):
        if (own := f"{name}@{time}") in declared:
            return own
        declared.add(own)
        neuron = network["neurons"][name]
        lines.append(f"(declare-const {own} Real) (assert (<= (- 1) {own} 1))")
        true, false = f"(>= {own} {band})", f"(<= {own} (- {band}))"
        if time == 0:
            lines.append(f"(assert (or {true} {false}))")
            return own
        terms = [
            f"(* {number(w)} {value(source, time - 1)})" for source, w in neuron.get("weights", {}).items()
        ]
        total = f"(+ 0 {number(neuron.get('bias', 0))} {' '.join(terms)})"
        if neuron["activation"] == "linear":
            lines.append(f"(assert (= {own} {total}))")
        else:
            lines.append(f"(assert (=> (>= {total} {needed}) {true}))")
            lines.append(f"(assert (=> (<= {total} (- {needed})) {false}))")
        return own

    fired = [
        " ".join(f"({'>' if sign else '<'} {value(name, 0)} 0)" for name, sign in body) for body in bodies
    ]
    derived = f"(or false {' '.join(f'(and true {each})' for each in fired)})"
    last = value(atom, network["steps"])
    return "\n".join([*lines, f"(assert (ite {derived} (< {last} {band}) (> {last} (- {band}))))"])


def check(folder):
    network = json.loads((folder / "network.json").read_text(), parse_float=Decimal)
    bodies = {name: [] for name, neuron in network["neurons"].items() if not neuron.get("hidden")}
    for line in (folder / "program.lp").read_text().splitlines():
        head, body = line.rstrip(".").split(" :- ")
        bodies[head].append([(literal.split()[-1], " " not in literal) for literal in body.split(", ")])
    context = z3.main_ctx().ref()
    z3.Z3_eval_smtlib2_string(context, "(set-logic QF_LRA)")
    for atom in bodies:
        script = f"(push) {query(network, atom, bodies[atom])} (check-sat) (pop)"
        if (answer := z3.Z3_eval_smtlib2_string(context, script).strip()) != "unsat":
            return "refuted" if answer == "sat" else answer
    return "proved"


if __name__ == "__main__":
    print(check(Path(sys.argv[1])))

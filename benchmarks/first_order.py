"""First-order theories far beyond enumeration, through the command line."""

import json
import sys
import tempfile
from itertools import count
from pathlib import Path

from benchmarks.harness import NESYFORMAL, PEERS, Row, ratio, run

TITLE = "First-order logic"
METHOD = """
Whole processes, each ending in `proved` for `semantic-encoding`. *Parity* and *Comparator* are I_DAT encodings
under intersection, whose addresses spell one and two numbers. *Friends* has a neuron for each atom, under
union, with a counting quantifier. The peer enumerates every interpretation, 65,536 at a time in the bits of an
integer, with the sentences as Python code. It is compared at the largest size that it finishes in 30 s.
"""


def _distributed(size, addresses, unit, sentences, atom):
    places = range((size - 1).bit_length())[::-1]
    held = "\n".join(f"{name}{k} = {{ held = true }}" for name in addresses for k in places)
    spelled = ", ".join(f"{name} = {json.dumps([f'{name}{k}' for k in places])}" for name in addresses)
    return f"""
[network.neurons]
{held}
truth = {unit}

[knowledge]
logic = "first-order"
domain = {size}
text = {json.dumps(chr(10).join(sentences))}

[encoding]
type = "distributed"
aggregation = "intersection"
addresses = {{ {spelled} }}
atoms = {{ truth = "{atom}" }}

[[claims]]
kind = "semantic-encoding"
"""


def parity(size):
    """`size` ground atoms."""
    sentences = ["~Odd(0)", f"forall x: x < {size - 1} -> Odd(x) ^ Odd(x + 1)"]
    return _distributed(size, "x", "{ bias = -1, weights = { x0 = 1 } }", sentences, "Odd(x)")


def comparator(size):
    """size² ground atoms."""
    weights = ", ".join(f"x{k} = {-(2**k)}, y{k} = {2**k}" for k in range((size - 1).bit_length()))
    sentences = [
        "forall x, y: ~(Less(x, y) & Less(y, x))",
        f"forall x: x < {size - 1} -> Less(x, x + 1)",
        f"forall x, y: y < {size - 1} & Less(x, y) -> Less(x, y + 1)",
    ]
    return _distributed(size, "xy", f"{{ bias = -1, weights = {{ {weights} }} }}", sentences, "Less(x, y)")


def friends(size):
    """2 size² + size ground atoms."""
    people, lines = range(size), []
    for x in people:
        for y in people:
            weights = f'"Likes({x},{y})" = 1, "Likes({y},{x})" = 1' if x != y else f'"Likes({x},{x})" = 2'
            lines.append(f'"Likes({x},{y})" = {{ held = true }}')
            lines.append(f'"Friends({x},{y})" = {{ bias = -2, weights = {{ {weights} }} }}')
        weights = ", ".join(f'"Friends({x},{y})" = 1' for y in people)
        lines.append(f'"Popular({x})" = {{ bias = -2, weights = {{ {weights} }} }}')
    neurons = "\n".join(lines)
    return f'''
[network.neurons]
{neurons}

[knowledge]
logic = "first-order"
domain = {size}
text = """
forall x, y: Friends(x, y) <-> Likes(x, y) & Likes(y, x)
forall x: Popular(x) <-> exists>=2 y: Friends(x, y)
"""

[[claims]]
kind = "semantic-encoding"
'''


def _check(folder, text, *options):
    path = Path(folder, "theory.toml")
    path.write_text(text)
    done = run([*NESYFORMAL, "check", path, "--jobs", "1", *options], timeout=60)
    assert done.code == 0, done.output
    return done


def rows():
    with tempfile.TemporaryDirectory() as folder:
        for size in count(28):
            attempt = run([sys.executable, PEERS / "interpretations.py", size], timeout=30)
            if attempt.timed_out:
                break
            assert attempt.output.strip() == "proved", attempt.output
            largest, peer = size, attempt
        ours = _check(folder, parity(largest))
        gain = ratio(peer.seconds, ours.seconds)
        yield Row(f"Parity, {largest} ground atoms", str(ours), f"enumeration {peer}", gain, "10×")
        for name, atoms, text in (
            ("Parity", 10_000, parity(10_000)),
            ("Comparator", 10_000, comparator(100)),
            ("Friends", 10_153, friends(71)),
            ("Comparator", 90_000, comparator(300)),
        ):
            ours = _check(folder, text)
            yield Row(
                f"{name}, {atoms:,} ground atoms", f"{ours}, {ours.megabytes:.0f} MB", target="under 2 GB"
            )
        proofs = Path(folder, "proofs")
        ours, again = (
            _check(folder, comparator(100), "--proofs", proofs),
            run([*NESYFORMAL, "recheck", proofs]),
        )
        assert again.code == 0, again.output
        yield Row("Comparator, 10,000 ground atoms, with a certificate", f"{ours}; recheck {again}")

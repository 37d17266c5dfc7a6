"""How fast `check_encoder` proves instances, and whether it finds planted bugs."""

import io
import tempfile
import time
from contextlib import redirect_stdout

from benchmarks.harness import Row, ratio, seconds
from nesyformal.encoders.core import encode
from nesyformal.testing import EncoderFailure, check_encoder
from nesyformal.testing.families import FAMILIES
from tests.testing.planted import BUGS, counter

TITLE = "Checking encoders"
METHOD = """One core. Rates include making each knowledge base and running the encoder. The peer is what an encoder's
author would otherwise write: the same `one-step` question put to z3 (`QF_FD`, pseudo-Boolean constraints, one
solver with push and pop), on the same programs. The bugs are those of `tests/testing/planted.py`."""


def rate(*arguments, **options):
    with redirect_stdout(io.StringIO()):
        report = check_encoder(*arguments, **options)
    return report.proved, report.proved / report.seconds


def z3_rate(size):
    import z3

    family, solver, proved = FAMILIES["program"], z3.SolverFor("QF_FD"), 0
    started = time.perf_counter()
    for sketch in family.every(3, size):
        program = family.knowledge(sketch)
        network = encode(program)
        state = [z3.Bool(name) for name in network.names]
        start = dict(zip(network.names, state))
        for _ in range(network.steps):
            terms = [[(state[s], w) for s, w in zip(unit.sources, unit.weights)] for unit in network.units]
            state = [
                z3.PbGe(own, -unit.bias) if own else z3.BoolVal(unit.bias >= 0)
                for own, unit in zip(terms, network.units)
            ]
        wrong = []
        for atom, rules in program.definitions.items():
            bodies = [[start[a] for a in r.positive] + [z3.Not(start[a]) for a in r.negative] for r in rules]
            wrong.append(z3.Xor(state[network.index[atom]], z3.Or([z3.And(body) for body in bodies])))
        solver.push()
        solver.add(z3.Or(wrong))
        assert solver.check() == z3.unsat
        solver.pop()
        proved += 1
    return proved / (time.perf_counter() - started)


def rows():
    target = "500 a second"
    count, ours = rate(encode, size=5, examples=0)
    theirs = z3_rate(5)
    work = f"CORE, `one-step`, all {count:,} programs of up to 5 symbols"
    yield Row(work, f"{ours:,.0f} a second", f"z3: {theirs:,.0f} a second", ratio(ours, theirs), target)
    for work, encoder, family, options in [
        ("CORE, `one-step`, the default run", encode, "program", {}),
        ("CORE, `semantic-encoding`, acyclic programs", encode, "acyclic", {"claims": "semantic-encoding"}),
        ("a counting network, `semantic-encoding`, CNFs", counter, "cnf", {}),
        (
            "CORE, `one-step`, random programs of up to 10 rules",
            encode,
            "program",
            {"size": 0, "examples": 1000},
        ),
    ]:
        count, ours = rate(encoder, family, **options)
        yield Row(
            f"{work} ({count:,} instances)",
            f"{ours:,.0f} a second",
            target=target * (options.get("size") != 0),
        )
    sizes, times = [], []
    for encoder, family in BUGS.values():
        started = time.perf_counter()
        with tempfile.TemporaryDirectory() as folder:
            try:
                rate(encoder, family, save_to=folder)
            except EncoderFailure as failure:
                sizes.append(len(str(failure.knowledge).splitlines()))
        times.append(time.perf_counter() - started)
    found = f"{len(sizes)} found, each within {seconds(max(times))}, shrunk to at most {max(sizes)} rules"
    yield Row(f"{len(BUGS)} planted bugs", found, target="12, and 3 rules")

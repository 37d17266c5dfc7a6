import json
import random
import tempfile
from pathlib import Path

from benchmarks.boolean_networks import random_network
from benchmarks.harness import NESYFORMAL, Row, run
from benchmarks.programs import noisy_network, random_program, write_theory

TITLE = "Ten times the size"
METHOD = """
Whole processes at 10,000 and at 100,000 rules, clauses or neurons, with claims that structure alone decides, so that
the time is that of the reader, encoder or report. The ratio is of the two times; linear growth gives about 10 or less.
"""
SIZES = (10_000, 100_000)


def check(folder, theory, *options, **files):
    for suffix, text in files.items():
        (folder / f"input.{suffix}").write_text(text)
    (folder / "scaled.toml").write_text(theory)
    return ["check", folder / "scaled.toml", *options]


def clauses(size):
    draw = random.Random(0)
    return [[draw.choice((1, -1)) * atom for atom in draw.sample(range(1, size), 3)] for _ in range(size)]


def formulas(size, prefix=""):
    return "".join(
        prefix + " | ".join(f"{'~' * (literal < 0)}x{abs(literal)}" for literal in clause) + "\n"
        for clause in clauses(size)
    )


def jobs(folder, size):
    """Each job's name and its words for the command line."""
    converges = '[[claims]]\nkind = "converges"\n'
    beside = (
        '[network.neurons]\na = {}\n[knowledge]\nlogic = "propositional"\nfile = "input.%s"\n' + converges
    )
    yield "read formulas", check(folder, beside % "txt", txt=formulas(size))
    dimacs = f"p cnf {size} {size}\n" + "".join(f"{a} {b} {c} 0\n" for a, b, c in clauses(size))
    yield "read DIMACS", check(folder, beside % "cnf", cnf=dimacs)
    (folder / "input.bnet").write_text("".join(random_network(size, 0)))
    yield "read .bnet", ["simulate", folder / "input.bnet", "-n", 1]

    rules, inputs = random_program(size // 4, size, levels=10)
    inline = "".join(
        f"{name} = {json.dumps(neuron, separators=(', ', ' = '))}\n"
        for name, neuron in noisy_network(size // 4, rules, inputs)["neurons"].items()
    )
    yield "read TOML", check(folder, f"[network.neurons]\n{inline}{converges}")
    theory = write_theory(folder, size, ["one-step"], levels=10)
    yield "read JSON and ASP", ["check", theory]
    for method in ("core", "cilp", "kbann"):
        yield f"encode {method}", ["encode", method, folder / "program.lp", "-o", folder / "encoded.json"]
    (folder / "input.txt").write_text(formulas(size, "2: "))
    yield "encode hopfield", ["encode", "hopfield", folder / "input.txt", "-o", folder / "encoded.json"]

    with open(folder / "program.lp", "a") as program:
        program.write(f"a{size // 8}.\n")
    for report in (["--json"], ["--junit", folder / "report.xml"], ["--html", folder / "report.html"]):
        yield f"refute, with {report[0]}", ["check", theory, *report]


def rows():
    measured = {}
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            for work, words in jobs(Path(folder), size):
                done = run([*NESYFORMAL, *words])
                assert done.code == work.startswith("refute"), (work, done.output[-500:])
                measured.setdefault(work, []).append(done)
    for work, (small, large) in measured.items():
        figures = [f"{done}, {done.megabytes:,.0f} MB" for done in (large, small)]
        yield Row(
            work,
            figures[0],
            f"at a tenth: {figures[1]}",
            f"{large.seconds / small.seconds:.1f} times",
            "linear",
        )

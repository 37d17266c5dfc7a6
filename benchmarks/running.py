import random
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import CORPUS, NESYFORMAL, PEERS, ROOT, Row, ratio, run
from benchmarks.one_step import certificates, proving
from benchmarks.programs import write_theory

TITLE = "Start-up, many small claims, and one hard claim"
METHOD = """
Whole processes; the first two rows are the best of several runs. The small theories are `one-step` on noisy networks
for programs of 6 atoms and 10 rules, three files each. The hard claims say that an unsatisfiable random 3-CNF formula
over held neurons fails in every limit state, so all their time is SAT search; cubes change that search, so the gain
can pass 2×. The ACAS Xu instance is our slowest in the corpus.
"""


def hard_theory(folder, variables, seed):
    draw = random.Random(seed)
    clauses = [
        " | ".join(draw.choice(["", "~"]) + f"x{number}" for number in draw.sample(range(variables), 3))
        for _ in range(int(variables * 4.6))
    ]
    neurons = "".join(f"x{number} = {{ held = true }}\n" for number in range(variables))
    folder.mkdir()
    claim = f'[[claims]]\nkind = "entails"\nformula = "~(({") & (".join(clauses)}))"\n'
    (folder / "theory.toml").write_text(f"[network.neurons]\n{neurons}{claim}")
    return folder / "theory.toml"


def rows():
    ours = run([*NESYFORMAL, "check", ROOT / "theories/paper/example_3_1.toml"], repeats=10)
    numpy = run([sys.executable, "-c", "import numpy"], repeats=10)
    yield Row(
        "Example 3.1", str(ours), f"`import numpy`: {numpy}", ratio(numpy.seconds, ours.seconds), "0.25×"
    )
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        small = [
            write_theory(scratch / "small" / str(seed), 10, ["one-step"], 6, seed=seed)
            for seed in range(1000)
        ]
        ours = run([*NESYFORMAL, "check", scratch / "small"], repeats=3)
        z3 = run([sys.executable, PEERS / "z3_one_step.py", *(theory.parent for theory in small)], repeats=2)
        assert ours.code == 0 and z3.output.count("proved") == len(small)
        yield Row(
            "1,000 small theories",
            str(ours),
            f"z3, one process: {z3}",
            ratio(z3.seconds, ours.seconds),
            "10×",
        )
        for seed in (1, 2):
            theory = hard_theory(scratch / f"hard{seed}", 300, seed)
            one, two = proving(theory, "--jobs", 1), proving(theory, "--jobs", 2)
            work = f"a hard claim on 2 cores, seed {seed}"
            yield Row(work, str(two), f"ourselves on 1: {one}", ratio(one.seconds, two.seconds), "1.7×")
        yield from certificates("that claim on 1 core", theory, one)
    hardest = [
        CORPUS / "vnn" / "acasxu" / name for name in ("ACASXU_run2a_1_1_batch_2000.onnx", "prop_6.vnnlib")
    ]
    one, two = (run([*NESYFORMAL, "vnnlib", *hardest, "--jobs", jobs], repeats=2) for jobs in (1, 2))
    assert one.output == two.output == "unsat\n"
    work = "ACAS Xu 1-1, property 6, on 2 cores"
    yield Row(work, str(two), f"ourselves on 1: {one}", ratio(one.seconds, two.seconds), "1.7×")

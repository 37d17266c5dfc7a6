import sys
import tempfile
from pathlib import Path

from benchmarks.harness import NESYFORMAL, PEERS, Row, ratio, run, seconds
from benchmarks.programs import write_theory

TITLE = "Large logic programs"
METHOD = """
Whole processes from files; every claim is proved, and our first two figures are the best of three runs. Programs are
random, with four rules an atom and one to five literals a rule. Their networks come from `benchmarks/programs.py`,
not from our encoder, and every weight and bias is off by up to 3%. The dense network also has noise of up to 0.0001
between every atom and every rule. ABC reads only gates, so its time includes a Python script that turns each neuron
into an adder, or into a decision diagram, which already removes the noise, as our simplifier does. Our time goes on
reading exact decimals and hashing gates in Python; no solver runs.
At a million clauses a quarter of it is page faults. z3's time at 100,000 varies by half between runs.
"""


def proving(theory, *options, repeats=1):
    done = run([*NESYFORMAL, "check", theory, *options], 600, repeats)
    assert done.code == 0, done.output
    return done


def against(work, ours, name, peer, target=""):
    assert peer.timed_out or "proved" in peer.output or "are equivalent" in peer.output, peer.output
    gain = ratio(peer.seconds, ours.seconds, peer.timed_out)
    return Row(work, f"{ours}, {ours.megabytes:,.0f} MB", f"{name}: {peer}", gain, target)


def abc(theory, style, timeout):
    return run([sys.executable, PEERS / "abc_circuits.py", "cec", theory.parent, style], timeout)


def certificates(work, theory, plain):
    proofs = theory.parent / "proofs"
    writing, checking = proving(theory, "--proofs", proofs), run([*NESYFORMAL, "recheck", proofs])
    assert checking.code == 0, checking.output
    for job, done in (("with `--proofs`", writing), ("`recheck`", checking)):
        yield Row(
            f"{work}, {job}", str(done), f"plain check: {plain}", ratio(plain.seconds, done.seconds), "0.5×"
        )


def rows():
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for clauses in (10_000, 100_000):
            theory = write_theory(scratch / str(clauses), clauses, ["one-step"])
            ours, work, target = (
                proving(theory, repeats=3),
                f"`one-step`, {clauses:,} clauses",
                "30×" * (clauses > 10_000),
            )
            z3 = run([sys.executable, PEERS / "z3_one_step.py", theory.parent], 120)
            yield against(work, ours, "z3 `PbGe`", z3, target)
            yield against(
                work, ours, "ABC `&cec`, adders", abc(theory, "adders", 120 if target else 30), target
            )
            yield against(work, ours, "ABC `&cec`, diagrams", abc(theory, "diagrams", 120), target)
        yield from certificates(work, theory, ours)
        for kind in ("theorem-4.1", "semantic-encoding"):
            theory = write_theory(scratch / kind, 100_000, [kind], levels=100)
            deep, work = proving(theory), f"`{kind}`, 100,000 clauses, 100 levels"
            yield Row(work, f"{seconds(deep.seconds)}, {deep.megabytes:,.0f} MB", target="finishes")
        yield from certificates(work, theory, deep)
        theory = write_theory(scratch / "dense", 1000, ["one-step"], atoms=500, dense=1e-4)
        work = "`one-step`, 500 atoms, dense noise"
        yield against(work, proving(theory), "ABC `&cec`, diagrams", abc(theory, "diagrams", 30), "proved")
        # Last, since a child's peak memory starts from that of this process.
        huge = proving(write_theory(scratch / "huge", 1_000_000, ["one-step"]))
        growth = f"{huge.seconds / ours.seconds:.1f} times as long as for 100,000"
        yield Row(
            "`one-step`, 1,000,000 clauses",
            f"{huge}, {huge.megabytes:,.0f} MB; {growth}",
            target="linear, 8 GB",
        )

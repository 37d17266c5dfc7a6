import csv
import json
import random
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

from benchmarks.harness import CORPUS, NESYFORMAL, PEERS, Row, ratio, run, seconds
from benchmarks.peers.fixed_points import rules

TITLE = "Attractors and convergence of Boolean networks"
METHOD = """
Whole processes, on the corpus's 33 published networks, with 10 s for each. Counts are compared wherever both tools
finish. BoolNet runs `sat.exhaustive` on the symbolic network. For fixed points the peer's time on each network is the
better of AEON's symbolic count and clingo's enumeration; most of these networks take milliseconds, so the total is
mainly start-up, which is longer for us. ABC gets convergence as a safety property with a saved state, 30 s, and is
timed without the conversion to gates. Random networks have two inputs and a random truth table at each node.
"""
BOOLNET = """suppressMessages(library(BoolNet)); net <- loadNetwork(commandArgs(TRUE)[1], symbolic=TRUE)
cat(length(getAttractors(net, type="synchronous", method="sat.exhaustive")$attractors))"""


def finished(done):
    return done.code == 0 and not done.timed_out


def attractors(paths, scratch):
    ours, theirs = {}, {}
    for path in paths:
        complete = scratch / "inputs_held.bnet"
        complete.write_text(
            "targets, factors\n" + "".join(f"{name}, {rule}\n" for name, rule in rules(path).items())
        )
        mine, peer = (
            run([*NESYFORMAL, "limits", path, "--json"], 10),
            run(["Rscript", "-e", BOOLNET, complete], 10),
        )
        if finished(mine):
            ours[path] = mine.seconds
        if finished(peer):
            theirs[path] = peer.seconds
            assert not finished(mine) or json.loads(mine.output)["attractors"] == int(
                peer.output.split()[-1]
            ), path
    mean = geometric_mean(theirs[path] / ours[path] for path in theirs if path in ours)
    mine = f"{len(ours)} finished, with {len(ours.keys() & theirs)} of the peer's"
    return Row(
        "all attractors", mine, f"BoolNet: {len(theirs)} finished", f"{ratio(mean, 1)} (geometric mean)", "2×"
    )


def fixed_points(paths):
    solved, pairs = 0, []
    for path in paths:
        mine = run([*NESYFORMAL, "limits", path, "--json", "--fixed-only"], 10)
        peers = [
            run([sys.executable, PEERS / "fixed_points.py", tool, path], 10) for tool in ("aeon", "clingo")
        ]
        solved += finished(mine)
        if peers := list(filter(finished, peers)):
            assert {int(peer.output) for peer in peers} == {json.loads(mine.output)["fixed_points"]}, path
            pairs.append((min(peer.seconds for peer in peers), mine.seconds))
    theirs, ours = map(sum, zip(*pairs))
    mine = f"{solved} finished; {seconds(ours)} on the peers' {len(pairs)}"
    return Row("counting fixed points", mine, f"AEON or clingo: {seconds(theirs)}", ratio(theirs, ours), "2×")


def random_network(size, seed):
    draw = random.Random(seed)
    for node in range(size):
        a, b = draw.sample(range(size), 2)
        rows = [f"{x}v{a} & {y}v{b}" for x in ("", "!") for y in ("", "!") if draw.random() < 0.5]
        yield f"v{node}, {' | '.join(rows) or 0}\n"


def counter(bits, stops):
    full = " & ".join(f"b{bit}" for bit in range(bits)) if stops else "0"
    for bit in range(bits):
        carry = " & ".join(["1", *(f"b{lower}" for lower in range(bit))])
        yield f"b{bit}, (b{bit} & !({carry})) | (!b{bit} & {carry}) | ({full})\n"


def convergence(work, lines, scratch):
    (scratch / "network.bnet").write_text("".join(lines))
    (scratch / "theory.toml").write_text('[network]\nfile = "network.bnet"\n[[claims]]\nkind = "converges"\n')
    mine = run([*NESYFORMAL, "check", scratch / "theory.toml", "--json", "--timeout", 60])
    verdict = json.loads(mine.output)["results"][0]["verdict"]
    peer = run([sys.executable, PEERS / "abc_circuits.py", "pdr", scratch / "network.bnet"], 30)
    alone = peer.seconds if peer.timed_out else float(peer.output.split()[-1])
    assert (
        peer.timed_out or verdict == "unknown" or ("Property proved" in peer.output) == (verdict == "proved")
    )
    gain = ratio(alone, mine.seconds, peer.timed_out) if verdict != "unknown" else ""
    theirs = f"ABC `pdr`: {peer if peer.timed_out else seconds(alone)}"
    return Row(f"`converges`, {work}", f"{verdict}, {mine}", theirs, gain, "10×")


def rows():
    with open(CORPUS / "bnet" / "expected.csv") as table:
        paths = [CORPUS / "bnet" / row["file"] for row in csv.DictReader(table)]
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        yield attractors(paths, scratch)
        yield fixed_points(paths)
        for seed in range(3):
            yield convergence(f"5,000 random nodes, seed {seed}", random_network(5000, seed), scratch)
        yield convergence("20-bit counter that wraps", counter(20, False), scratch)
        yield convergence("20-bit counter that stops", counter(20, True), scratch)

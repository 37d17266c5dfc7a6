"""What the topics on graphs and strings share: one claim through the command line, and its enumeration."""

import json
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.harness import NESYFORMAL, PEERS, Row, ratio, run
from nesyformal import save_network

PEER_SECONDS = 30


def _saved(network, folder):
    save_network(network, Path(folder, "network.json"))
    return Path(folder, "network.json")


def _checked(folder, formula, bound, *options):
    path = Path(folder, "theory.toml")
    claim = f'kind = "classifier"\nformula = "{formula}"\n{bound}'
    path.write_text(f'[network]\nfile = "network.json"\n[[claims]]\n{claim}\n')
    done = run([*NESYFORMAL, "check", path, "--jobs", "1", "--json", "--timeout", "60", *options])
    return done, json.loads(done.output)["results"][0]["verdict"]


def measured(work, network, formula, bound, certified=False):
    with tempfile.TemporaryDirectory() as folder:
        _saved(network, folder)
        proofs = Path(folder, "proofs")
        done, verdict = _checked(folder, formula, bound, *(["--proofs", proofs] if certified else []))
        figure = f"{verdict}, {done}, {done.megabytes:.0f} MB"
        if certified:
            again = run([*NESYFORMAL, "recheck", proofs])
            assert again.code == 0, again.output
            figure += f"; recheck {again}"
    return Row(work, figure, target="under 2 GB")


def against_enumeration(work, network, formula, option, sizes):
    """At the last of `sizes` that the peer finishes."""
    with tempfile.TemporaryDirectory() as folder:
        path = _saved(network, folder)
        for size in sizes:
            attempt = run([sys.executable, PEERS / "structures.py", path, size], timeout=PEER_SECONDS)
            if attempt.timed_out:
                break
            largest, peer = size, attempt
        ours, verdict = _checked(folder, formula, f"{option} = {largest}")
    assert verdict == peer.output.strip() == "proved", (verdict, peer.output)
    return Row(
        work.format(largest), str(ours), f"enumeration {peer}", ratio(peer.seconds, ours.seconds), "10×"
    )


def apart(build, *arguments):
    """In a process of its own: a child's peak memory counts that of its parent, which torch would swell."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(build, *arguments).result()


def train(parameters, batch, steps):
    """`batch()` gives logits and their labels."""
    import torch

    optimiser = torch.optim.Adam(parameters, 1e-2)
    for _ in range(steps):
        logits, labels = batch()
        optimiser.zero_grad()
        torch.nn.functional.binary_cross_entropy_with_logits(logits[..., 0], labels.float()).backward()
        optimiser.step()

"""A trained network, proved equal to the DNF that it was trained on."""

import json
import random
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import NESYFORMAL, PEERS, Row, ratio, run, seconds

TITLE = "A trained classifier equals its formula"
METHOD = """
An n-32-16-1 ReLU network is trained on a random DNF of 4 literals a term, with a term for every 4 inputs, so
that each input occurs in it (at most 8 terms; further inputs are distractors that the network also sees).
Whole processes from an ONNX file, one thread each. Our proof also covers float32 rounding; the peers' do not.
The peers are batched enumeration in torch, z3 with `If` for each ReLU, and HiGHS with big-M constraints from
interval bounds.
"""
PEER_SECONDS = 60


def random_dnf(inputs, terms, seed):
    """Terms as lists of signed input numbers, counted from 1."""
    draw = random.Random(seed)
    order = draw.sample(range(1, inputs + 1), inputs) * (4 * terms // inputs + 1)
    return [[draw.choice((-1, 1)) * k for k in order[4 * term : 4 * term + 4]] for term in range(terms)]


def train(inputs, dnf, steps=4000):
    import torch
    from torch import nn

    torch.manual_seed(0)
    torch.set_num_threads(1)
    model = nn.Sequential(nn.Linear(inputs, 32), nn.ReLU(), nn.Linear(32, 16), nn.ReLU(), nn.Linear(16, 1))
    optimiser = torch.optim.AdamW(model.parameters(), 0.02, weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    signs = torch.zeros(inputs, len(dnf))
    for term, literals in enumerate(dnf):
        for literal in literals:
            signs[abs(literal) - 1, term] = 1 if literal > 0 else -1
    for _ in range(steps):
        # Uniform inputs rarely have every term just missed, or just one met, so part of the batch is made so.
        x = (torch.rand(512, inputs) < 0.5 + signs.sum(1) * (torch.rand(512, 1) - 0.5)).float()
        met = signs.T[torch.randint(len(dnf), (128,))]
        x[:128] = torch.where(met != 0, (met + 1) / 2, x[:128])
        x[128:256] = (signs.sum(1) > 0) * 1.0 + (signs.sum(1) == 0) * x[128:256]
        for literals in dnf:
            flipped = torch.tensor(literals).abs()[torch.randint(4, (128,))] - 1
            x[torch.arange(128, 256), flipped] = 1 - x[torch.arange(128, 256), flipped]
        wanted = ((2 * x - 1) @ signs == 4).any(1).float()
        optimiser.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(model(2 * x - 1)[:, 0], wanted).backward()
        optimiser.step()
        schedule.step()
    with torch.no_grad():  # trained on ±1, which is easier; from here on it takes 0 and 1
        model[0].bias -= model[0].weight.sum(1)
        model[0].weight *= 2
    return model


def write_case(folder, inputs, terms):
    """The theory, and the same question as JSON for the peers."""
    from nesyformal.formats.torch_import import onnx_bytes

    dnf = random_dnf(inputs, terms, inputs)
    model = train(inputs, dnf)
    stem = folder / f"dnf_{inputs}_{terms}"
    stem.with_suffix(".onnx").write_bytes(onnx_bytes(model, inputs))
    formula = " | ".join(" & ".join("~" * (k < 0) + f"x_{abs(k) - 1}" for k in term) for term in dnf)
    stem.with_suffix(".toml").write_text(
        f'[network]\nfile = "{stem.name}.onnx"\ninputs = ["x[{inputs}]"]\noutputs = ["y"]\n\n'
        f'[[claims]]\nkind = "classifier"\noutput = "y"\nformula = "{formula}"\n'
    )
    layers = [(layer.weight.tolist(), layer.bias.tolist()) for layer in model[::2]]
    stem.with_suffix(".json").write_text(json.dumps({"dnf": dnf, "layers": layers}))
    return stem


def check(stem, *options, jobs=1, repeats=3):
    command = [*NESYFORMAL, "check", stem.with_suffix(".toml"), "--json", "--jobs", jobs, *options]
    ours = run(command, 90, repeats)
    return ours, "no answer" if ours.timed_out else json.loads(ours.output)["results"][0]["verdict"]


def rows():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for inputs, peers in [(16, ["z3", "highs"]), (28, ["torch", "highs"])]:
            stem = write_case(folder, inputs, inputs // 4)
            ours, verdict = check(stem)
            for peer in peers:
                limit = 600 if peer == "torch" else PEER_SECONDS
                theirs = run(
                    [sys.executable, PEERS / "classifier.py", peer, stem.with_suffix(".json")], limit
                )
                assert theirs.timed_out or theirs.output.split()[-1] == verdict, theirs.output
                yield Row(
                    f"{inputs}-32-16-1",
                    f"{verdict}, {ours}",
                    f"{ {'torch': 'enumeration', 'highs': 'HiGHS'}.get(peer, peer) }, {theirs}",
                    ratio(theirs.seconds, ours.seconds, theirs.timed_out),
                    "30×" if peer == "torch" else "100× where it finishes",
                )
        certified, _ = check(stem, "--proofs", folder / "proofs", repeats=1)
        again = run([*NESYFORMAL, "recheck", folder / "proofs"], repeats=3)
        assert again.code == 0, again.output
        figures = f"{seconds(certified.seconds)} to write, {seconds(again.seconds)} to recheck"
        yield Row("its certificate", figures, f"plain check, {ours}", target="at most 2× the plain check")
        for inputs in (40, 64):
            stem = write_case(folder, inputs, 8)
            ours, verdict = check(stem, "--timeout", 80, repeats=1)
            yield Row(f"{inputs}-32-16-1, 8 terms", f"{verdict}, {ours}", target="64 inputs")
        shared, verdict = check(stem, "--timeout", 80, jobs=2, repeats=1)
        speedup = ratio(ours.seconds, shared.seconds)
        yield Row("the same on 2 cores", f"{verdict}, {shared}", f"ourselves on 1, {ours}", speedup, "1.7×")

"""Training beside the `deepproblog` package and the bare network, and `query` beside `problog`."""

import json
import random
import sys
import tempfile
import time
import warnings
from itertools import product
from pathlib import Path

from benchmarks.harness import CORPUS, NESYFORMAL, Row, ratio, run, seconds

TITLE = "DeepProbLog programs"
METHOD = """
Training steps (forward, backward and Adam) on batches of 64 MNIST examples, on one thread, in examples for each
CPU second. Each side runs the same module, in turns, and its best turn counts. Grounding and compiling come
before the clock starts, and have rows of their own. DeepProbLog has its exact engine, its cache of circuits and
batched networks; it has no place for the prototypes' penalty, which costs a pass through the decoder, so we are
timed both without and with that. The bare network is trained on digit labels. Two digits use DeepProbLog's usual
program, without carries. `query` is timed as a whole process with an empty cache, and its answers are compared
with `problog`'s (SDD back end). Both ground with the same engine, so on the smallest programs our longer start-up
decides. The claims are on the MNIST example's model after one epoch.
"""
BATCH = 64
PROGRAM = """
nn(net, [X], Y, [0,1,2,3,4,5,6,7,8,9]) :: digit(X, Y).
addition(X, Y, Z) :- digit(X, A), digit(Y, B), Z is A + B.
number([], Result, Result).
number([H|T], Sofar, Result) :- digit(H, D), Next is D + 10 * Sofar, number(T, Next, Result).
addition(A, B, C, D, Z) :- number([A, B], 0, X), number([C, D], 0, Y), Z is X + Y.
"""


def networks():
    from torch import nn

    from examples.mnist_addition import make_encoder, make_networks

    def lenet():
        return nn.Sequential(
            *(
                nn.Conv2d(1, 6, 5),
                nn.MaxPool2d(2),
                nn.ReLU(),
                nn.Conv2d(6, 16, 5),
                nn.MaxPool2d(2),
                nn.ReLU(),
            ),
            *(nn.Flatten(), nn.Linear(256, 120), nn.ReLU(), nn.Linear(120, 84), nn.ReLU(), nn.Linear(84, 10)),
            nn.Softmax(1),
        )

    yield "the example's prototypes", make_networks()["reader"], 1
    yield "the example's encoder", nn.Sequential(make_encoder(10), nn.Softmax(1)), 1
    yield "DeepProbLog's LeNet", lenet(), 1
    yield "DeepProbLog's LeNet", lenet(), 2


def their_step(network, images, sums):
    with warnings.catch_warnings(action="ignore"):
        from deepproblog.engines import ExactEngine
        from deepproblog.model import Model
        from deepproblog.network import Network
        from deepproblog.query import Query
        from deepproblog.train import TrainObject
    from problog.logic import Constant, Term

    model = Model(PROGRAM, [Network(network, "net", batching=True)], load=False)
    model.set_engine(ExactEngine(model), cache=True)
    model.add_tensor_source("data", {(Constant(k),): image for k, image in enumerate(images.flatten(0, 1))})
    slots = [Term(f"p{k}") for k in range(images.shape[1])]
    queries = [
        Query(
            Term("addition", *slots, Constant(total)),
            {
                slot: Term("tensor", Term("data", Constant(row * len(slots) + k)))
                for k, slot in enumerate(slots)
            },
        )
        for row, total in enumerate(sums.tolist())
    ]
    trainer = TrainObject(model)
    return lambda: trainer.get_loss(queries, model.solver.semiring.cross_entropy)


def training_rows(name, network, digits, images, labels):
    import torch

    from nesyformal.learning import NeuralProgram, Prototypes

    images = images[: BATCH * 2 * digits].unflatten(0, (BATCH, 2 * digits))
    labels = labels[: BATCH * 2 * digits]
    sums = (labels.view(BATCH, 2, digits) @ 10 ** torch.arange(digits).flip(0)).sum(1)
    model, inputs = NeuralProgram(PROGRAM, {"net": network}), dict(zip("ABCD", images.unbind(1)))
    query = f"addition({', '.join(inputs)}, Z)"
    optimiser = torch.optim.Adam(network.parameters(), 1e-4, fused=True)

    def ours():
        model.loss(query, **inputs, Z=sums).backward()

    def like_theirs():
        (-model.log_probability(query, **inputs, Z=sums).mean()).backward()

    def bare():
        run = (
            network.probabilities_and_penalty
            if isinstance(network, Prototypes)
            else lambda x: (network(x), 0)
        )
        chances, penalty = run(images.flatten(0, 1))
        (torch.nn.functional.nll_loss(chances.log(), labels) + penalty).backward()

    def timed(step, repeats):
        start = time.process_time()
        for _ in range(repeats):
            optimiser.zero_grad()
            step()
            optimiser.step()
        return (time.process_time() - start) / repeats

    theirs = their_step(network, images, sums)
    # A long compilation goes to a worker, whose time only the wall clock sees.
    first = {}
    for step in (bare, ours, theirs):
        start = time.perf_counter()
        timed(step, 1)
        first[step] = time.perf_counter() - start
    turns = []
    for _ in range(3):
        slow = timed(theirs, 1)
        turns += [(timed(ours, 3), timed(like_theirs, 3), timed(bare, 3), slow) for _ in range(5)]
    our, alike, plain, their = map(min, zip(*turns))
    work, speed = f"training {name}, {digits}-digit sums", f"{BATCH / our:,.0f}/s"
    peer = f"DeepProbLog {BATCH / their:,.0f}/s"
    if isinstance(network, Prototypes):
        yield Row(work, f"{BATCH / alike:,.0f}/s", peer, ratio(their, alike), "≥ 50×")
        work += ", with the penalty"
    yield Row(work, speed, peer, ratio(their, our), "≥ 50×")
    yield Row(work, speed, f"bare network {BATCH / plain:,.0f}/s", ratio(plain, our), "≥ 0.7×")
    if digits > 1:
        peer = f"DeepProbLog {first[theirs]:.3g} s, for {len(set(sums.tolist()))} of the 199 sums"
        yield Row(
            "the first such step, with compiling",
            f"{first[ours]:.3g} s",
            peer,
            ratio(first[theirs], first[ours]),
        )


def claim_rows(images, labels):
    from examples import mnist_addition as example
    from nesyformal import Claim, Theory, check
    from nesyformal.learning import NeuralProgram, as_subject

    model = NeuralProgram(example.PROGRAM, example.make_networks())
    sums = example.add_up(example.in_pairs(labels, 1))
    example.train(model, example.sum_loss, example.in_pairs(images, 1), sums, 1, "Training")
    x, y = example.read_mnist(CORPUS / "mnist", "t10k")
    query, subject = "addition(X, Y, Z)", as_subject(model)
    pair = {"query": query, "data": {"X": x[:1], "Y": x[1:2]}, "range": [0, 1]}
    pairs = {"X": x[::2], "Y": x[1::2], "Z": y[::2] + y[1::2]}
    for claim in (
        Claim("self-classified", "10 prototypes, radius 0.003", radius=0.003),
        Claim("stable-answer", "a test pair, ε = 1/255", epsilon="1/255", **pair),
        Claim("stable-answer", "a test pair, ε = 0.2", epsilon=0.2, **pair),
        Claim("fidelity", "5,000 test pairs, at least 0.9", query=query, data=pairs, at_least=0.9),
        Claim("no-shortcuts", "all pairs of digits", query=query, inputs=["X", "Y"]),
    ):
        (result,) = check(Theory(subject, claims=[claim]), timeout=600)
        yield Row(f"`{claim.kind}`: {claim.name}", f"{result.verdict} in {seconds(result.seconds)}")


def programs():
    yield "smokers, 4 people", (CORPUS / "problog" / "8_smokers_network.pl").read_text()
    rng = random.Random(0)
    friends = "".join(f"friend({a},{b}). " for a in range(8) for b in rng.sample(range(8), 3) if a != b)
    rules = """0.3::stress(X) :- between(0,7,X). 0.2::sways(X,Y) :- friend(X,Y).
               smokes(X) :- stress(X). smokes(X) :- sways(X,Y), smokes(Y). evidence(smokes(0)). query(smokes(_))."""
    yield "smokers, 8 people", friends + rules
    chain = """0.5::wet(0). 0.7::wet(T) :- T > 0, S is T-1, wet(S). 0.2::wet(T) :- T > 0, S is T-1, \\+wet(S).
               0.9::coat(T) :- wet(T). 0.1::coat(T) :- \\+wet(T). query(wet(40))."""
    yield "hidden Markov model, 40 steps", chain + "".join(f" evidence(coat({t}))." for t in range(0, 40, 2))
    for size in (5, 7):
        yield f"paths in a {size} × {size} grid", grid(size)
    yield "Bayesian network, 30 variables", bayesian_network(30, rng)


def grid(size):
    cells = list(product(range(size), repeat=2))
    edges = [((x, y), to) for x, y in cells for to in ((x + 1, y), (x, y + 1)) if to in cells]
    paths = f"path(X,X). path(X,Z) :- edge(X,Y), path(Y,Z). query(path(n00,n{size - 1}{size - 1}))."
    return "".join(f"0.6::edge(n{a}{b},n{c}{d}). " for (a, b), (c, d) in edges) + paths


def bayesian_network(size, rng):
    """Each variable has two parents among the eight before it, and every fifth is observed."""
    lines = []
    for node in range(size):
        parents = rng.sample(range(max(0, node - 8), node), min(node, 2))
        for body in product(*([f"v({parent})", f"\\+v({parent})"] for parent in parents)):
            lines.append(f"{rng.randint(1, 99) / 100}::v({node}) :- {', '.join(['true', *body])}.")
    return "\n".join([*lines, *(f"evidence(v({node}))." for node in range(4, size, 5)), "query(v(0))."])


def query_rows(folder):
    for name, text in programs():
        path = Path(folder, "program.pl")
        path.write_text(text + "\n")
        command = [*NESYFORMAL, "query", path, "--json"]
        fresh = (["env", f"NESYFORMAL_CACHE={tempfile.mkdtemp(dir=folder)}", *command] for _ in range(3))
        ours = min((run(each, 30) for each in fresh), key=lambda each: each.seconds)
        theirs = run([sys.executable, "-m", "problog", path, "-k", "sdd"], 30, repeats=3)
        answers = json.loads(ours.output)
        for line in () if theirs.code else theirs.output.splitlines():
            query, _, probability = line.strip().rpartition(":")
            assert abs(answers[query] - float(probability)) < 1e-6, (name, line)
        peer = "problog fails" if theirs.code and not theirs.timed_out else f"problog {theirs}"
        gain = "" if "fails" in peer else ratio(theirs.seconds, ours.seconds, theirs.timed_out)
        yield Row(f"`query`: {name}", str(ours), peer, gain)


def rows():
    import os
    from unittest import mock

    import torch

    from examples.mnist_addition import read_mnist

    torch.set_num_threads(1)
    torch.manual_seed(0)
    images, labels = read_mnist(CORPUS / "mnist", "train")
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, NESYFORMAL_CACHE=folder):
        for name, network, digits in networks():
            yield from training_rows(name, network, digits, images, labels)
        yield from query_rows(folder)
        yield from claim_rows(images, labels)

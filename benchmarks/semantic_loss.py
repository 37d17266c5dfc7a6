"""Semantic loss beside KLay, on the same circuits."""

import csv
import sys
import time

from benchmarks.harness import CORPUS, Row, ratio, run, seconds

TITLE = "Semantic loss"
METHOD = """
One forward and one backward pass from float32 logits drawn from N(0, 1), on one CPU thread; the least CPU time
of alternating runs. KLay (`klaycircuits`, log semiring, eager mode) is given the very circuit that we use, and
the two losses and gradients are compared first. KLay's cost grows with a circuit's depth, so the published
circuits (permutation and grid), which we did not shape, are the fairest test. Memory is the rise in a fresh
process's peak during one step; ours holds copies of the logits and gradients, and one tile of the circuit.
No GPU was available, so the layered evaluation is timed on the CPU, where it is not the default.
Compilation is timed once, by the clock and with no cache; each count is compared with the corpus's.
"""

FOLDER = CORPUS / "constraints"


def losses():
    from nesyformal.learning import SemanticLoss

    published, atoms = FOLDER / "semantic_loss", [f"a{k}" for k in range(200)]
    return {
        "exactly one of 10": lambda: SemanticLoss.from_dimacs(FOLDER / "generated/exactly_one_10.cnf"),
        "4 × 4 permutation": lambda: SemanticLoss.from_sdd(
            published / "permutation-4.sdd", published / "permutation-4.vtree"
        ),
        "hierarchy of 56 labels": lambda: SemanticLoss.from_dimacs(FOLDER / "hmc/enron.cnf"),
        "hierarchy of 499 labels": lambda: SemanticLoss.from_dimacs(FOLDER / "hmc/cellcycle_FUN.cnf"),
        "paths in a 4 × 4 grid": lambda: SemanticLoss.from_sdd(
            published / "4-grid-all-pairs-sd.sdd", published / "4-grid-out.vtree.sd"
        ),
        "exactly 50 of 200": lambda: SemanticLoss("", atoms, cardinalities=[(atoms, 50, 50)]),
    }


def as_klay(flat):
    import klay
    from torch.nn.functional import logsigmoid

    circuit = klay.Circuit()
    nodes = [circuit.false_node(), circuit.true_node()]
    nodes += [circuit.literal_node(sign * (k + 1)) for k in range(flat.variables) for sign in (1, -1)]
    for gate in flat.gates():
        nodes.append(circuit.or_node([circuit.and_node([nodes[a], nodes[b]]) for a, b in gate]))
    circuit.set_root(nodes[flat.roots[0]])
    circuit.remove_unused_nodes()
    module = circuit.to_torch_module("log", compile=False)
    return lambda logits: -module(logsigmoid(logits), logsigmoid(-logits))[:, 0]


def step(loss, logits):
    logits.grad = None
    values = loss(logits)
    values.sum().backward()
    return values.detach(), logits.grad


def fastest(steps, budget=1.0):
    """The least CPU time of each step. They take turns, so that a busy machine slows all alike."""
    best, end, rounds = [float("inf")] * len(steps), time.process_time() + budget, 0
    while rounds < 2 or time.process_time() < end:
        rounds += 1
        for index, action in enumerate(steps):
            turn = time.process_time()
            while (started := time.process_time()) < turn + 0.02:
                action()
                best[index] = min(best[index], time.process_time() - started)
    return best


def compare(work, loss, peer, batch, target=""):
    import torch

    logits = torch.randn(batch, len(loss.atoms), requires_grad=True)
    torch.testing.assert_close(step(loss, logits), step(peer, logits), rtol=1e-3, atol=1e-3)
    ours, theirs = fastest([lambda: step(loss, logits), lambda: step(peer, logits)])
    return Row(
        f"{work}, batch {batch:,}", seconds(ours), f"KLay {seconds(theirs)}", ratio(theirs, ours), target
    )


def compilations():
    from nesyformal.compilation import compile_dimacs

    with open(FOLDER / "expected.csv") as table:
        counted = [row for row in csv.DictReader(table) if row["model_count"]]
    for row in counted:
        started = time.perf_counter()
        compiled = compile_dimacs(FOLDER / row["file"], cache=False, polish=True)
        agrees, elapsed = compiled.count() == int(row["model_count"]), time.perf_counter() - started
        work = f"compile and count {row['file']} ({row['vars']} variables)"
        yield Row(work, f"{seconds(elapsed)}, {'equal' if agrees else 'WRONG'} count", target="equal count")


def rows():
    import torch

    yield from compilations()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    for name, make in losses().items():
        loss = make()
        edges, peer = loss.compiled.circuit.edges, as_klay(loss.compiled.circuit)
        work = f"{name} ({edges:,} edges)"
        yield compare(work, loss, peer, 128, "10×" if edges > 5000 else "4×")
        if "4 × 4" in name:
            yield compare(work, loss, peer, 1)
            yield compare(work, loss, peer, 4096)
        if "grid" in name:
            loss.layer.layered = True
            yield compare(f"{name}, layered torch evaluation", loss, peer, 128)
            for batch in (4096, 16384):
                command = [sys.executable, "-m", "benchmarks.semantic_loss", name, batch]
                ours, theirs = (float(run([*command, who]).output.split()[-1]) for who in ("ours", "klay"))
                yield Row(f"{name}, memory at batch {batch:,}", f"{ours:.0f} MB", f"KLay {theirs:,.0f} MB")


def peak_rise(name, batch, who):
    import torch

    loss = losses()[name]()
    function = loss if who == "ours" else as_klay(loss.compiled.circuit)
    step(function, torch.randn(2, len(loss.atoms), requires_grad=True))
    logits = torch.randn(int(batch), len(loss.atoms), requires_grad=True)
    with open("/proc/self/clear_refs", "w") as peak:
        peak.write("5")  # forgets the peak so far
    before = high_water_mark()
    step(function, logits)
    return (high_water_mark() - before) / 1024


def high_water_mark():
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))


if __name__ == "__main__":
    print(peak_rise(*sys.argv[1:]))

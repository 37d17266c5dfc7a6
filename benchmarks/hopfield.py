"""Hopfield networks and penalty logic, beyond enumeration."""

import json
import sys
import tempfile
from pathlib import Path
from random import Random

from benchmarks.harness import NESYFORMAL, Row, ratio, run

TITLE = "Hopfield networks"
METHOD = """Whole processes, from a theory file with `encoder = "hopfield"`. A *layered* knowledge base has twice as
many sentences as atoms: a random tree of equivalences that outweigh those below them, and weak random links that
frustrate it. A *chain* has equal weights, so its runs cross long plateaus. A *spin glass* has random equivalences
and differences of weight 1 to 5, three to an atom. Enumeration is vectorised numpy over every state, at the largest
size that fits in 2 GB. RC2 is the core-guided MaxSAT solver of PySAT, which gives no certificate."""

ENUMERATED = 27


def layered(size, seed=0):
    random = Random(seed)
    links = [(*random.sample(range(size), 2), random.choice([-1, 1])) for _ in range(size)]
    load = [sum(atom in link[:2] for link in links) for atom in range(size)]
    for child in range(size - 1, 0, -1):
        parent, weight = random.randrange(child), load[child] + random.randint(1, 3)
        load[parent] += weight
        links.append((parent, child, weight * random.choice([-1, 1])))
    return links


def chain(size):
    return [(atom, atom + 1, 1) for atom in range(size - 1)]


def spin_glass(size, seed=0):
    random = Random(seed)
    ends = [atom for atom in range(size) for _ in range(3)]
    random.shuffle(ends)
    pairs = [pair for pair in zip(ends[::2], ends[1::2]) if pair[0] != pair[1]]
    return [(a, b, random.choice([-1, 1]) * random.randint(1, 5)) for a, b in pairs]


def theory(links, kind):
    text = "".join(f"{abs(weight)}: x{a} {'<->' if weight > 0 else '^'} x{b}\n" for a, b, weight in links)
    head = '[network]\nencoder = "hopfield"\n[knowledge]\nlogic = "penalty"\n'
    return f'{head}text = """\n{text}"""\n[[claims]]\nkind = "{kind}"\n'


def enumerate_minima(links):
    """Whether the local minima are the global ones."""
    import numpy

    size = 1 + max(max(a, b) for a, b, _ in links)
    penalty = numpy.zeros([2] * size, numpy.int16)
    for a, b, weight in links:
        shape = [2 if axis in (a, b) else 1 for axis in range(size)]
        penalty += (abs(weight) * (numpy.eye(2, dtype=numpy.int16) ^ (weight > 0))).reshape(shape)
    penalty, local = penalty.ravel(), numpy.ones(2**size, bool)
    for axis in range(size):
        pairs = penalty.reshape(-1, 2, 1 << axis)
        local &= (pairs <= pairs[:, ::-1]).ravel()
    return "proved" if (local == (penalty == penalty.min())).all() else "refuted"


def rc2(links):
    from pysat.examples.rc2 import RC2Stratified
    from pysat.formula import WCNF

    clauses = WCNF()
    for a, b, weight in links:
        other = -(b + 1) if weight > 0 else b + 1
        clauses.append([a + 1, other], weight=abs(weight))
        clauses.append([-(a + 1), -other], weight=abs(weight))
    solver = RC2Stratified(clauses, adapt=True, exhaust=True, minz=True)
    solver.compute()
    return solver.cost


def rows():
    with tempfile.TemporaryDirectory() as folder:

        def ours(links, kind):
            path = Path(folder, "theory.toml")
            path.write_text(theory(links, kind))
            done = run([*NESYFORMAL, "check", "--json", "--timeout", 60, path], 70, repeats=2)
            result = json.loads(done.output)["results"][0]
            return done, result["value"] or result["verdict"]

        def theirs(function, links):
            path = Path(folder, "links.json")
            path.write_text(json.dumps(links))
            return run([sys.executable, "-m", "benchmarks.hopfield", function, path], 60)

        done, answer = ours(layered(ENUMERATED), "semantic-encoding")
        peer = theirs("enumerate_minima", layered(ENUMERATED))
        assert peer.output.strip() == answer, peer.output
        work = f"`semantic-encoding`, layered, {ENUMERATED} neurons"
        yield Row(work, f"{answer}, {done}", f"enumeration {peer}", ratio(peer.seconds, done.seconds), "10×")
        for name, links, kind in [
            ("layered, 200", layered(200), "semantic-encoding"),
            ("layered, 1,000", layered(1000), "semantic-encoding"),
            ("chain, 200", chain(200), "semantic-encoding"),
            ("spin glass, 200", spin_glass(200), "global-minima"),
        ]:
            done, answer = ours(links, kind)
            yield Row(
                f"`{kind}`, {name} neurons", f"{answer}, {done}, {done.megabytes:.0f} MB", target="under 2 GB"
            )
        done, answer = ours(spin_glass(200), "least-penalty")
        peer = theirs("rc2", spin_glass(200))
        assert peer.timed_out or peer.output.strip() == answer, peer.output
        ahead = ratio(peer.seconds, done.seconds, peer.timed_out)
        yield Row("`least-penalty`, spin glass, 200 atoms", f"{answer}, {done}", f"RC2 {peer}", ahead)


if __name__ == "__main__":
    print(globals()[sys.argv[1]](json.loads(Path(sys.argv[2]).read_text())))

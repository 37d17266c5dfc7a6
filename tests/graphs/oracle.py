"""Random formulas and graph networks, with definitions of their own that share no code with the package."""

from fractions import Fraction
from itertools import combinations, combinations_with_replacement, product

LABELS = ("red", "blue")
ACTIVATE = {
    "relu": lambda v: max(v, 0),
    "clip": lambda v: min(1, max(v, 0)),
    "step": lambda v: 1 if v >= 0 else 0,
    "identity": lambda v: v,
}
CONNECTIVES = {
    "&": lambda a, b: a and b,
    "|": lambda a, b: a or b,
    "->": lambda a, b: b or not a,
    "<->": lambda a, b: a == b,
    "^": lambda a, b: a != b,
}
QUANTIFIERS = {
    "exists": lambda k, n: k > 0,
    "exists>=0": lambda k, n: True,
    "exists>=2": lambda k, n: k >= 2,
    "exists<=1": lambda k, n: k <= 1,
    "exists=2": lambda k, n: k == 2,
    "forall": lambda k, n: k == n,
    "majority": lambda k, n: 2 * k > n,
}


def graphs(size, labels=LABELS, one_hot=False, self_loops=False):
    """Pairs of each node's neighbours and each node's labels."""
    pairs = list((combinations_with_replacement if self_loops else combinations)(range(size), 2))
    subsets = [
        {name for name, bit in zip(labels, bits) if bit} for bits in product((0, 1), repeat=len(labels))
    ]
    for bits in product((0, 1), repeat=len(pairs)):
        edges = [set(pair) for pair, bit in zip(pairs, bits) if bit]
        near = [[v for v in range(size) if {u, v} in edges] for u in range(size)]
        for marks in product([s for s in subsets if len(s) == 1 or not one_hot], repeat=size):
            yield near, marks


def formula(random, depth, scope=("x",), guarded=False, labels=LABELS):
    """Its text, and a function of (neighbours, labels, values of the variables)."""
    pick = random.random()
    if depth == 0 or pick < 0.1:
        a, b, name = random.choice(scope), random.choice(scope), random.choice(labels)
        atoms = [(f"{name}({a})", lambda near, marks, at: name in marks[at[a]])] * 3
        if not guarded:
            a2, b2 = (scope[0], scope[-1]) if random.random() < 0.9 else (a, b)
            atoms += [(f"E({a2}, {b2})", lambda near, marks, at: at[b2] in near[at[a2]])] * 2
            atoms += [(f"{a2} = {b2}", lambda near, marks, at: at[a2] == at[b2])]
        return random.choice(atoms)
    if pick < 0.2:
        text, holds = formula(random, depth - 1, scope, guarded, labels)
        return f"~({text})", lambda *given: not holds(*given)
    if pick < 0.6:
        sign = random.choice(list(CONNECTIVES))
        (left, first), (right, second) = (formula(random, depth - 1, scope, guarded, labels) for _ in "ab")
        return f"({left}) {sign} ({right})", lambda *given: CONNECTIVES[sign](first(*given), second(*given))
    word = random.choice(list(QUANTIFIERS)[: -1 if guarded else None])
    outer = random.choice(scope)
    bound = "y" if outer == "x" else "x"
    text, holds = formula(random, depth - 1, (bound,) if guarded else (outer, bound), guarded, labels)
    if guarded:
        text = f"E({outer}, {bound}) {'->' if word == 'forall' else '&'} ({text})"

    def quantified(near, marks, at):
        among = near[at[outer]] if guarded else range(len(near))
        return QUANTIFIERS[word](sum(holds(near, marks, at | {bound: v}) for v in among), len(among))

    return f"{word} {bound}: {text}", quantified


def matrix(random, rows, columns, grain):
    return [
        [Fraction(random.randint(-2 * grain, 2 * grain), grain) for _ in range(columns)] for _ in range(rows)
    ]


def network(random, labels=LABELS, grain=None):
    """The arguments of a GraphNetwork."""
    grain = grain or random.choice([1, 1, 3, 1000])
    width, layers = len(labels), []
    for _ in range(random.randint(1, 3)):
        rows = random.randint(1, 3)
        blocks = random.sample(["own", "neighbours", "readout"], random.randint(1, 3))
        layer = {block: matrix(random, rows, width, grain) for block in blocks}
        layer["bias"] = matrix(random, 1, rows, grain)[0]
        layer["activation"] = random.choice(list(ACTIVATE))
        layer["aggregation"], layer["pooling"] = random.choices(["sum", "sum", "mean", "max"], k=2)
        layers.append(layer)
        width = rows
    (*weights, bias), strict = matrix(random, 1, width + 1, grain)[0], random.random() < 0.5
    return {
        "labels": labels,
        "layers": layers,
        "output": {"weights": weights, "bias": bias, "strict": strict},
    }


def dot(row, vector):
    return sum(a * b for a, b in zip(row, vector, strict=True))


def accepted(output, vector):
    score = dot(output["weights"], vector) + output.get("bias", 0)
    return score > 0 or (score == 0 and not output.get("strict"))


def classes(spec, near, marks):
    h = [[int(name in own) for name in spec["labels"]] for own in marks]

    def gather(how, among):
        columns = [[h[v][k] for v in among] or [0] for k in range(len(h[0]))]
        return [{"sum": sum(c), "max": max(c), "mean": Fraction(sum(c), len(c))}[how] for c in columns]

    for layer in spec["layers"]:
        everywhere = gather(layer["pooling"], range(len(h)))
        seen = [
            {"own": h[u], "neighbours": gather(layer["aggregation"], near[u]), "readout": everywhere}
            for u in range(len(h))
        ]
        h = [
            [
                ACTIVATE[layer["activation"]](
                    bias + sum(dot(layer[b][r], parts[b]) for b in parts if b in layer)
                )
                for r, bias in enumerate(layer["bias"])
            ]
            for parts in seen
        ]
    return [accepted(spec["output"], vector) for vector in h]


def from_networkx(graph):
    return [list(graph[u]) for u in graph], [{k for k, v in graph.nodes[u].items() if v} for u in graph]

from fractions import Fraction
from itertools import product
from random import Random

import pytest

from nesyformal import StringSentence, Transformer
from nesyformal.logic.structure import Gates, Truth
from tests.graphs.oracle import ACTIVATE, CONNECTIVES, QUANTIFIERS, accepted, dot, matrix
from tests.graphs.support import comparison_of, decided, enclosure, lanes

POSITIONS = {
    "i": lambda i, n: i,
    "i^2": lambda i, n: i**2,
    "1/i": lambda i, n: Fraction(1, i),
    "(-1)^i": lambda i, n: (-1) ** i,
    "n": lambda i, n: n,
    "1/n": lambda i, n: Fraction(1, n),
    "i/n": lambda i, n: Fraction(i, n),
    "first": lambda i, n: i == 1,
    "last": lambda i, n: i == n,
}
SEES = {
    "none": lambda i, j: True,
    "causal": lambda i, j: j <= i,
    "before": lambda i, j: j < i,
    "after": lambda i, j: j > i,
}


def random_transformer(random, alphabet):
    grain, width = random.choice([1, 1, 3, 1000]), random.randint(1, 3)

    def vector(length=width):
        return matrix(random, 1, length, grain)[0]

    def head():
        rank = random.randint(1, 2)
        entry = {
            "attention": random.choice(["uniform", "average", "leftmost", "rightmost"]),
            "mask": random.choice(["none", "causal", *SEES]),
            "value": matrix(random, rank, width, grain),
            "value_bias": vector(rank),
            "projection": matrix(random, width, rank, grain),
        }
        for key in ("query", "key") if entry["attention"] != "uniform" else ():
            entry |= {key: matrix(random, rank, width, grain), f"{key}_bias": vector(rank)}
        return entry

    def layer():
        return {
            "heads": [head() for _ in range(random.randint(1, 2))],
            "up": matrix(random, 2, width, grain),
            "up_bias": vector(2),
            "activation": random.choice(list(ACTIVATE)),
            "down": matrix(random, width, 2, grain),
            "down_bias": vector(),
        }

    return {
        "embedding": {token: vector() for token in alphabet},
        "positions": {name: vector() for name in random.sample(list(POSITIONS), random.randint(0, 2))},
        "position_table": matrix(random, 6, width, grain) if random.random() < 0.2 else None,
        "start": vector() if random.random() < 0.3 else None,
        "layers": [layer() for _ in range(random.randint(1, 2))],
        "read": random.choice(["first", "last"]),
        "output": {"weights": vector(), "bias": vector(1)[0], "strict": random.random() < 0.5},
    }


def plus(*vectors):
    return [sum(column) for column in zip(*vectors, strict=True)]


def linear(table, key, x):
    return plus([dot(row, x) for row in table[key]], table.get(f"{key}_bias", [0] * len(table[key])))


def attend(head, xs, i):
    places = [j for j in range(len(xs)) if SEES[head["mask"]](i, j)]
    if not places:
        return [0] * len(xs[0])
    if head["attention"] != "uniform":
        scores = [dot(linear(head, "query", xs[i]), linear(head, "key", xs[j])) for j in places]
        places = [j for j, score in zip(places, scores) if score == max(scores)]
    places = {"leftmost": [min(places)], "rightmost": [max(places)]}.get(head["attention"], places)
    total = plus(*[linear(head, "value", xs[j]) for j in places])
    return linear(head, "projection", [entry / len(places) for entry in total])


def accepts(spec, string):
    xs = [spec["start"]] if spec["start"] else []
    for i, token in enumerate(string, 1):
        terms = [[POSITIONS[name](i, len(string)) * e for e in v] for name, v in spec["positions"].items()]
        xs.append(plus(spec["embedding"][token], *terms, *(spec["position_table"] or [])[i - 1 : i]))
    for layer in spec["layers"]:
        xs = [plus(x, *[attend(head, xs, i) for head in layer["heads"]]) for i, x in enumerate(xs)]
        hidden = [list(map(ACTIVATE[layer["activation"]], linear(layer, "up", x))) for x in xs]
        xs = [plus(x, linear(layer, "down", h)) for x, h in zip(xs, hidden)]
    return accepted(spec["output"], xs[0 if spec["read"] == "first" else -1])


def sentence(random, depth, scope=()):
    """Its text, and a function of the string and the variables' values."""
    pick = random.random()
    if depth == 0:
        # Each term is also Python, with the same meaning.
        first, second = random.choices(
            [*scope * 4, *[f"{v} + 1" for v in scope], "1", "n", "n - 1", "2 * 1"], k=2
        )
        token, sign = random.choice("ab"), random.choice(["<", "<=", "!=", ">"])

        def value(term, string, at):
            return eval(term, {"n": len(string)}, at)

        if pick < 0.7:
            return f"{token}({first})", lambda s, at: dict(enumerate(s, 1)).get(value(first, s, at)) == token
        if pick < 0.8:
            return f"bit({first}, 2)", lambda s, at: value(first, s, at) % 4 >= 2
        return f"{first} {sign} {second}", lambda s, at: value(f"{first} {sign} {second}", s, at)
    if pick < 0.4:
        sign = random.choice(list(CONNECTIVES))
        (left, one), (right, other) = (sentence(random, depth - 1, scope) for _ in "ab")
        return f"({left}) {sign} ({right})", lambda *given: CONNECTIVES[sign](one(*given), other(*given))
    word, names = random.choice(list(QUANTIFIERS)), random.sample("ijk", random.choice([1, 1, 1, 2]))
    text, holds = sentence(random, depth - 1, (*scope, *names))

    def quantified(string, at):
        tuples = list(product(range(1, len(string) + 1), repeat=len(names)))
        return QUANTIFIERS[word](sum(holds(string, at | dict(zip(names, t))) for t in tuples), len(tuples))

    return f"{word} {', '.join(names)}: {text}", quantified


@pytest.mark.parametrize("seed", range(50))
def test_gates_enclose_the_transformer_at_every_precision(seed):
    random = Random(seed)
    alphabet, size = random.choice(["ab", "abc"]), random.randint(1, 4)
    spec = random_transformer(random, alphabet)
    network = Transformer(**spec)
    samples = [[random.randrange(len(alphabet)) for _ in range(size)] for _ in range(10)]
    strings = ["".join(alphabet[digit] for digit in digits) for digits in samples]
    expected = [accepts(spec, string) for string in strings]
    assert list(map(network.accepts, strings)) == expected
    truth = sum(value << number for number, value in enumerate(expected))
    comparison = comparison_of(network, size, max_length=size)
    for levels in (2, 7, 16):
        surely, possibly = enclosure(comparison, levels, samples)
        assert surely & ~truth == 0
        assert truth & ~possibly == 0


@pytest.mark.parametrize("seed", range(40))
def test_gates_of_a_sentence_are_its_truth_table(seed):
    random = Random(seed)
    (text, holds), size = sentence(random, 2 + seed % 2), random.randint(1, 3)
    comparison = comparison_of(
        Transformer({"a": [0], "b": [1], "c": [2]}, [], {"weights": [1]}), size, max_length=3
    )
    inputs, formula = comparison.question.inputs, StringSentence(text).formula
    every = list(inputs.every(size))
    expected = [bool(holds("".join("abc"[digit] for digit in digits), {})) for digits in every]
    literal = Gates(comparison.structure, comparison.unary).of(formula)({})
    (table,) = comparison.circuit.evaluate([literal], *lanes(comparison, every))
    assert [bool(table >> number & 1) for number in range(len(every))] == expected
    assert [Truth(inputs.structure(size, digits)).of(formula)({}) for digits in every] == expected


@pytest.mark.parametrize("seed", range(20))
def test_verdicts_and_least_lengths_match_brute_force(seed):
    random = Random(seed)
    spec = random_transformer(random, "ab")
    strings = ["".join(tokens) for size in (1, 2, 3, 4) for tokens in product("ab", repeat=size)]
    language = {string for string in strings if accepts(spec, string)}
    planted = random.choice(strings)
    for listed in (language, language ^ {planted}):
        cases = [
            " & ".join([f"n = {len(s)}", *[f"{t}({i})" for i, t in enumerate(s, 1)]]) for s in sorted(listed)
        ]
        result = decided(Transformer(**spec), " | ".join(cases) or "false", max_length=4)
        assert result.bound == "strings of length 1 to 4 over a, b"
        assert result.verdict == ("proved" if listed == language else "refuted")
    assert result.counterexample.details["string"] == planted


def test_prefix_counts_need_no_rounding():
    def head(mask, source):
        return {
            "attention": "uniform",
            "mask": mask,
            "value": [[0] * 4] * (source + 1) + [unit[source]] + [[0] * 4] * (2 - source),
        }

    unit = [[int(row == column) for column in range(4)] for row in range(4)]
    layers = [
        {"heads": [head("causal", 0)], "up": [[0, -1, 0, 0]], "down": [[0], [0], [1], [0]]},
        {"heads": [head("none", 2)]},
    ]
    never_more_b = Transformer({"a": [1, 0, 0, 0], "b": [-1, 0, 0, 0]}, layers, {"weights": [0, 0, 0, -1]})
    assert decided(
        never_more_b, "alpha -> a(first) & ~majority i: b(i)", "entails", min_length=24, max_length=24
    )
    refutation = decided(never_more_b, "alpha -> b(last) | n < 24", "entails", max_length=24)
    assert never_more_b.accepts(refutation.counterexample.details["string"])

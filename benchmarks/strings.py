"""Transformers against sentences, over all strings up to a length."""

from itertools import count

from benchmarks.harness import ROOT
from benchmarks.structures import against_enumeration, apart, measured, train
from nesyformal import Transformer, load_network

TITLE = "Transformers"
METHOD = """
Whole processes, over the tokens a and b. *Factor* is `theories/strings/hard_attention.toml`, and *Majority* is
`proposition_4_7.toml` beside it. *Palindrome* finds the mirror position by hard attention. The trained network has
float32 weights, 4 features, and two layers of uniform attention and 8 ReLUs. The peer runs the network and the
sentence on every string, 2,048 at a time in numpy; it is compared at the largest length that it finishes in 30 s.
"""

FACTOR = "exists i: a(i) & b(i + 1)"
MAJORITY = "majority i: b(i)"


def palindrome():
    token, i, square, n, mirror, differs, somewhere = ([int(j == k) for j in range(7)] for k in range(7))

    def head(attention, source, target, **scores):
        return {
            "attention": attention,
            "value": [source],
            "projection": [[each] for each in target],
            **scores,
        }

    # 2 (n + 1 - i) j - j² is greatest at j = n + 1 - i.
    query = [[2 * (a - b) for a, b in zip(n, i)], [0] * 7]
    first = {
        "heads": [head("average", token, mirror, query=query, query_bias=[2, -1], key=[i, square])],
        "up": [[a - b for a, b in zip(token, mirror)]],
        "down": [[each] for each in differs],
    }
    layers = [first, {"heads": [head("uniform", differs, somewhere)]}]
    output = {"weights": [-each for each in somewhere]}
    return Transformer({"a": token, "b": [0] * 7}, layers, output, {"i": i, "i^2": square, "n": n})


def trained():
    import torch
    from torch.nn import Embedding, Linear, ModuleList

    torch.manual_seed(0)
    torch.set_num_threads(1)
    embedding, output = Embedding(2, 4), Linear(4, 1)
    layers = [ModuleList([Linear(4, 4), Linear(4, 8), Linear(8, 4)]) for _ in range(2)]

    def batch():
        length = int(torch.randint(1, 65, ()))
        tokens = (torch.rand(128, length) < 0.5 + torch.randn(128, 1) / 5).long()
        h = embedding(tokens)
        for value, up, down in layers:
            h = h + value(h).mean(1, keepdim=True)
            h = h + down(up(h).relu())
        return output(h[:, -1]), 2 * tokens.sum(1) > length

    train(ModuleList([embedding, output, *layers]).parameters(), batch, 2000)
    tables = [
        {
            "heads": [{"attention": "uniform", "value": value.weight, "value_bias": value.bias}],
            **{"up": up.weight, "up_bias": up.bias, "down": down.weight, "down_bias": down.bias},
        }
        for value, up, down in layers
    ]
    return Transformer(
        dict(zip("ab", embedding.weight)), tables, {"weights": output.weight, "bias": output.bias}
    )


def rows():
    factor, majority = (
        load_network(ROOT / "theories" / "strings" / f"{name}.toml")
        for name in ("hard_attention", "proposition_4_7")
    )
    bound = "max_length = 64"
    yield against_enumeration("Factor, length {}", factor, FACTOR, "max_length", count(20))
    yield measured("Factor, length 64", factor, FACTOR, bound)
    yield measured("Factor, length 64, with a certificate", factor, FACTOR, bound, certified=True)
    yield measured("Majority, length 64", majority, MAJORITY, bound)
    yield measured("Majority, length 256", majority, MAJORITY, "max_length = 256")
    yield measured("Palindrome, length 64", palindrome(), "forall i: a(i) <-> a(n + 1 - i)", bound)
    yield measured("Trained for majority, length 64", apart(trained), MAJORITY, bound)

"""Runs a benchmark's network on every graph or string up to a size, in numpy batches: `NETWORK.json SIZE`.

The formulas are those of `benchmarks.graphs.FAR` and `benchmarks.strings.FACTOR`.
"""

import json
import sys
from fractions import Fraction

import numpy as np

BATCH = 2048


def floats(table, key):
    return np.vectorize(lambda entry: float(Fraction(entry)))(np.array(table[key], object)).astype(np.float32)


def batches(bits):
    for start in range(0, 2**bits, BATCH):
        numbers = np.arange(start, min(start + BATCH, 2**bits))
        yield (numbers[:, None] >> np.arange(bits) & 1).astype(np.float32)


def graphs_agree(network, size):
    rows, columns = np.triu_indices(size, 1)
    layers = [
        {key: floats(layer, key).T for key in ("own", "neighbours", "readout", "bias") if key in layer}
        for layer in network["layers"]
        for _ in range(layer["repeat"])
    ]
    weights, bias = floats(network["output"], "weights"), floats(network["output"], "bias")
    for bits in batches(len(rows) + 2 * size):
        edges = np.zeros((len(bits), size, size), np.float32)
        edges[:, rows, columns] = edges[:, columns, rows] = bits[:, : len(rows)]
        features = labels = bits[:, len(rows) :].reshape(-1, size, 2)
        for layer in layers:
            total = features @ layer["own"] + layer["bias"]
            if "neighbours" in layer:
                total += edges @ features @ layer["neighbours"]
                total += features.sum(1, keepdims=True) @ layer["readout"]
            features = total.clip(0, 1)
        red, blue = labels[..., :1], labels[..., 1:]
        holds = (1 - np.eye(size, dtype=np.float32) - edges) @ (red * (edges @ blue == 1)) >= 2
        if ((features @ weights + bias >= 0) != holds[..., 0]).any():
            return False
    return True


def strings_agree(network, size):
    embedding = np.array([floats(network["embedding"], token) for token in "ab"])
    first, second = network["layers"]
    (before,), (best,) = first["heads"], second["heads"]
    up, down = floats(first, "up").T, floats(first, "down").T
    shift, copy = ((floats(head, "projection") @ floats(head, "value")).T for head in (before, best))
    query, query_bias, key = (floats(best, name).T for name in ("query", "query_bias", "key"))
    weights, bias = floats(network["output"], "weights"), floats(network["output"], "bias")
    for bits in batches(size):
        states = embedding[bits.astype(int)]
        states[:, 1:] += states[:, :-1] @ shift
        states += (states @ up).clip(0) @ down
        scores = (states @ key @ (states[:, -1] @ query + query_bias)[..., None])[..., 0]
        last = states[:, -1] + states[np.arange(len(bits)), scores.argmax(1)] @ copy
        if ((last @ weights + bias >= 0) != (bits[:, :-1] < bits[:, 1:]).any(1)).any():
            return False
    return True


if __name__ == "__main__":
    with open(sys.argv[1]) as file:
        network = json.load(file)
    agree = graphs_agree if network["type"] == "gnn" else strings_agree
    print("proved" if all(agree(network, size) for size in range(1, int(sys.argv[2]) + 1)) else "refuted")

"""Graph networks against formulas, over all labelled graphs up to a size."""

from itertools import count

from benchmarks.structures import against_enumeration, apart, measured, train
from nesyformal import FOC2, GraphNetwork, encode

TITLE = "Graph networks"
METHOD = """
Whole processes. *Far* is the compiled ACR-GNN for "two other nodes that are no neighbours are red and have one
blue neighbour each". *Nested* has a majority over a count. The trained networks have float32 weights and ReLU
layers of 8 features with a readout. The peer runs the network and the formula on every labelled graph, 2,048 at
a time in numpy; it is compared at the largest size that it finishes in 30 s.
"""

FAR = "exists>=2 y: y != x & ~E(x, y) & red(y) & exists=1 x: E(y, x) & blue(x)"
NESTED = "majority y: (E(x, y) ^ red(y)) -> exists>=3 x: ~E(x, y) & (blue(x) <-> red(y))"


def one_hop(edges, marks):
    return (marks[..., 0] > 0) & ((edges @ marks)[..., 1] >= 2)


def two_hops(edges, marks):
    return (edges @ (edges @ marks >= 2).float())[..., 0] >= 1


def trained(labels, depth, target):
    import torch

    torch.manual_seed(0)
    torch.set_num_threads(1)
    layers = [torch.nn.Linear(3 * (8 if number else len(labels)), 8) for number in range(depth)]
    output = torch.nn.Linear(8, 1)

    def batch():
        size = int(torch.randint(1, 9, ()))
        upper = (torch.rand(128, size, size) < torch.rand(128, 1, 1)).triu(1)
        edges = (upper | upper.mT).float()
        h = marks = (torch.rand(128, size, len(labels)) < torch.rand(128, 1, len(labels))).float()
        for layer in layers:
            h = layer(torch.cat([h, edges @ h, h.sum(1, keepdim=True).expand_as(h)], -1)).relu()
        return output(h), target(edges, marks)

    train(torch.nn.ModuleList([*layers, output]).parameters(), batch, 2500 * depth)
    blocks = ("own", "neighbours", "readout")
    tables = [
        dict(zip(blocks, each.weight.chunk(3, 1)), bias=each.bias, activation="relu") for each in layers
    ]
    return GraphNetwork(labels, tables, {"weights": output.weight, "bias": output.bias})


def rows():
    far = encode("gnn", FOC2(FAR))
    yield against_enumeration("Far, two labels, {} nodes", far, FAR, "max_nodes", count(4))
    yield measured("Far, 8 nodes", far, FAR, "max_nodes = 8")
    yield measured("Far, 8 nodes, with a certificate", far, FAR, "max_nodes = 8", certified=True)
    yield measured("Far, 16 nodes", far, FAR, "max_nodes = 16")
    yield measured("Nested, 8 nodes", encode("gnn", FOC2(NESTED)), NESTED, "max_nodes = 8")
    shallow = apart(trained, ["red", "blue"], 1, one_hop)
    formula = "red(x) & exists>=2 y: E(x, y) & blue(y)"
    yield measured("Trained, one layer, two labels, 8 nodes", shallow, formula, "max_nodes = 8")
    deep = apart(trained, ["red"], 2, two_hops)
    formula = "exists y: E(x, y) & exists>=2 x: E(y, x) & red(x)"
    yield measured("Trained, two layers, one label, 8 nodes", deep, formula, "max_nodes = 8")

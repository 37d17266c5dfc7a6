"""Logic Tensor Networks beside LTNtorch, on tasks from Badreddine et al. (2022)."""

from functools import partial
from itertools import combinations

from benchmarks.harness import Row, ratio, seconds
from benchmarks.semantic_loss import fastest

TITLE = "Logic Tensor Networks"
METHOD = """
The same axioms, torch modules and data, in the stable product configuration, on one CPU thread; the losses are
compared first. The Adam update (fused) costs both sides the same. LTNtorch
is written as in its tutorials. Most of the gain is from calling each model once in a step.
"""


def mlp(inputs, outputs=1, last=None):
    from torch import nn

    layers = [nn.Linear(inputs, 16), nn.ELU(), nn.Linear(16, 16), nn.ELU(), nn.Linear(16, outputs)]
    return nn.Sequential(*layers, last or nn.Sigmoid())


class Peer:
    def __init__(self):
        import ltn

        ops = ltn.fuzzy_ops
        self.no, self.both = ltn.Connective(ops.NotStandard()), ltn.Connective(ops.AndProd())
        self.implies = ltn.Connective(ops.ImpliesReichenbach())
        self.forall = ltn.Quantifier(ops.AggregPMeanError(p=2), "f")
        self.exists = ltn.Quantifier(ops.AggregPMean(p=2), "e")
        self.sat = ops.SatAgg()


def binary(torch, ltn, peer):
    model, data = mlp(2), {"yes": torch.rand(30, 2), "no": torch.rand(34, 2)}
    a = ltn.Predicate(model)

    def theirs():
        x, y = ltn.Variable("x", data["yes"]), ltn.Variable("y", data["no"])
        return peer.sat(peer.forall(x, a(x)), peer.forall(y, peer.no(a(y))))

    return "forall x in yes: A(x)\nforall x in no: ~A(x)", {"A": model}, data, theirs


def classes(torch, ltn, peer):
    model, names = mlp(4, 3, torch.nn.Softmax(1)), ("A", "B", "C")
    data = {name.lower(): torch.rand(20 + k, 4) for k, name in enumerate(names)}
    is_class = ltn.Predicate(func=lambda x, label: (model(x) * label).sum(1))
    labels = [ltn.Constant(row) for row in torch.eye(3)]

    def theirs():
        variables = [ltn.Variable(name, rows) for name, rows in data.items()]
        return peer.sat(*(peer.forall(x, is_class(x, label)) for x, label in zip(variables, labels)))

    return [f"forall x in {name.lower()}: {name}(x)" for name in names], {names: model}, data, theirs


def smokers(people):
    def task(torch, ltn, peer):
        class Pairs(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.layers = mlp(10)

            def forward(self, x, y):
                return self.layers(torch.cat([x, y], 1))

        models = {"S": mlp(5), "C": mlp(5), "F": Pairs()}
        s, c, f = map(ltn.Predicate, models.values())
        everyone = torch.rand(people, 5)
        pairs = torch.tensor(list(combinations(range(people), 2)))[::7]
        data = {"P": everyone, "smoker": everyone[::3], "friends": tuple(everyone[pairs.T])}
        axioms = """
            forall x, y in friends: F(x, y)
            forall x in smoker: S(x)
            forall x in P: ~F(x, x)
            forall x, y in P: F(x, y) -> F(y, x)
            forall x in P: exists y in P: F(x, y)
            forall x, y in P: F(x, y) & S(x) -> S(y)
            forall x in P: S(x) -> C(x)
            forall x in P: ~C(x) -> ~S(x)
        """

        def theirs():
            x, y, z = (
                ltn.Variable("x", everyone),
                ltn.Variable("y", everyone),
                ltn.Variable("z", data["smoker"]),
            )
            u, v = ltn.diag(ltn.Variable("u", data["friends"][0]), ltn.Variable("v", data["friends"][1]))
            return peer.sat(
                peer.forall([u, v], f(u, v)),
                peer.forall(z, s(z)),
                peer.forall(x, peer.no(f(x, x))),
                peer.forall([x, y], peer.implies(f(x, y), f(y, x))),
                peer.forall(x, peer.exists(y, f(x, y))),
                peer.forall([x, y], peer.implies(peer.both(f(x, y), s(x)), s(y))),
                peer.forall(x, peer.implies(s(x), c(x))),
                peer.forall(x, peer.implies(peer.no(c(x)), peer.no(s(x)))),
            )

        return axioms, models, data, theirs

    return task


TASKS = {
    "binary classification, 2 axioms": binary,
    "three classes, 3 axioms": classes,
    "smokers and friends, 8 axioms, 14 people": smokers(14),
    "smokers and friends, 8 axioms, 200 people": smokers(200),
}


def compare(name, task):
    import ltn
    import torch

    from nesyformal.learning import LogicTensorNetwork

    axioms, symbols, data, satisfaction = task(torch, ltn, Peer())
    network = LogicTensorNetwork(axioms, symbols)
    losses = [lambda: network.loss(**data), lambda: 1 - satisfaction()]
    torch.testing.assert_close(losses[0](), losses[1]())
    optimiser = torch.optim.Adam(network.parameters(), lr=1e-5, fused=True)

    def step(loss, update):
        optimiser.zero_grad()
        loss().backward()
        if update:
            optimiser.step()

    for update, work in ((False, "loss and gradients"), (True, "with the Adam update")):
        ours, theirs = fastest([partial(step, loss, update) for loss in losses], budget=2)
        yield Row(f"{name}: {work}", seconds(ours), f"LTNtorch {seconds(theirs)}", ratio(theirs, ours), "2×")


def rows():
    import torch

    torch.set_num_threads(1)
    torch.manual_seed(0)
    for name, task in TASKS.items():
        yield from compare(name, task)

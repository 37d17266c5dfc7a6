import copy
import itertools
import pickle

import pytest

import nesyformal
from nesyformal.errors import InputError

torch = pytest.importorskip("torch")

from nesyformal.learning import LogicTensorNetwork  # noqa: E402


class Net(torch.nn.Module):
    def __init__(self, inputs, outputs=1):
        super().__init__()
        self.layer = torch.nn.Linear(inputs, outputs)
        self.calls = 0

    def forward(self, *arguments):
        self.calls += 1
        return (3 * self.layer(torch.cat(arguments, 1))).sigmoid()


@pytest.fixture
def symbols():
    torch.manual_seed(0)
    return {"P": Net(2), "R": Net(4), "T": Net(6), "f": Net(4, 2), "c": torch.nn.Parameter(torch.rand(2))}


@pytest.fixture
def data(symbols):
    return {"x": torch.randn(4, 2), "y": torch.randn(5, 2), "z": torch.randn(3, 2), "S": torch.randn(4, 2)}


AXIOMS = """
    forall x: P(x) | ~R(x, c) | P(c)
    forall x: exists y: R(x, y) & ~R(y, x) & P(f(y, x))
    forall x, y: P(y) -> (exists z: T(z, f(x, c), y) <-> P(z))
    exists y, x: R(x, x) ^ P(y)
    forall u, v in pairs: R(u, v)   # a diagonal
    forall x: exists y: near(x, y) & R(y, x)
    forall x, y: near(x, y) -> P(x)
    R(c, c)
"""


def near(x, y):
    return (x - y).norm(dim=1) < 1.2


def peer_truths(ltn, operators, symbols, data):
    conjunction, disjunction, implication, universal, existential = operators
    no, both, either, implies, iff = map(
        ltn.Connective,
        (
            ltn.fuzzy_ops.NotStandard(),
            conjunction,
            disjunction,
            implication,
            ltn.fuzzy_ops.Equiv(conjunction, implication),
        ),
    )
    forall, exists = ltn.Quantifier(universal, "f"), ltn.Quantifier(existential, "e")
    p, r, t = (ltn.Predicate(symbols[name]) for name in "PRT")
    f, c = ltn.Function(symbols["f"]), ltn.Constant(symbols["c"])
    x, y, z = (ltn.Variable(name, data[name]) for name in "xyz")
    u, v = ltn.diag(ltn.Variable("u", data["x"]), ltn.Variable("v", data["S"]))
    guard = {"cond_vars": [x, y], "cond_fn": lambda x, y: near(x.value, y.value)}
    return [
        forall(x, either(either(p(x), no(r(x, c))), p(c))),
        forall(x, exists(y, both(both(r(x, y), no(r(y, x))), p(f(y, x))))),
        forall([x, y], implies(p(y), exists(z, iff(t(z, f(x, c), y), p(z))))),
        exists([y, x], no(iff(r(x, x), p(y)))),
        forall([u, v], r(u, v)),
        forall(x, exists(y, r(y, x), **guard)),
        forall([x, y], p(x), **guard),
        r(c, c),
    ]


CONFIGURATIONS = {
    "default": ({}, "AndProd() OrProbSum() ImpliesReichenbach() AggregPMeanError(2) AggregPMean(2)"),
    "goguen": (
        {"implication": "residuum", "forall": 4, "exists": 6},
        "AndProd() OrProbSum() ImpliesGoguen() AggregPMeanError(4) AggregPMean(6)",
    ),
    "unstable": (
        {"stable": False, "forall": 1.5, "exists": 1},
        "AndProd(0) OrProbSum(0) ImpliesReichenbach(0) AggregPMeanError(1.5,0) AggregPMean(1,0)",
    ),
    "lukasiewicz": (
        {"connectives": "lukasiewicz", "forall": "mean", "exists": "mean"},
        "AndLuk() OrLuk() ImpliesLuk() AggregMean() AggregMean()",
    ),
    "min-max": (
        {"connectives": "min-max", "forall": "min"},
        "AndMin() OrMax() ImpliesKleeneDienes() AggregMin() AggregPMean()",
    ),
    "godel": (
        {"connectives": "godel", "implication": "residuum"},
        "AndMin() OrMax() ImpliesGodel() AggregPMeanError() AggregPMean()",
    ),
}


@pytest.mark.parametrize("name", CONFIGURATIONS)
def test_values_and_gradients_equal_ltntorch(name, symbols, data):
    ltn = pytest.importorskip("ltn")
    settings, spelled = CONFIGURATIONS[name]
    operators = [eval(operator, vars(ltn.fuzzy_ops)) for operator in spelled.split()]
    network = LogicTensorNetwork(AXIOMS, symbols | {"near": near}, **settings)
    data["pairs"] = (data["x"], data["S"])
    theirs = torch.stack([truth.value.float() for truth in peer_truths(ltn, operators, symbols, data)])
    torch.testing.assert_close(network.truths(**data), theirs)
    aggregate = ltn.fuzzy_ops.SatAgg(ltn.fuzzy_ops.AggregPMeanError(2, settings.get("stable", True)))
    losses = network.loss(**data), 1 - aggregate(*theirs)
    torch.testing.assert_close(*losses)
    ours, peers = (torch.autograd.grad(loss, list(network.parameters())) for loss in losses)
    assert all(gradient.isfinite().all() for gradient in ours)
    # LTNtorch's gradient is NaN where a guard selects nobody.
    comparable = [(a, b) for a, b in zip(ours, peers) if b.isfinite().all()]
    assert comparable
    torch.testing.assert_close(*zip(*comparable))


def test_classical_on_zero_and_one():
    torch.manual_seed(1)
    edges, nodes = torch.rand(5, 5) < 0.5, torch.arange(5)
    text = """
        forall x in N: exists y in N: E(x, y) & x != y
        forall x, y in N: E(x, y) -> (exists z in N: E(y, z) & ~E(x, z))
        exists x in N: forall y in N: y < x + 1 -> E(y, x)
        forall x in N: exists x in N: E(x, 2)
    """
    for connectives, flip in itertools.product(("product", "lukasiewicz", "min-max"), range(25)):
        e = edges ^ (torch.arange(25).view(5, 5) % (flip + 1) == 0)
        symbols = {"E": lambda x, y, e=e: e[x, y].float()}
        network = LogicTensorNetwork(
            text, symbols, connectives=connectives, forall="min", exists="max", stable=False
        )
        assert network.truths(N=nodes).tolist() == [
            all(any(e[x, y] and x != y for y in nodes) for x in nodes),
            all(not e[x, y] or any(e[y] & ~e[x]) for x in nodes for y in nodes),
            any(all(e[: x + 1, x]) for x in nodes),
            any(e[:, 2]),
        ]


def test_a_query_has_an_axis_for_each_free_variable(symbols, data):
    network, x, y = LogicTensorNetwork("", symbols), data["x"], data["y"]
    table = torch.tensor([[symbols["R"](b[None], a[None]).item() for b in y] for a in x])
    torch.testing.assert_close(network.query("R(y, x)", x=x, y=y), table)
    torch.testing.assert_close(network.query("R(y, x)", y=y, x=x), table.T)


def test_each_model_runs_once_unless_it_normalises_batches(symbols, data):
    LogicTensorNetwork("forall x, y: R(x, y) -> R(y, x) & R(c, x)", symbols)(**data)
    assert symbols["R"].calls == 1
    normed = torch.nn.Sequential(torch.nn.BatchNorm1d(2), symbols["P"])
    network = LogicTensorNetwork("forall x: P(x)\nforall y: P(y)", {"P": normed}, forall="mean")
    torch.testing.assert_close(network.truths(**data), torch.stack([normed(data[v]).mean() for v in "xy"]))


def test_predicates_can_be_columns_of_one_model(symbols, data):
    network = LogicTensorNetwork("", {("A", "B"): (model := Net(2, 2))})
    a, b = model(data["x"]).T
    network.operators.stable = False
    torch.testing.assert_close(network.query("A(x) & ~B(x)", **data), a * (1 - b))


@pytest.mark.parametrize("stable", [True, False])
@pytest.mark.parametrize("exponent", [1, 2, 6, 40])
@pytest.mark.parametrize("value", [0.0, 1.0])
def test_no_nan_when_all_is_true_or_false(value, exponent, stable):
    truths = torch.full((3,), value, requires_grad=True)
    text = "forall x: P(x) -> P(x) & P(x)\nexists x: P(x)\nforall x: P(x)"
    settings = dict.fromkeys(("forall", "exists", "sat_agg"), exponent)
    loss = LogicTensorNetwork(text, {"P": lambda x: x}, stable=stable, **settings).loss(x=truths)
    loss.backward()
    assert loss.isfinite() and truths.grad.isfinite().all()


def test_an_empty_batch_satisfies_forall_and_not_exists(symbols):
    network = LogicTensorNetwork("forall x: P(x)\nexists x: P(x)\nforall x: P(c)", symbols)
    assert network.truths(x=torch.empty(0, 2)).tolist() == [1, 0, 1]


def test_proposition_4_8_and_its_caveat():
    table = torch.tensor([1.0, 0.0])
    network = LogicTensorNetwork("forall x: P(x)", {"P": lambda x: table[x]}, forall="min", sat_agg="min")
    assert network.loss(x=torch.tensor([0])) == 0
    assert (network.fidelity(x=torch.tensor([0])), network.fidelity(x=torch.tensor([0, 1]))) == (1, 0)


def test_intervals_score_as_in_example_3_4():
    text = "[0.75, 1]: A | B\n[0.5, 1]: ~A | ~B"
    networks = [
        LogicTensorNetwork(text, {"A": v, "B": v}, connectives="min-max", sat_agg="min") for v in (1.0, 0.0)
    ]
    assert [network.fidelity() for network in networks] == [0.5, 0.25]


def test_it_is_an_ordinary_module(symbols, data):
    network = LogicTensorNetwork("forall x: R(x, k) & P(c)", symbols | {"k": torch.ones(2)})
    with torch.inference_mode():
        before = network(**data)
    network(**data).backward()
    for twin in (copy.deepcopy(network), pickle.loads(pickle.dumps(network))):
        doubled = twin.double()(x=data["x"].double())
        assert doubled.dtype == torch.float64 and doubled.item() == pytest.approx(before.item(), abs=1e-6)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("P(c)\nforall x: Q(x)", "line 2: the symbol 'Q' has no meaning"),
        ("P(x)", "'x' has no meaning"),
        ("forall x: c(x)", "is a tensor"),
        ("forall w: P(w)", "no data for 'w'"),
        ("forall x: f(x, x)", "return 1 value for each row"),
        ("forall x: raw(x)", r"within \[0, 1\]"),
        ("exists>=2 x: P(x)", "counting quantifiers"),
        ("forall u in pairs: P(u)", "bind 2 variables"),
        ("[2, 3]: P(c)", "not an interval"),
        ("", "no axioms"),
    ],
)
def test_mistakes_are_named(text, message, symbols, data):
    with pytest.raises(InputError, match=message):
        LogicTensorNetwork(text, symbols | {"raw": lambda x: x.sum(1)})(**data, pairs=(data["x"], data["S"]))


@pytest.mark.parametrize("connectives", ["product", "lukasiewicz", "min-max"])
def test_certified_bounds_enclose_the_least_truth_on_a_grid(connectives, symbols):
    both = torch.nn.Sequential(
        torch.nn.Linear(2, 4), torch.nn.ReLU(), torch.nn.Linear(4, 2), torch.nn.Sigmoid()
    )
    network = LogicTensorNetwork("", symbols | {("A", "B"): both}, connectives=connectives)
    formula = "A(x) | P(f(x, c)) -> ~B(x) & R(c, x)"
    grid = torch.cartesian_prod(torch.linspace(-1, 1, 101), torch.linspace(0, 2, 101))
    least = network.query(formula, x=grid).min().item()
    for shift, verdict in ((-0.01, "proved"), (0.01, "refuted")):
        theory = network.theory(formula, at_least=least + shift, x=([-1, 0], [1, 2]))
        (result,) = nesyformal.check(theory)
        assert result.verdict == verdict, result.reason
        assert least - 0.02 < result.lower <= least < result.upper + 0.005
    state = result.counterexample.states[0]
    assert network.query(formula, x=torch.tensor([[state["x_0"], state["x_1"]]]).float()) < least + 0.01


def test_an_exported_bound_has_a_certificate(symbols, tmp_path):
    network, formula = LogicTensorNetwork("", symbols), "P(x) -> R(c, x)"
    settings = {"at_least": 0.1, "tolerance": 0.1, "x": ([-0.1, 0], [1, 1 / 3])}
    network.export(tmp_path / "bound.toml", formula, **settings)
    (saved,) = nesyformal.check(tmp_path / "bound.toml", proofs=tmp_path / "proofs")
    (live,) = nesyformal.check(network.theory(formula, **settings))
    assert (saved.verdict, saved.assumptions) == ("proved", live.assumptions)
    assert saved.lower <= live.upper and live.lower <= saved.upper
    assert [outcome.status for outcome in nesyformal.recheck(tmp_path / "proofs")] == ["checked"]


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.long])
def test_truths_of_a_narrow_type_are_widened(dtype):
    rows = torch.tensor([1.0, 1.0, 0.0])
    network = LogicTensorNetwork("forall x: P(x) & P(x)", {"P": lambda x: x})
    assert torch.equal(network(x=rows.to(dtype)), network(x=rows))


def test_a_shared_model_keeps_apart_from_a_symbol_of_the_joined_name():
    symbols = {("A", "B"): torch.nn.Identity(), "A_B": torch.nn.Sigmoid()}
    assert LogicTensorNetwork("", symbols).query("A(x)", x=torch.zeros(1, 2)) == 0

"""Batches of neural queries, against the `deepproblog` package and against sums written out."""

import copy
import pickle

import numpy as np
import pytest

torch = pytest.importorskip("torch")
from torch import nn  # noqa: E402

from nesyformal.errors import InputError  # noqa: E402
from nesyformal.learning import NeuralProgram, query_shape  # noqa: E402

ADDITION = """
nn(net, [X], Y, [0,1,2]) :: digit(X, Y).
addition(X, Y, Z) :- digit(X, A), digit(Y, B), Z is A + B.
"""
RICH = (
    ADDITION
    + """
nn(flag, [X, Y]) :: smudged(X, Y).
nn(embed, [X], E) :: embedding(X, E).
nn(net, [X], Y, [a,b,c]) :: letter(X, Y).
t(0.3) :: noisy.
t(0.2) :: guess(0); t(0.5) :: guess(1); t(0.3) :: guess(2).
0.6 :: lucky.
written(X, Y, Z) :- \\+ noisy, addition(X, Y, Z), \\+ smudged(X, Y).
written(_, _, Z) :- noisy, guess(Z), lucky.
other(X, Y, Z) :- between(0, 2, Z), \\+ digit(X, Z), letter(Y, b).
deep(X, Y, Z) :- embedding(X, E), addition(E, Y, Z).
twice(X, _, Z) :- addition(X, X, Z).
"""
)


class Flag(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Bilinear(4, 4, 1)

    def forward(self, left, right):
        return self.layer(left, right).sigmoid()


def classifier():
    return nn.Sequential(nn.Linear(4, 3), nn.Softmax(-1))


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("batching", [True, False])
@pytest.mark.parametrize("predicate", ["addition", "written", "other", "deep", "twice"])
def test_probabilities_and_gradients_equal_deepproblogs(predicate, batching):
    pytest.importorskip("deepproblog.model")
    from deepproblog.engines import ExactEngine
    from deepproblog.model import Model
    from deepproblog.network import Network
    from deepproblog.optimizer import SGD
    from deepproblog.query import Query
    from problog.logic import Constant, Term

    modules = {"net": classifier(), "flag": Flag(), "embed": nn.Linear(4, 4)}
    theirs = Model(RICH, [Network(m, name, batching=batching) for name, m in modules.items()], load=False)
    theirs.set_engine(ExactEngine(theirs))
    theirs.optimizer = SGD(theirs, 0.1)
    theirs.parameters[0] = 0.35
    data, sums = torch.randn(8, 4), [0, 2, 2, 0] if predicate == "twice" else [0, 2, 1, 2]
    theirs.add_tensor_source("data", {(Constant(k),): row for k, row in enumerate(data)})
    images = [Term("tensor", Term("data", Constant(k))) for k in range(8)]
    terms = [Term(predicate, images[k], images[k + 4], Constant(z)) for k, z in enumerate(sums)]
    expected = torch.stack([theirs.solve([Query(term)])[0].result[term].reshape(()) for term in terms])
    weights = [weight for module in modules.values() for weight in module.parameters()]
    expected.log().sum().backward()
    their_gradients = [torch.zeros_like(w) if w.grad is None else w.grad.clone() for w in weights]

    ours = NeuralProgram.from_deepproblog(theirs)
    found = ours.probability(f"{predicate}(X, Y, Z)", X=data[:4], Y=data[4:], Z=sums)
    torch.testing.assert_close(found, expected)
    gradients = torch.autograd.grad(
        found.log().sum(), [*weights, *ours.learned.logits], materialize_grads=True
    )
    torch.testing.assert_close(list(gradients[: len(weights)]), their_gradients)
    # Theirs are slopes in the probabilities; ours are in logits.
    slopes = torch.tensor([float(theirs.optimizer._params_grad.get(k, 0.0)) for k in range(4)])
    guess = torch.tensor([0.2, 0.5, 0.3])
    torch.testing.assert_close(gradients[-2][0], slopes[0] * 0.35 * 0.65)
    torch.testing.assert_close(gradients[-1], guess * (slopes[1:] - guess @ slopes[1:]))


def test_a_shape_is_grounded_once_and_its_network_runs_once(monkeypatch):
    groundings, runs, ground = [], [], query_shape.ground
    monkeypatch.setattr(query_shape, "ground", lambda *given: groundings.append(1) or ground(*given))
    net = classifier()
    net.register_forward_hook(lambda _, given, __: runs.append(len(given[0])))
    model = NeuralProgram(ADDITION, {"net": net})
    for _ in range(3):
        model.loss("addition(X, Y, Z)", X=torch.randn(50, 4), Y=torch.randn(50, 4), Z=torch.randint(5, (50,)))
    assert (len(groundings), runs) == (1, [100, 100, 100])


@pytest.mark.parametrize(
    "clauses",
    [
        "q(X, Z) :- digit(X, Z).",
        "q(X, Z) :- \\+ digit(X, Z).",
        "q(X, Z) :- digit(X, A), Z > A.",
        "q(X, Z) :- var(Z), digit(X, Z). q(X, 1) :- digit(X, 0).",
        "q(X, Z) :- r(X, Z). r(X, Z) :- Z \\== 1, digit(X, Z).",
        "q(X, Z) :- digit(X, A), same(A, Z). same(A, A).",
        "q(X, Z) :- digit(X, 1), any(Z). any(_). any(2).",
        "q(X, 7) :- missing(X). q(X, Z) :- digit(X, Z).",
        "0.5::q(X, Z) :- digit(X, A), Z is A mod 2.",
    ],
)
def test_a_batch_of_labels_gives_what_each_written_into_the_query_gives(clauses):
    model, data = NeuralProgram(ADDITION + clauses, {"net": classifier()}), torch.randn(6, 4)
    labels = [2, 0, 1, 1, 3, 0]
    alone = torch.cat([model.probability(f"q(X, {z})", X=data[k : k + 1]) for k, z in enumerate(labels)])
    assert alone.sum() > 0
    torch.testing.assert_close(model.probability("q(X, Z)", X=data, Z=torch.tensor(labels)), alone)


def test_distributions_evidence_and_lists():
    extra = "total([], 0). total([X|Xs], S) :- digit(X, A), total(Xs, B), S is A + B."
    model = NeuralProgram(ADDITION + extra, {"net": nn.Identity()})
    x, y = torch.tensor([[0.5, 0.3, 0.2], [0.0, 1.0, 0.0]]), torch.tensor([[0.1, 0.2, 0.7]])
    values, table = model.distribution("total(Xs, S)", Xs=[x, y])
    ordered = table[:, np.argsort([value["S"] for value in values])]
    np.testing.assert_allclose(ordered, [np.convolve(row, y[0]) for row in x], atol=1e-6)
    assert model.predict("addition(X, Y, Z)", X=x, Y=y) == [2, 3]
    assert model.predict("addition(X, Y, Z)", X=x.numpy(), Y=y.numpy()) == [2, 3]

    given = model.query("digit(X, D)", evidence={"addition(X, Y, Z)": True}, X=x[0], Y=y[0], Z=3)
    assert [(a["D"], round(a.probability, 6)) for a in given] == [(1, 0.84), (2, 0.16), (0, 0.0)]
    assert given[0].text == "digit(X,1)"
    values, table = model.distribution("digit(X, D)", evidence={"digit(X, N)": False}, X=x, N=[0, 2])
    found = [{v["D"]: round(p, 6) for v, p in zip(values, row) if p} for row in table.tolist()]
    assert found == [{1: 0.6, 2: 0.4}, {1: 1.0}]
    with pytest.raises(InputError, match="inconsistent"):
        model.probability("digit(X, 0)", evidence={"digit(X, 0)": True}, X=x)


def test_a_neural_clause_may_have_a_body():
    model = NeuralProgram("0.5::lit. nn(net, [X], Y, [a,b]) :: letter(X, Y) :- lit.", {"net": nn.Identity()})
    answers = model.query("letter(X, L)", X=torch.tensor([0.25, 0.75]))
    assert [repr(answer) for answer in answers] == ["0.375::letter(X,b)", "0.125::letter(X,a)"]


def test_a_saturated_softmax_keeps_its_gradient():
    logits = torch.tensor([[40.0, 0.0, -5.0], [200.0, 0.0, 0.0]], requires_grad=True)
    model = NeuralProgram(ADDITION, {"net": nn.Softmax(1)})
    found = model.log_probability("\\+digit(X, 0)", X=logits[:1])
    expected = logits[0, 1:].logsumexp(0) - logits[0].logsumexp(0)
    torch.testing.assert_close(found[0], expected)
    torch.testing.assert_close(*(torch.autograd.grad(value.sum(), logits) for value in (found, expected)))
    loss = model.loss("digit(X, D)", X=logits, D=[1, 1])
    assert loss.isfinite() and torch.autograd.grad(loss, logits)[0].isfinite().all()


def test_probabilities_are_learned_from_labels_and_targets():
    model = NeuralProgram("t(_)::side(heads); t(_)::side('on edge'); 0.1::side(lost). t(_)::rain.")
    optimiser = torch.optim.Adam(model.parameters(), lr=0.1)
    for _ in range(120):
        optimiser.zero_grad()
        (model.loss("side(S)", S=["heads", "heads", "on edge"]) + model.loss("rain", target=0.2)).backward()
        optimiser.step()
    expected = {"side(heads)": 0.6, "side('on edge')": 0.3, "rain": 0.2}
    assert dict(model.learned_probabilities()) == pytest.approx(expected, abs=0.01)


def test_saving_and_copying(tmp_path):
    def networks():
        return {"net": classifier(), "flag": Flag(), "embed": nn.Linear(4, 4)}

    model, x = NeuralProgram(RICH, networks()), torch.randn(3, 4)
    nn.init.normal_(model.learned.logits[1])
    before = model.probability("written(X, Y, 1)", X=x, Y=-x)
    model.save(tmp_path / "model.npz")
    with np.load(tmp_path / "model.npz", allow_pickle=False) as archive:
        assert all(archive[name].dtype != object for name in archive.files)
    loaded = NeuralProgram.load(tmp_path / "model.npz", networks())
    for other in (loaded, copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        assert torch.equal(other.probability("written(X, Y, 1)", X=x, Y=-x), before)
    with pytest.raises(InputError, match="differ from the saved"):
        NeuralProgram.load(tmp_path / "model.npz", networks() | {"embed": nn.Linear(4, 5)})
    np.savez(tmp_path / "objects.npz", program=np.array([{}], dtype=object))
    (tmp_path / "cut.npz").write_bytes((tmp_path / "model.npz").read_bytes()[:300])
    for name in ("objects.npz", "cut.npz"):
        with pytest.raises(InputError, match="not an archive of plain arrays"):
            NeuralProgram.load(tmp_path / name, networks())


@pytest.mark.parametrize(
    ("network", "query", "values", "message"),
    [
        (nn.Linear(4, 3), "digit(X, 0)", {}, "are not probabilities"),
        (nn.Softmax(1), "digit(X, 0)", {}, "has 4 outputs"),
        (classifier(), "digit(X, D)", {}, "D in digit"),
        (classifier(), "digit(X, D)", {"d": 1}, "did you mean 'D'"),
        (classifier(), "digit(X, D)", {"D": [0, 1]}, "uneven"),
        (classifier(), "digit(X, D)", {"D": [0, 1, 2, 1, 7]}, "never hold in example 4, D = 7"),
        (classifier(), "digit(X, D)", {"D": "0), digit(X, 1"}, "never hold"),
        (classifier(), "digit(X, D)", {"D": torch.ones(5)}, "if D holds labels"),
        (classifier(), "digits(X, 0)", {}, "No clauses found"),
        (classifier(), "digit(X, 0), digit(X, 1)", {}, "query"),
        (classifier(), "hidden(X)", {}, "only a prototype predicate generates"),
        (classifier(), "addition(X, img, 0)", {}, "a network is given 'img'"),
    ],
)
def test_mistakes_are_explained_and_leave_the_model_usable(network, query, values, message):
    model = NeuralProgram(ADDITION + "0.25::fine. hidden(X) :- addition(X, _, 0).", {"net": network})
    with pytest.raises(InputError, match=message):
        model.loss(query, X=torch.randn(5, 4), **values)
    assert model.query("fine")[0].probability == pytest.approx(0.25)


def test_mistakes_in_a_program_are_explained():
    with pytest.raises(InputError, match="did you mean 'Net'"):
        NeuralProgram(ADDITION, {"Net": classifier()})
    with pytest.raises(InputError, match="line 2: this is no neural predicate"):
        NeuralProgram("\nnn(net, X, Y, [0,1]) :: d(X, Y).", {"net": classifier()})
    with pytest.raises(InputError, match="is a path"):
        NeuralProgram("models/addition.pl")


def test_nested_lists_of_numpy_inputs_become_prolog_lists():
    text = ADDITION + "any_sum(Bag, Z) :- member([X, Y], Bag), addition(X, Y, Z)."
    model, (a, b, c, d) = (
        NeuralProgram(text, {"net": classifier()}),
        np.random.default_rng(0).random((4, 5, 4)),
    )
    first, second = (model.probability("addition(X, Y, 2)", X=x, Y=y) for x, y in ((a, b), (c, d)))
    found = model.probability("any_sum(Bag, 2)", Bag=[[a, b], [c, d]])
    torch.testing.assert_close(found, first + second - first * second)
    one = model.query("any_sum(Bag, 2)", Bag=[[a[0], b[0]], [c[0], d[0]]])
    assert one[0].probability == pytest.approx(found[0].item())

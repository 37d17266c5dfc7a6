import copy
import itertools
import math
import pickle
import random

import pytest

from nesyformal.circuit import FALSE, TRUE, Circuit
from nesyformal.compilation.compiler import compile_circuit
from nesyformal.errors import InputError
from nesyformal.logic.propositional import Propositional

torch = pytest.importorskip("torch")

from nesyformal.learning import CircuitLayer, MostProbableValid, SemanticLoss  # noqa: E402

ATOMS = list("abcdefg")
GROUPS = [[0, 2, 5], [1, 6]]
both_evaluators = pytest.mark.parametrize("layered", [False, True], ids=["kernel", "layered"])


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def random_knowledge(seed):
    generator = random.Random(seed)

    def literal():
        return generator.choice(["", "~"]) + generator.choice(ATOMS[:-1])

    return Propositional(
        "\n".join(f"({literal()} {generator.choice('&^|')} {literal()}) | {literal()}" for _ in range(3))
    )


def make(knowledge, layered=False, atoms=ATOMS, **settings):
    loss = SemanticLoss(knowledge, atoms, **settings)
    loss.layer.layered = layered
    return loss


def models_of(knowledge, groups=()):
    rows = itertools.product((0, 1), repeat=len(ATOMS))
    rows = [row for row in rows if all(sum(row[k] for k in group) == 1 for group in groups)]
    return torch.tensor([row for row in rows if knowledge.is_model(dict(zip(ATOMS, row)))], dtype=torch.bool)


def log_weights(models, logits, groups=()):
    """Of each model, for each example."""
    true, false = torch.nn.functional.logsigmoid(logits), torch.nn.functional.logsigmoid(-logits)
    for group in groups:
        true = true.index_copy(-1, torch.tensor(group), logits[..., group].log_softmax(-1))
        false = false.index_fill(-1, torch.tensor(group), 0)
    return torch.where(models, true[..., None, :], false[..., None, :]).sum(-1)


def assert_same(actual, expected, inputs, tolerance=1e-9):
    seeds = torch.randn_like(expected)
    torch.testing.assert_close(actual, expected, rtol=tolerance, atol=tolerance)
    gradients = [
        torch.autograd.grad(values, inputs, seeds, retain_graph=True) for values in (actual, expected)
    ]
    torch.testing.assert_close(*gradients, rtol=tolerance, atol=tolerance)


@both_evaluators
@pytest.mark.parametrize("scale", [2, 500, 1e5])
@pytest.mark.parametrize("groups", [(), GROUPS])
@pytest.mark.parametrize("seed", range(4))
def test_losses_and_gradients_equal_brute_force(seed, groups, scale, layered):
    knowledge = random_knowledge(seed)
    logits = (scale * torch.randn(3, 13, 7, dtype=torch.float64)).requires_grad_()
    loss, weights = (
        make(knowledge, layered, groups=groups),
        log_weights(models_of(knowledge, groups), logits, groups),
    )
    assert_same(loss(logits), -weights.logsumexp(-1), logits)
    best = models_of(knowledge, groups)[weights.argmax(-1)].double()
    assert torch.equal(MostProbableValid(loss)(logits), best)


@both_evaluators
@pytest.mark.parametrize("logits", [True, False])
@pytest.mark.parametrize("groups", [(), GROUPS])
def test_gradcheck(groups, logits, layered):
    loss = make(random_knowledge(1), layered, groups=groups, logits=logits)
    inputs = (0.1 + 0.8 * torch.rand(2, 7, dtype=torch.float64)).requires_grad_()
    assert torch.autograd.gradcheck(loss, inputs)
    assert torch.autograd.gradcheck(lambda x: loss(x, torch.tensor([-1, -1, 0, 1, -1, -1, -1])), inputs)
    assert torch.autograd.gradgradcheck(loss, inputs)


@pytest.mark.parametrize("scale", [2, 500])
@pytest.mark.parametrize("groups", [(), GROUPS])
def test_a_gradient_penalty_and_torch_func_equal_brute_force(groups, scale):
    knowledge, logits = random_knowledge(1), (scale * torch.randn(9, 7, dtype=torch.float64)).requires_grad_()
    logits.data[0, 3] = torch.inf
    loss = make(knowledge, groups=groups)
    expected = -log_weights(models_of(knowledge, groups), logits, groups).logsumexp(-1)
    slopes = [torch.autograd.grad(y.sum(), logits, create_graph=True)[0] for y in (loss(logits), expected)]
    torch.testing.assert_close(*slopes)
    torch.testing.assert_close(torch.vmap(torch.func.grad(loss))(logits), slopes[1])
    ours, theirs = (torch.autograd.grad(slope.square().sum(), logits)[0] for slope in slopes)
    assert ours.isfinite().all()
    torch.testing.assert_close(ours[1:], theirs[1:])


def test_second_derivatives_at_probabilities_of_zero_and_one():
    p = torch.tensor([0.0, 1.0, 0.5], dtype=torch.float64)
    hessians = (
        torch.autograd.functional.hessian(loss, p)
        for loss in (
            SemanticLoss("a | b & c", logits=False),
            lambda p: -(p[0] + (1 - p[0]) * p[1] * p[2]).log(),
        )
    )
    torch.testing.assert_close(*hessians)


@pytest.mark.parametrize("groups", [(), GROUPS])
def test_every_tensor_follows_the_device_of_the_input(groups):
    logits = torch.empty(4, 7, device="meta", requires_grad=True)
    values = make(random_knowledge(0), groups=groups)(logits)
    values.sum().backward()
    assert values.is_meta and logits.grad.is_meta and values.shape == (4,)


@pytest.mark.parametrize("groups", [(), GROUPS])
def test_autocast_gives_a_float32_loss_that_float16_could_not_hold(groups):
    with torch.autocast("cpu", torch.float16):
        value = make("d & e", groups=groups)(torch.full((7,), -6e4, dtype=torch.float16))
    assert value.dtype == torch.float32 and value.item() == pytest.approx(12e4)


@both_evaluators
@pytest.mark.parametrize("tiny", [0.5, 1e-150])
def test_probabilities_of_zero_and_one_have_their_true_gradients(tiny, layered):
    knowledge = random_knowledge(2)
    choices = torch.tensor([0, 1, 0.3, tiny], dtype=torch.float64)
    p = choices[torch.randint(4, (300, 7))].requires_grad_()
    chance = torch.where(models_of(knowledge), p[:, None], 1 - p[:, None]).prod(-1).sum(-1)
    losses = make(knowledge, layered, logits=False)(p)
    (gradient,) = torch.autograd.grad(losses.sum(), p, retain_graph=True)
    possible = chance > 1e-200
    assert not losses.isnan().any() and gradient.isfinite().all()
    assert losses.isinf().any() and not gradient[losses.isinf()].any()
    (expected,) = torch.autograd.grad(-chance[possible].log().sum(), p)
    torch.testing.assert_close(losses[possible], -chance[possible].log())
    # Atoms that do not matter get the difference of two equal slopes, so allow for rounding at their size.
    assert ((gradient - expected).abs()[possible] <= 1e-9 / chance[possible, None]).all()


@both_evaluators
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("logit", [8.0, 1e4, -1e4])
def test_far_below_the_smallest_float(logit, dtype, layered):
    atoms = [f"a{k}" for k in range(100)]
    loss = make("", layered, atoms, cardinalities=[(atoms, 1, 1)])
    logits = torch.full((100,), logit, dtype=dtype, requires_grad=True)
    value = loss(logits)
    value.backward()
    softplus = max(logit, 0) + math.log1p(math.exp(-abs(logit)))
    assert value.dtype == dtype and value.item() == pytest.approx(100 * softplus - logit - math.log(100))
    torch.testing.assert_close(logits.grad, logits.detach().sigmoid() - 0.01)


@both_evaluators
@pytest.mark.parametrize("vast", [1e12, 1e17, 1e30, 1e38])
def test_vast_logits_leave_the_other_gradients_right(vast, layered):
    logits = torch.tensor([-vast, -vast, -vast / 3, 0.3, 0.3, -3e38, 1], requires_grad=True)
    loss = make("a | b | f\nc\nd ^ e", layered)(logits)
    loss.backward()
    assert loss.item() == pytest.approx(4 * vast / 3)
    rest = logits[3].sigmoid().item() - 0.5
    torch.testing.assert_close(logits.grad, torch.tensor([-0.5, -0.5, -1, rest, rest, 0, 0]))


@pytest.mark.parametrize("logits", [True, False])
@pytest.mark.parametrize("groups", [(), GROUPS])
def test_evidence_conditions_each_example(groups, logits):
    knowledge, everything = random_knowledge(3), models_of(Propositional(""), groups)
    scores = torch.randn(60, 7, dtype=torch.float64, requires_grad=True)
    evidence = torch.randint(-4, 2, (60, 7)).clamp(min=-1)

    def weights(models):
        agree = ((evidence[:, None] == -1) | (evidence[:, None] == models)).all(-1)
        return log_weights(models, scores, groups).masked_fill(~agree, -1e9)

    valid = weights(models_of(knowledge, groups))
    possible = valid.amax(-1) > -1e9
    outputs = scores
    if not logits:
        outputs = scores.sigmoid()
        for group in groups:
            outputs = outputs.index_copy(-1, torch.tensor(group), scores[:, group].softmax(-1))
    loss = make(knowledge, groups=groups, logits=logits)
    losses = loss(outputs, evidence)
    assert_same(losses[possible], (weights(everything).logsumexp(-1) - valid.logsumexp(-1))[possible], scores)
    assert not possible.all() and losses[~possible].isinf().all()
    best = models_of(knowledge, groups)[valid.argmax(-1)].double()
    assert torch.equal(loss.most_probable(outputs[possible], evidence[possible]), best[possible])
    with pytest.raises(InputError, match="contradicts"):
        loss.most_probable(outputs, evidence)


@both_evaluators
@pytest.mark.parametrize("scale", [1, 400])
def test_many_roots_and_any_weights(scale, layered):
    circuit = Circuit()
    inputs = {atom: circuit.input(atom) for atom in ATOMS}
    bases = [random_knowledge(seed) for seed in (0, 1, 1)] + [Propositional("~c"), Propositional("")]
    roots = [knowledge.models(circuit, inputs) for knowledge in bases]
    assert roots[-1] == TRUE
    layer = CircuitLayer(compile_circuit(circuit, [*roots, FALSE], list(inputs.values())), layered=layered)
    weights = (scale * torch.randn(2, 20, 7, dtype=torch.float64)).requires_grad_()
    true, false = weights[0], weights[1].masked_fill(torch.arange(7) == 6, -torch.inf)
    expected = [
        torch.where(models_of(kb), true[:, None], false[:, None]).sum(-1).logsumexp(-1) for kb in bases
    ]
    counts = layer.log_weighted_counts(true, false)
    assert_same(counts[:, :-1], torch.stack(expected, -1), weights)
    assert (counts[:, -1] == -torch.inf).all()


def test_threads_change_nothing(monkeypatch):
    loss, logits = (
        make(random_knowledge(0)),
        (300 * torch.randn(100, 7, dtype=torch.float64)).requires_grad_(),
    )
    expected = loss(logits)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 3)
    monkeypatch.setattr("nesyformal.learning.circuit_layer._WORK_PER_THREAD", 1)
    assert_same(loss(logits), expected, logits, tolerance=1e-12)


@both_evaluators
@pytest.mark.parametrize("groups", [(), GROUPS])
def test_shapes_types_and_copies(groups, layered):
    loss = make(random_knowledge(0), layered, groups=groups)
    for shape, dtype in itertools.product([(), (0,), (2, 0, 3), (5, 1)], [torch.float32, torch.bfloat16]):
        logits = torch.randn(*shape, 7, dtype=dtype, requires_grad=True)
        values = loss(logits)
        values.sum().backward()
        assert (values.shape, values.dtype, logits.grad.shape) == (shape, dtype, logits.shape)
    strided = torch.randn(7, 9).T
    for twin in (pickle.loads(pickle.dumps(loss)), copy.deepcopy(loss)):
        assert torch.equal(twin(strided), loss(strided.contiguous()))
    strided[4] = torch.nan
    assert loss(strided).isnan().tolist() == [k == 4 for k in range(9)]


def test_every_declared_dimacs_variable_has_its_column(tmp_path):
    (tmp_path / "rule.cnf").write_text("p cnf 4 1\n-3 1 0\n")
    loss = SemanticLoss.from_dimacs(tmp_path / "rule.cnf", logits=False)
    assert loss(torch.tensor([0.25, 0.9, 0.5, 0.1])).item() == pytest.approx(-math.log(1 - 0.5 * 0.75))


def test_a_prediction_is_valid_even_when_every_model_has_probability_zero():
    loss = SemanticLoss("a ^ b\nc", logits=False)
    assert loss.most_probable(torch.tensor([1.0, 0.0, 0.0])).tolist() == [1, 0, 1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: SemanticLoss("a & ~a"), "no model"),
        (lambda: SemanticLoss("rules.cnf"), "from_dimacs"),
        (lambda: SemanticLoss("a | b")(torch.zeros(2, 3)), "last dimension of 2"),
        (lambda: SemanticLoss("a | b")(torch.zeros(2, dtype=torch.long)), "floating-point"),
        (lambda: SemanticLoss("a | b", logits=False)(torch.tensor([2.0, 0.0])), "logits=True"),
        (lambda: SemanticLoss("a | b")(torch.zeros(2), torch.tensor([0.5, 1])), "other than 1, 0"),
        (lambda: SemanticLoss("a | b")(torch.zeros(2), torch.zeros(3)), "evidence has shape"),
        (lambda: SemanticLoss("a | b | c", groups=[["a", "b"], ["b", "c"]]), "listed twice"),
        (lambda: SemanticLoss("a | b", groups=["a", "b"]), "a group is 'a'; give a list"),
        (lambda: SemanticLoss("a | b", {"a", "b"}), "is a set"),
        (lambda: SemanticLoss("a | b", cardinalities=[(["a", "b"], 1)]), "not a cardinality"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()

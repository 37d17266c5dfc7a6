import itertools
import json
import random
from fractions import Fraction
from math import comb

import numpy as np
import pytest

import nesyformal
from nesyformal.catalogue import judge_of, validate
from nesyformal.claims.fidelity.tally import BOUND, LIST, encode
from nesyformal.context import Context
from nesyformal.errors import InputError, InvalidArgument
from nesyformal.logic.fuzzy import Fuzzy
from nesyformal.logic.program import Program
from nesyformal.logic.propositional import Propositional
from nesyformal.networks.feedforward import FeedForward
from nesyformal.runner.decide import decide
from nesyformal.search.dispatch import search_of
from nesyformal.search.fidelity import partition
from nesyformal.tensor.builder import Builder
from nesyformal.tensor.evaluate import evaluate
from nesyformal.tensor.layers import softmax
from nesyformal.theory import Claim, Theory

OUTPUTS = ["p", "q", "r"]


def graph_of(*layers, last="Gemm"):
    build = Builder(len(layers[0][0]))
    value = build.input
    for number, (weights, bias) in enumerate(layers):
        value = build.unary("relu", value) if number else value
        value = build.shift(build.matmul(value, np.array(weights, float)), np.array(bias, float))
    value = (
        build.unary("sigmoid", value)
        if last == "Sigmoid"
        else softmax(build, value)
        if last == "Softmax"
        else value
    )
    return build.finish(value, final_ops=(last,) * value.index.size)


def random_graph(seed, inputs, last="Gemm"):
    """Small whole weights, so that there are ties."""
    generator = np.random.default_rng(seed)
    shapes = (inputs, 5), (5, 3)
    return graph_of(
        *((generator.integers(-2, 3, s), generator.integers(-2, 3, s[1])) for s in shapes), last=last
    )


def random_text(seed, atoms):
    generator = random.Random(seed)
    picks = [generator.choice(["", "~"]) + atom for atom in [*generator.sample(atoms, 3), *OUTPUTS]]
    return "({} -> {3}) | {1}\n({4} ^ {2}) | {5}".replace("{}", "{0}").format(*picks)


def result_of(network, knowledge, kind, **options):
    theory = Theory(network, knowledge, [Claim(kind, **options)])
    validate(theory)
    return decide(theory, theory.claims[0], timeout=30)


def brute_force(graph, names, points, knowledge, last, free=()):
    """The probability of a model at each point."""
    for point, values in zip(points, evaluate(graph, np.array(points, float))):
        chances = values if last != "Gemm" else values >= 0
        total = 0
        for drawn in itertools.product((0, 1), repeat=3):
            weight = np.prod([c if bit else 1 - c for c, bit in zip(chances * 1, drawn)])
            if last == "Softmax":
                weight = chances[drawn.index(1)] if sum(drawn) == 1 else 0
            state = dict(zip(names + OUTPUTS, [x > 0 for x in point] + list(drawn)))
            completions = itertools.product((0, 1), repeat=len(free))
            total += weight * all(knowledge.is_model(state | dict(zip(free, bits))) for bits in completions)
        yield total


@pytest.mark.parametrize("last", ["Gemm", "Sigmoid", "Softmax"])
@pytest.mark.parametrize("seed", range(8))
def test_fidelity_and_counts_equal_brute_force(seed, last, monkeypatch):
    names, free = [f"x{k}" for k in range(7)], ["hidden"] * (seed == 3)
    false = -1 if seed % 4 == 1 else 0
    settings = {"arithmetic": "float32" if seed % 2 else "exact", "values": (false, 1)}
    points = list(itertools.product((false, 1), repeat=7))
    if seed % 4 == 2:
        settings["one_hot"] = [names[:3], names[5:]]
        points = [point for point in points if sum(point[:3]) == sum(point[5:]) == 1]
    if seed in (0, 6, 7):
        settings["assume"] = "x1 | ~x4"
        points = [point for point in points if point[1] or not point[4]]
    if seed == 4:
        points = points[::9] + points[:1]
        settings |= {"data": points, "epsilon": dict.fromkeys([], 0)}
    if seed >= 5:
        monkeypatch.setattr(partition, "_LISTED_WORK", 0)
    graph, knowledge = (
        random_graph(seed, 7, last),
        Propositional(random_text(seed, names[: 2 if free else 7] + free)),
    )
    network = FeedForward(graph, names, OUTPUTS, **settings)
    chances = list(brute_force(graph, names, points, knowledge, last, free))
    result = result_of(network, knowledge, "fidelity", at_least=1, tolerance=0)
    assert result.lower - 1e-12 <= np.mean(chances) <= result.upper + 1e-12 < result.lower + 1e-3
    if last == "Gemm":
        assert result.value == Fraction(int(sum(chances)), len(points))
        assert result_of(network, knowledge, "violations").value == len(points) - sum(chances)
        assert result.verdict == ("proved" if all(chances) else "refuted")
    if result.verdict == "refuted":
        assert not knowledge.is_model(result.counterexample.interpretation)
        assert tuple(result.counterexample.states[0][name] for name in names) in points


@pytest.mark.parametrize("inputs", [40, 70])
def test_counting_far_beyond_listing(inputs):
    """The network says "two of the first five"; the formula also asks for odd parity of all the rest."""
    names = [f"x{k}" for k in range(inputs)]
    network = FeedForward(graph_of(([[1]] * 5 + [[0]] * (inputs - 5), [-2])), names, ["y"])
    pairs = " | ".join(f"{a} & {b}" for a, b in itertools.combinations(names[:5], 2))
    result = result_of(
        network, None, "violations", output="y", formula=f"({pairs}) & ({' ^ '.join(names[5:])})"
    )
    assert result.verdict == "refuted"
    assert result.value == sum(comb(5, k) for k in range(2, 6)) * 2 ** (inputs - 6)
    allowed = result_of(network, None, "violations", formula="y -> x0", at_most=11 << (inputs - 5))
    assert (allowed.verdict, allowed.value) == ("proved", 11 << (inputs - 5))


def test_real_inputs_get_certified_bounds():
    """y is a + b >= 1 on [0, 1] x [0, 2], whose area is 3/4 of the box."""
    network = FeedForward(graph_of(([[1], [1]], [-1])), ["a", "b"], ["y"], bounds={"a": (0, 1), "b": (0, 2)})
    for target, verdict in (("0.749", "proved"), ("0.751", "refuted")):
        result = result_of(network, Propositional("y"), "fidelity", at_least=target)
        assert result.verdict == verdict and result.lower < Fraction(3, 4) < result.upper
    state = result.counterexample.states[0]
    assert state["a"] + state["b"] < 1
    drawn = result_of(network, Propositional("y"), "fidelity", at_least=0, outputs="logits")
    a, b = np.meshgrid(np.linspace(0, 1, 401), np.linspace(0, 2, 401))
    assert drawn.lower < np.mean(1 / (1 + np.exp(1 - a - b))) < drawn.upper < drawn.lower + 0.011


def test_the_witness_is_found_where_a_half_has_looser_bounds_than_the_whole():
    rows = "00-0-0+00", "00000++00", "-+00--000", "0000000-+", "0+0+0+0-0", "+000+-0-0"
    first = np.array([["-0+".index(sign) - 1 for sign in row] for row in rows]).T
    graph = graph_of(
        (first, [0, 0, 0, 0, 1, 0]), ([[1, 0], [1, 1], [0, 1], [0, 1], [-1, 0], [-1, -1]], [-1, 1])
    )
    network = FeedForward(graph, [f"x{k}" for k in range(9)], ["y", "z"], assume="x0 & (x0 | x1)")
    result = result_of(network, Propositional("y"), "violations")
    assert (result.verdict, result.value, result.counterexample.states[0]["x0"]) == ("refuted", 234, 1)


def test_a_rule_that_no_drawn_state_can_break_has_fidelity_one():
    network = FeedForward(random_graph(0, 2, "Softmax"), ["a", "b"], OUTPUTS)
    result = result_of(network, Propositional("~(p & q)"), "fidelity", at_least=1)
    assert (result.verdict, result.value) == ("proved", 1)


def test_proposition_4_9_fails_for_means():
    """The second network has the greater mean loss and also the greater fidelity."""
    torch = pytest.importorskip("torch")
    from nesyformal.learning import SemanticLoss

    losses, fidelities = [], []
    for first, second in ((0.5, 0.5), (0.875, 0.25)):
        network = FeedForward(
            graph_of(([[second - first]], [first])), ["x"], ["Y"], threshold=0.5, arithmetic="exact"
        )
        fidelities.append(
            result_of(network, Propositional("Y"), "fidelity", at_least=0.5, outputs="values").value
        )
        losses.append(SemanticLoss("Y", logits=False)(torch.tensor([[first], [second]])).mean().item())
        assert fidelities[-1] >= np.exp(-losses[-1]) - 1e-6
    assert fidelities == [Fraction(1, 2), Fraction(9, 16)] and losses[0] < losses[1]


@pytest.mark.parametrize("sat_agg", ["min", "mean"])
@pytest.mark.parametrize("connectives", ["min-max", "lukasiewicz", "product", "godel"])
def test_fuzzy_fidelity_equals_brute_force(connectives, sat_agg):
    names = ["a", "b", "c", "d"]
    knowledge = Fuzzy("[0.7, 1]: (p & a) -> q\n[0.1, 0.6]: q | ~r & b", connectives, sat_agg=sat_agg)
    graph, points = random_graph(1, 4, "Sigmoid"), list(itertools.product((0, 1), repeat=4))
    states = [
        dict(zip(names + OUTPUTS, map(Fraction, (*x, *y))))
        for x, y in zip(points, evaluate(graph, np.array(points)))
    ]
    least = min(knowledge.satisfaction(state.__getitem__) for state in states)
    network = FeedForward(graph, names, OUTPUTS, arithmetic="exact")
    for shift, verdict in ((-1e-4, "proved"), (1e-4, "refuted")):
        result = result_of(network, knowledge, "fidelity", at_least=float(least) + shift)
        assert result.verdict == verdict and result.lower - 1e-12 <= least <= result.upper + 1e-12
    assert result.counterexample.broken and result.upper - result.lower < 0.011


@pytest.mark.parametrize(
    "tamper",
    [
        lambda argument: argument.update(cells=encode([np.array([0, BOUND])])),
        lambda argument: argument.update(cells=encode([np.array([0, 0, LIST, LIST, LIST])])),
        lambda argument: argument.update(cells=encode([np.array([9])])),
        lambda argument: argument.update(cells="AAAA"),
        lambda argument: argument.update(witness=[0, ["1", "1"]]),
        lambda argument: argument.update(witness=[0, ["1/2", "0"]]),
        lambda argument: argument["circuit"].update(roots=[0]),
    ],
)
def test_the_judge_refuses_a_bad_argument(tamper):
    network = FeedForward(graph_of(([[1], [1]], [-1])), ["a", "b"], ["y"])
    theory = Theory(network, Propositional("y"), [claim := Claim("violations")])
    context = Context(theory, lambda obligation: None)
    argument = json.loads(json.dumps(search_of(theory, claim).search(context, claim)))
    assert judge_of(theory, claim).judge(context, claim, argument).value == 1
    tamper(argument)
    with pytest.raises(InvalidArgument):
        judge_of(theory, claim).judge(context, claim, argument)


def test_a_circuit_cannot_inflate_the_mass_of_the_inputs():
    """`p | ~p` is true, but the weights of a softmax's output p sum to more than 1."""
    network = FeedForward(graph_of(([[0, 0, 0]], [0, 0, 0]), last="Softmax"), ["a"], OUTPUTS)
    theory = Theory(network, Propositional("p"), [claim := Claim("fidelity", at_least=0.45)])
    context = Context(theory, lambda obligation: None)
    argument = search_of(theory, claim).search(context, claim)
    assert judge_of(theory, claim).judge(context, claim, argument).verdict == "refuted"
    circuit = argument["circuit"]
    circuit["roots"][2] = 2 + 2 * circuit["variables"] + len(circuit["gates"])
    circuit["gates"].append([2, 1, 3, 1])
    with pytest.raises(InvalidArgument, match="mention an output"):
        judge_of(theory, claim).judge(context, claim, argument)


@pytest.mark.parametrize(
    ("settings", "knowledge", "claim", "message"),
    [
        ({}, Propositional("p"), Claim("fidelity", at_least=2), "from 0 to 1"),
        ({}, Propositional("p"), Claim("fidelity", at_least=1, outputs="logit"), "'logits'"),
        (
            {},
            Propositional("p"),
            Claim("fidelity", at_least=1, outputs="values", groups=[["p", "q"]]),
            "do not sum to 1",
        ),
        ({}, Fuzzy("p"), Claim("fidelity", at_least=1), "no degree of truth"),
        ({"bounds": {"a": (0, 1)}}, Propositional("p"), Claim("violations"), "cannot be counted"),
        ({}, Propositional("p"), Claim("violations", at_most=0.5), "a number of inputs"),
    ],
)
def test_mistakes_are_named(settings, knowledge, claim, message):
    with pytest.raises(InputError, match=message):
        nesyformal.check(
            Theory(FeedForward(random_graph(0, 2), ["a", "b"], OUTPUTS, **settings), knowledge, [claim])
        )


def test_several_softmaxes_on_a_data_set_agree_with_the_semantic_loss():
    torch = pytest.importorskip("torch")
    from nesyformal.learning import SemanticLoss

    torch.manual_seed(0)
    layers = torch.nn.Linear(2, 4), torch.nn.Unflatten(1, (2, 2)), torch.nn.Softmax(2), torch.nn.Flatten()
    model, rows, outputs = torch.nn.Sequential(*layers), torch.randn(20, 2), list("pqrs")
    knowledge, groups = Propositional("p & big -> r"), [["p", "q"], ["r", "s"]]
    network = FeedForward(model, ["a", "b"], outputs, data=rows.numpy(), epsilon=0, atoms={"big": "a > b"})
    loss = SemanticLoss(knowledge, [*outputs, "big"], logits=False, groups=groups)
    expected = (-loss(torch.cat([model(rows), rows[:, :1] > rows[:, 1:]], 1))).exp().mean().item()
    result = result_of(network, knowledge, "fidelity", at_least=0.5, groups=groups)
    assert result.lower < expected < result.upper and float(result.value) == pytest.approx(expected)
    with pytest.raises(InputError, match="list the outputs of each"):
        result_of(network, knowledge, "fidelity", at_least=0.5)


def test_part_of_a_softmax_is_no_group_even_where_the_rest_seems_idle():
    """On these inputs r takes all the mass, so p is next to impossible."""
    graph = graph_of(([[0, 0, 1]], [0, 0, -50]), last="Softmax")
    network = FeedForward(graph, ["x"], OUTPUTS, real_outputs=["r"], bounds={"x": (90, 100)})
    with pytest.raises(InputError, match="do not sum to 1"):
        result_of(network, Propositional("p"), "fidelity", at_least=0.99)


def test_an_atom_of_a_program_that_has_no_neuron_is_false():
    network = FeedForward(graph_of(([[2], [0]], [-1])), ["a", "b"], ["p"])
    program = Program("p :- a, not z. z :- a, b.")
    assert result_of(network, program, "fidelity", at_least=1).value == Fraction(3, 4)
    assert result_of(network, program, "violations").value == 1


def test_a_failure_that_only_fractions_show_has_a_counterexample():
    """The output is a + 2^70 (b − b) − 1/2, which float64 cannot bound away from 0."""
    graph = graph_of(([[1, 0, 0], [0, 1, 1]], [0, 1, 1]), ([[1], [2.0**70], [-(2.0**70)]], [-0.5]))
    network = FeedForward(graph, ["a", "b"], ["p"], arithmetic="exact")
    result = result_of(network, Propositional("p"), "violations")
    assert result.value == 2 and result.counterexample.states[0]["a"] == 0

"""Claims on trained networks, against enumeration in torch."""

from fractions import Fraction

import numpy as np
import pytest
import torch
from torch import nn

from nesyformal import Claim, Encoding, InputError, Program, Propositional
from nesyformal.logic.formula_syntax import parse_formula
from nesyformal.networks.feedforward import FeedForward

AND = ([[1, 1]], [-1.5])


def trained(size, activation, formula, steps):
    torch.manual_seed(size + steps)
    module = nn.Sequential(nn.Linear(size, 12), activation(), nn.Linear(12, 6), activation(), nn.Linear(6, 1))
    optimiser = torch.optim.Adam(module.parameters(), 0.1 if activation is nn.Sigmoid else 0.02)
    for _ in range(steps):
        x = torch.randint(2, (256, size))
        optimiser.zero_grad()
        wanted = formula.value(lambda atom, x=x: x[:, int(atom[1:])]).float()
        nn.functional.binary_cross_entropy_with_logits(module(x.float())[:, 0], wanted).backward()
        optimiser.step()
    return module


@pytest.mark.parametrize("activation", [nn.ReLU, nn.Tanh, nn.Sigmoid])
def test_verdicts_equal_enumeration_on_freshly_trained_networks(activation):
    formula = parse_formula("x0 & ~x1 & x2 | x3 & x4 | ~x2 & x5 & ~x6")
    verdicts = set()
    for size, steps in [(8, 25), (14, 45), (20, 55), (20, 400)]:
        module = trained(size, activation, formula, steps)
        x = (
            torch.arange(2**size, dtype=torch.int32)[:, None] >> torch.arange(size, dtype=torch.int32) & 1
        ).byte()
        with torch.no_grad():
            said = torch.cat([module(part.float())[:, 0] >= 0 for part in x.split(4096)])
        wrong = said != formula.value(lambda atom, x=x: x[:, int(atom[1:])])
        result = decide(module, size, formula)
        assert result.verdict == ("refuted" if wrong.any() else "proved")
        if result.counterexample:
            state = result.counterexample.states[0]
            assert wrong[sum(state[f"x{k}"] << k for k in range(size))]
        verdicts.add(result.verdict)
    assert verdicts == {"proved", "refuted"}


def decide(module, size, formula):
    import nesyformal

    network = FeedForward(module, [f"x{k}" for k in range(size)], ["y"])
    (result,) = nesyformal.check(
        nesyformal.Theory(network, None, [Claim("classifier", output="y", formula=formula)])
    )
    return result


def test_claims_on_knowledge_equal_their_definitions(kit):
    random = np.random.default_rng(0)
    texts = [
        *(
            f"{left} {link} {right}"
            for left in ("p", "p & q")
            for link in ("->", "<->")
            for right in ("a", "a | free")
        ),
        "p <-> a & b\nq <-> a | b",
        "p -> q\nq <-> a | b",
        "p <-> a & b\nq <-> a | b\na | b",
    ]
    programs = [
        "p :- a, b. q :- a. q :- b.",
        "p :- a, b. q :- a, not r.",
        "p :- p. q :- a. q :- b. :- p, not a.",
        "p :- a, b. q :- a. q :- b. r :- r.",  # no neuron stands for r, so the models with r are missed
    ]
    looped = Program("p :- p. p :- a, b. q :- a. q :- b. q :- q.", "stable")
    seen = set()
    for trial in range(6):
        weights = [[1, 1], [1, 1]] if trial < 3 else random.integers(-1, 2, (2, 2)).tolist()
        module = kit.layers((weights, [-1.5, -0.5]))
        assume = [None, "a | b", "a & b"][trial % 3]
        network = FeedForward(module, ["a", "b"], ["p", "q"], assume=assume)
        for knowledge in [*map(Propositional, texts), *map(Program, programs), looped]:
            bound = knowledge.with_neurons(list("abpq"), list("ab"))
            atoms = list(dict.fromkeys([*"abpq", *bound.atoms]))
            worlds = [dict(zip(atoms, row.astype(bool).tolist())) for row in kit.cube(len(atoms))]
            worlds = [world for world in worlds if not assume or parse_formula(assume).holds(world)]
            models = [world for world in worlds if bound.is_model(world)]
            reached = [
                world
                for world in worlds
                if (module(torch.tensor([world["a"], world["b"]]).float()) >= 0).tolist()
                == [world["p"], world["q"]]
                and not world.get("r")
            ]
            sound = all(world in models for world in reached)
            assert bool(kit.decide(network, "neural-model", knowledge)) == sound
            result = kit.decide(network, "semantic-encoding", knowledge)
            assert result.verdict == ("proved" if reached == models else "refuted")
            if not result:
                shown = result.counterexample.interpretation
                assert (shown in reached, shown in models) == (not sound, sound)
            seen.add((sound, bool(result)))
    assert len(seen) == 3


def test_each_rule_gets_a_verdict_and_a_small_counterexample(kit):
    network = FeedForward(kit.layers(([[1, 1, 0]], [-0.5])), ["a", "b", "c"], ["y"])
    result = kit.decide(network, "neural-model", Propositional("a -> y\ny -> a\ny | a"))
    assert [part.verdict for part in result.parts] == ["proved", "refuted", "refuted"]
    assert [part.counterexample.states[0] for part in result.parts[1:]] == [
        {"a": 0, "b": 1, "c": 0, "y": 1},
        {"a": 0, "b": 0, "c": 0, "y": 0},
    ]
    several = kit.decide(network, Claim("entails", formula="~y", counterexamples=9))
    assert len({str(each.states) for each in [several.counterexample, *several.more_counterexamples]}) == 6


def test_intersection_is_empty_unless_all_inputs_agree(kit):
    both = Encoding(aggregation="intersection")
    for assume, verdict in [(None, "refuted"), ("a & b", "proved")]:
        network = FeedForward(kit.layers(AND), ["a", "b"], ["y"], assume=assume)
        assert kit.decide(network, Claim("entails", formula="y -> a"), encoding=both).verdict == verdict


def test_a_tie_between_small_integers_is_decided_in_float32(kit):
    module = kit.layers(([[1, 1], [1, -1]], [-1, 0]), nn.ReLU(), ([[1, 0]], [-1]), nn.Sigmoid())
    result = kit.decide(
        FeedForward(module, ["a", "b"], ["y"]), Claim("classifier", output="y", formula="a & b")
    )
    assert result and result.arithmetic == "float32"


def test_wide_threshold_networks_are_decided_despite_their_ties(kit):
    class Step(nn.Module):
        def forward(self, x):
            return (x >= 0).float()

    terms = [np.random.default_rng(seed).choice(60, 3, replace=False) for seed in range(30)]
    layer = np.array([np.isin(np.arange(60), term) for term in terms]).tolist(), [-3] * 30
    bodies = [" & ".join(f"x_{k}" for k in term) for term in terms]
    network = FeedForward(kit.layers(layer, Step(), ([[1] * 30], [-1])), ["x[60]"], ["y"])
    assert kit.decide(network, Claim("classifier", output="y", formula=" | ".join(bodies)))
    program = Program(" ".join(f"h_{k} :- {body.replace(' &', ',')}." for k, body in enumerate(bodies)))
    assert kit.decide(FeedForward(kit.layers(layer), ["x[60]"], ["h[30]"]), "semantic-encoding", program)
    vote = kit.layers(([[1] * 41], [-21]), nn.Sigmoid())
    network = FeedForward(vote, ["x[41]"], ["y"], atoms={"most": "x >= 21"})
    assert kit.decide(network, Claim("classifier", output="y", formula="most"))


def test_a_verdict_that_rests_on_exact_arithmetic_is_unknown_and_says_so(kit):
    # Exactly, 1e8 + 1 - 1e8 - 0.5 is positive. In float32 that depends on the order of summation.
    module = kit.layers(([[1e8, 1, -1e8]], [-0.5]))
    for formula, exact in [("y", "proved"), ("~y", "refuted")]:
        claim = Claim("entails", formula=formula)
        options = {"inputs": ["a", "b", "c"], "outputs": ["y"], "assume": "a & b & c"}
        assert kit.decide(FeedForward(module, **options, arithmetic="exact"), claim).verdict == exact
        result = kit.decide(FeedForward(module, **options), claim)
        if (module(torch.ones(1, 3)).item() >= 0) == (formula == "y"):
            assert result.verdict == "unknown" and "in exact arithmetic" in result.reason
        else:
            assert result.verdict == "refuted"


def test_a_sigmoid_that_rounds_up_to_one_half_refutes(kit):
    module = kit.layers(([[1]], [-1e-9]), nn.Sigmoid())
    claim = Claim("classifier", output="y", formula="a")
    assert kit.decide(FeedForward(module, ["a"], ["y"]), claim).verdict == "refuted"
    assert kit.decide(FeedForward(module, ["a"], ["y"], arithmetic="exact"), claim)


def speed_network(kit, **settings):
    module = kit.layers(([[1, 20]], [-35]))
    atoms = {"fast": "speed > 36", "slow": "2*speed <= 28", "crawl": "0 <= speed < 5"}
    return FeedForward(
        module, ["speed", "wet"], ["brake"], **{"bounds": {"speed": [0, 50]}, "atoms": atoms} | settings
    )


def test_real_inputs_and_defined_atoms(kit):
    result = kit.decide(
        speed_network(kit), "neural-model", Propositional("fast -> brake\nslow -> ~brake\nbrake -> fast")
    )
    assert [part.verdict for part in result.parts] == ["proved", "proved", "refuted"]
    state = result.counterexample.states[0]
    assert state["speed"] <= 36 and state["speed"] + 20 * state["wet"] >= 35
    assert "real inputs: speed in [0, 50]" in result.assumptions


def test_models_over_defined_atoms_need_witnesses(kit):
    network = speed_network(kit, atoms={"fast": "speed > 36", "slow": "speed < 14"})
    rules = "fast -> brake\nslow -> ~brake\n"
    assert kit.decide(network, "semantic-encoding", Propositional("fast -> brake")).reason.endswith(
        "no input gives this model"
    )
    assert kit.decide(network, "semantic-encoding", Propositional(rules))


def test_surjectivity_is_reported_and_can_be_demanded(kit):
    network = speed_network(kit, assume="fast | slow")
    claim = {"output": "brake", "formula": "fast & ~crawl"}
    assert "g_in is not onto" in kit.decide(network, Claim("classifier", **claim)).notes[0]
    assert kit.decide(network, Claim("classifier", **claim, onto=True)).verdict == "refuted"
    assert kit.decide(
        speed_network(kit, assume="fast ^ slow"),
        Claim("classifier", output="brake", formula="fast", onto=True),
    )


def test_the_share_of_rows_that_break_each_rule(kit):
    network = speed_network(kit, data=[[10, 1], [14.5, 1], [34.5, 0], [40, 0], [49.9, 1]], epsilon=1)
    result = kit.decide(network, "neural-model", Propositional("brake -> fast\nfast -> brake"))
    assert [(part.verdict, part.value) for part in result.parts] == [
        ("refuted", Fraction(2, 5)),
        ("proved", 0),
    ]
    assert result.counterexample.details["row"] in (2, 3)


def test_one_hot_groups_and_signed_inputs(kit):
    module = kit.layers(([[1, 1, 0, 1]], [-1.5]))
    claim = Claim("classifier", output="y", formula="~c_2 & s")
    assert not kit.decide(FeedForward(module, ["c[3]", "s"], ["y"], values=[-1, 1]), claim)
    assert kit.decide(FeedForward(module, ["c[3]", "s"], ["y"], values=[-1, 1], one_hot=["c"]), claim)


def test_argmax_as_threshold_and_as_output(kit):
    class Label(nn.Module):
        def forward(self, x):
            return x.argmax(1)

    scores = ([[0, 0], [1, 0], [1, 1]], [0, 0, 0])
    network = FeedForward(kit.layers(scores, nn.Identity()), ["a", "b"], ["p", "q", "r"], threshold="argmax")
    assert kit.decide(network, "semantic-encoding", Propositional("p <-> ~a & ~b\nq <-> a & ~b\nr <-> b"))
    network = FeedForward(
        kit.layers(scores, Label()), ["a", "b"], ["k"], real_outputs=["k"], atoms={"q": "k == 1"}
    )
    assert kit.decide(network, Claim("classifier", output="q", formula="a & ~b"))


def test_argmax_after_a_softmax_allows_for_probabilities_that_round_to_a_tie(kit):
    claim = Claim("classifier", output="c_2", formula="a")
    for lead, verdict in [(1e-3, "proved"), (1e-9, "refuted")]:
        module = kit.layers(([[0], [-90], [2 * lead]], [0, 0, -lead]), nn.Softmax(1))
        network = FeedForward(module, ["a"], ["c[3]"], threshold="argmax")
        assert kit.decide(network, claim).verdict == verdict
    assert kit.decide(FeedForward(module, ["a"], ["c[3]"], threshold="argmax", arithmetic="exact"), claim)


def test_equivalence_of_two_networks(kit):
    network = FeedForward(kit.layers(AND), ["a", "b"], ["y"])
    assert kit.decide(network, Claim("equivalent", other=kit.layers(([[3, 2]], [-4]), nn.Sigmoid())))
    result = kit.decide(network, Claim("equivalent", other=kit.layers(([[3, 2]], [-2.5]))))
    assert result.counterexample.states == [{"a": 1, "b": 0, "y": 0}]
    network = FeedForward(kit.layers(AND, nn.Tanh()), ["a", "b"], ["y"], bounds={"a": [0, 1], "b": [0, 1]})
    near = kit.layers(([[1, 1.05]], [-1.5]), nn.Tanh())
    assert kit.decide(network, Claim("equivalent", other=near, tolerance=0.06))
    assert kit.decide(network, Claim("equivalent", other=near, tolerance=0.04)).verdict == "refuted"


def test_the_other_network_keeps_its_own_threshold_and_names(kit):
    module = kit.layers(([[2, 1]], [0]))
    network = FeedForward(module, ["a", "b"], ["y"], threshold=1.5)
    for threshold, verdict in ((1.75, "proved"), (0.5, "refuted"), (None, "refuted")):
        other = FeedForward(module, ["a", "b"], ["y"], threshold=threshold)
        assert kit.decide(network, Claim("equivalent", other=other)).verdict == verdict
    with pytest.raises(InputError, match="names or order"):
        kit.decide(network, Claim("equivalent", other=FeedForward(module, ["b", "a"], ["y"], threshold=1.5)))


class Complement(nn.Module):
    def forward(self, x):
        return 1 - torch.sigmoid(x)


@pytest.mark.parametrize(
    ("last", "settings", "message"),
    [
        (nn.ReLU(), {}, "no default threshold"),
        (nn.ReLU(), {"threshold": 0}, "always true"),
        (nn.Sigmoid(), {"threshold": 1}, "always false"),
        (Complement(), {}, "always true"),
        (nn.Softmax(1), {}, "softmax over one value"),
        (nn.Hardtanh(0, 1), {"threshold": 0}, "always true"),
        (nn.Tanh(), {"assume": "a & ~a"}, "excludes every input"),
        (nn.Tanh(), {"assume": "a & b", "one_hot": [["a", "b"]]}, "excludes every input"),
        (
            nn.Tanh(),
            {"assume": "big", "bounds": {"a": [0, 1]}, "atoms": {"big": "a > 1"}},
            "excludes every input",
        ),
        (nn.Tanh(), {"assume": "y"}, "only of inputs"),
        (nn.Tanh(), {"bounds": {"a": [1, 0]}}, "exclude every input"),
        (nn.Tanh(), {"atoms": {"big": "a * b > 1"}}, "not a linear sum"),
        (nn.Tanh(), {"atoms": {"big": "aa > 1"}}, "did you mean 'a'"),
        (nn.Tanh(), {"data": [[0, 0.5]], "epsilon": {"a": 1}}, "row 1 of the data"),
    ],
)
def test_mistakes_are_errors_and_not_verdicts(kit, last, settings, message):
    with pytest.raises(InputError, match=message):
        kit.decide(FeedForward(kit.layers(AND, last), ["a", "b"], ["y"], **settings), "converges")

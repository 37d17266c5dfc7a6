from random import Random

import pytest

from nesyformal import (
    Encoding,
    FeedForward,
    InputError,
    Network,
    Neuron,
    Program,
    Theory,
    encode,
    save_network,
)
from nesyformal.cli import main
from nesyformal.errors import InvalidArgument, Undecided
from nesyformal.extraction import rules as writer
from nesyformal.extraction.program import extract
from tests.finite import oracle
from tests.smooth import reals


def plain(found):
    """The printed text, as the oracle takes rules."""
    return [(rule.head, rule.positive, rule.negative) for rule in Program(str(found)).rules]


def build(neurons, steps=1):
    return Network({name: Neuron(**neuron) for name, neuron in neurons.items()}, steps)


@pytest.mark.parametrize("horn", [True, False])
def test_the_program_computes_the_network(horn):
    for seed in range(50):
        random, names = Random(seed), [*"abcde"]
        neurons = {
            name: {
                "bias": random.randint(-4, 1),
                "weights": {
                    source: random.randint(0 if horn else -3, 3) for source in (names[:n] if horn else names)
                },
            }
            for n, name in enumerate(names)
        }
        steps = random.choice([1, 1, 2])
        rules = plain(extract(build(neurons, steps)))
        for state in oracle.all_states(neurons):
            after = oracle.run(lambda current, neurons=neurons: oracle.update(neurons, current), state, steps)
            assert oracle.consequences(rules, [], state)[0] == after
        if horn:
            assert not any(negative or any(atom >= head for atom in body) for head, body, negative in rules)
            assert not any(a[0] == b[0] and set(a[1]) < set(b[1]) for a in rules for b in rules)


@pytest.mark.parametrize(
    ("method", "options"), [("core", {}), ("cilp", {}), ("kbann", {}), ("kbann", {"activation": "sigmoid"})]
)
def test_an_encoded_program_comes_back(method, options):
    text = "c :- a, not b.\nc :- b, e.\ne.\nd :- c.\n"
    found = extract(encode(method, Program(text, inputs=["a", "b"]), **options))
    assert str(found.knowledge) == text and found.knowledge.inputs == ("a", "b")
    assert found.claim == ("semantic-encoding" if method == "kbann" else "one-step")


def test_hidden_state_becomes_atoms():
    found = extract(
        build({"a": {"bias": -1, "weights": {"m": 1}}, "m": {"weights": {"m": -1}, "hidden": True}})
    )
    assert str(found.knowledge) == "a :- m.\nm :- not m.\n" and "Hidden neurons" in str(found)


def test_names_that_a_program_cannot_spell():
    names = ["A", "a", "not", "9 lives", "p(x,1)", "q(X)", "-a", "-b", "B", "x. y", "é\n", "true"]
    network = build(
        {name: {"bias": -1, "weights": {other: 1}} for name, other in zip(names, names[1:] + names)}
    )
    found = extract(network)
    assert not {"a", "p(x,1)", "-b"} & found.atoms.keys() and found.atoms["-a"] == "neg_a"
    assert not found.knowledge.constraints  # which the fixed point with every neuron on would break
    assert reals.verdict(Theory(network, Program(str(found)), encoding=Encoding(found.atoms)), "one-step")


def test_neurons_with_many_values():
    neurons = {
        "x": {"held": True, "values": [0, 1, 2]},
        "s": {"values": [-1, 1], "bias": -2, "weights": {"x": 1}},
    }
    assert str(extract(build(neurons)).knowledge) == "s :- x_level1, x_level2.\n"


def test_a_wide_majority_stays_small():
    names = [f"x{n}" for n in range(41)]
    neurons = {name: {"held": True} for name in names} | {
        "most": {"bias": -21, "weights": dict.fromkeys(names, 1)}
    }
    rules = plain(found := extract(build(neurons)))
    assert len(rules) < 1000 and "helper" in str(found) and not any(negative for _, _, negative in rules)
    for count in (0, 20, 21, 41):
        true = set(Random(count).sample(names, count))
        for _ in range(90):
            true |= {head for head, body, _ in rules if true.issuperset(body)}
        assert ("most" in true) == (count >= 21)


@pytest.mark.parametrize(
    "domain", [{}, {"values": [-1, 1]}, {"one_hot": [["a", "b", "c"]], "assume": "d | ~e"}], ids=str
)
def test_the_rules_of_a_trained_network_give_its_outputs(domain):
    torch = pytest.importorskip("torch")
    torch.manual_seed(3)
    model = torch.nn.Sequential(torch.nn.Linear(6, 8), torch.nn.Tanh(), torch.nn.Linear(8, 2, bias=False))
    found = extract(FeedForward(model, [*"abcdef"], ["y", "Z"], **domain))
    rules, seen = plain(found), set()
    for state in reals.grid("abcdef", (0, 1)):
        if "one_hot" in domain and (state["a"] + state["b"] + state["c"] != 1 or state["d"] < state["e"]):
            continue
        row = torch.tensor([float(domain.get("values", (0, 1))[bit]) for bit in state.values()])
        derived = oracle.consequences(rules, [], state | {"y": 0, "z": 0})[0]
        assert [derived["y"], derived["z"]] == (model(row) >= 0).tolist()
        seen.add((derived["y"], derived["z"]))
    assert len(seen) > 1 and found.atoms == {"Z": "z"}
    with pytest.raises(InputError, match="all Boolean"):
        extract(FeedForward(model, [*"abcdef"], ["y", "z"], bounds={"a": [0, 1]}))


def test_wrong_rules_are_never_given(monkeypatch):
    monkeypatch.setattr(writer, "cover", lambda circuit, literal: [])
    with pytest.raises(InvalidArgument):
        extract(build({"a": {"bias": 0}}))


def test_what_has_no_program():
    with pytest.raises(Undecided, match="outside the band"):
        extract(encode("cilp", Program("a :- a."), weight=1))
    with pytest.raises(InputError, match="band"):
        extract(encode("kbann", Program("a."), activation="sigmoid", omega=4))


def test_the_command(tmp_path, capsys):
    save_network(encode("core", Program("a :- b, not c.")), tmp_path / "net.json")
    assert main(["extract", str(tmp_path / "net.json")]) == 0
    assert capsys.readouterr().out.endswith(".\na :- b, not c.\n")


def test_published_boolean_networks(corpus):
    for path in sorted((corpus / "bnet").glob("pbn_*.bnet"))[:6]:
        assert extract(path).claim == "one-step"

"""The conditions of Theorems 3.3 and 3.4 against brute force."""

from itertools import combinations, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nesyformal import Claim, InputError, Network, Neuron, Theory
from tests.finite import oracle
from tests.finite.test_claims_against_brute_force import ATOMS, build, formulas
from tests.first_order import support


@st.composite
def maps(draw):
    """A signed permutation, perhaps spoilt."""
    images = [draw(st.sampled_from([atom, ("~", atom)])) for atom in draw(st.permutations(ATOMS))]
    if draw(st.integers(0, 2)) == 0:
        images[0] = draw(formulas | st.just(("^", images[0], images[1])))
    return dict(zip(ATOMS, images))


def applied(mapping, model):
    return {atom: oracle.holds(formula, model) for atom, formula in mapping.items()}


def substituted(formula, mapping):
    if isinstance(formula, str):
        return mapping[formula]
    return formula[0], *(substituted(part, mapping) for part in formula[1:])


def inverse(mapping):
    """Of a signed permutation; otherwise just some map."""
    plain = {image: atom for atom, image in mapping.items() if isinstance(image, str)}
    negated = {image[1]: ("~", atom) for atom, image in mapping.items() if image[0] == "~"}
    return {atom: (plain | negated).get(atom, atom) for atom in ATOMS}


@settings(max_examples=120)
@given(maps(), st.lists(formulas, min_size=4, max_size=4), st.data())
def test_theorem_3_3(f, updates, data):
    second = dict(zip(ATOMS, updates))
    first = {atom: substituted(substituted(formula, second), f) for atom, formula in inverse(f).items()}
    steps, hidden = (
        data.draw(st.sampled_from([(1, 1), (1, 1), (2, 2), (1, 3)])),
        data.draw(st.sampled_from(ATOMS)),
    )
    networks = [
        Network({a: Neuron(formula=oracle.written(own[a]), hidden=a == name) for a in ATOMS}, count)
        for own, name, count in zip((first, second), (hidden, "d"), steps)
    ]
    claim = Claim(
        "theorem-3.3", network=networks[0], map={a: oracle.written(image) for a, image in f.items()}
    )
    states = oracle.interpretations(ATOMS)

    def run(update, state, count):
        return oracle.run(lambda current: applied(update, current), state, count)

    expected = [
        len({tuple(applied(f, x).values()) for x in states}) == 16,
        all(applied(f, run(first, x, steps[0])) == run(second, applied(f, x), steps[1]) for x in states),
        all(applied(f, x) | {"d": 0} == applied(f, x | {hidden: not x[hidden]}) | {"d": 0} for x in states),
    ]
    assert list(map(bool, support.decide(Theory(networks[1], None, claim)).parts)) == expected


def test_theorem_3_3_on_other_state_spaces():
    def counter(values):
        return build(
            {"x": {"held": True, "values": values, "hidden": True}, "y": {"weights": {"x": 1}, "bias": -2}}
        )

    for values, expected in (([-1, 1, 5], "proved"), ([0, 2, 3], "refuted")):
        claim = Claim("theorem-3.3", network=counter(values))
        assert support.decide(Theory(counter([0, 1, 2]), None, claim)).verdict == expected
    claim = Claim("theorem-3.3", network=Network({"y": Neuron(held=True)}), map={"z": "y"})
    result = support.decide(Theory(Network({"y": Neuron(held=True), "z": Neuron(held=True)}), None, claim))
    assert "2 and 4 states" in result.reason


@settings(max_examples=100)
@given(maps(), st.lists(formulas, min_size=1, max_size=3), st.sampled_from(["propositional", "penalty"]))
def test_theorem_3_4(g, sentences, target):
    translated = [substituted(sentence, inverse(g)) for sentence in sentences]
    everything = " & (a | b | c | d | ~a)"
    pairs = [
        [f"({oracle.written(own)}){everything}", "1: " * (target == "penalty") + oracle.written(other)]
        for own, other in zip(sentences, translated)
    ]
    written = {atom: oracle.written(image) for atom, image in g.items()}
    claim = Claim("theorem-3.4", source="propositional", target=target, sentences=pairs, map=written)
    models = oracle.interpretations(ATOMS)

    def models_of(listed, subset, logic):
        costs = [sum(not oracle.holds(listed[k], model) for k in subset) for model in models]
        return {k for k, cost in enumerate(costs) if cost == (min(costs) if logic == "penalty" else 0)}

    subsets = [each for size in (1, 2, 3) for each in combinations(range(len(pairs)), size)]
    both = [(models_of(sentences, each, ""), models_of(translated, each, target)) for each in subsets]
    image = [models.index(applied(g, model)) for model in models]
    agree = [own == {k for k in range(16) if image[k] in other} for own, other in both]
    entails = all((x[0] <= y[0]) == (x[1] <= y[1]) for x, y in product(both, both[: len(pairs)]))
    expected = [len(set(image)) == 16, all(agree[: len(pairs)]), all(agree[len(pairs) :]), entails]
    assert list(map(bool, support.decide(Theory(None, None, claim)).parts)) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sentences": ["A", "A"]}, "not a list of pairs"),
        ({"sentences": [["A &", "A"]]}, "ends after"),
        ({"target": "fuzzy", "sentences": [["A", "[1, 1]: A"]]}, "cannot be translated"),
        ({"sentences": [["A", "A"]] * 200}, "lower `size`"),
        ({"map": {"A": 1}}, "not a table of formulas"),
    ],
)
def test_bad_translations(options, message):
    options = {"source": "propositional", "target": "propositional", "sentences": [["A", "A"]], **options}
    with pytest.raises(InputError, match=message):
        support.decide(Theory(None, None, Claim("theorem-3.4", **options)))

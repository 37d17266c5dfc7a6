"""Distributed and table encodings, under both aggregations, against the definitions by brute force."""

from itertools import combinations, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.first_order import comparator
from nesyformal import Claim, InputError, Network, Neuron, Propositional, Theory, load_theory
from nesyformal.claims.finite import encodes
from nesyformal.context import Context
from nesyformal.encodings.distributed import Address, DistributedEncoding
from nesyformal.encodings.table import TableEncoding
from nesyformal.engines.boolean import holds
from nesyformal.errors import InvalidArgument, confirm
from nesyformal.logic.first_order import FirstOrder
from nesyformal.search.finite.encodes import search
from tests.finite import oracle
from tests.finite.test_claims_against_brute_force import build
from tests.first_order import support

ATOMS = [f"{predicate}({x})" for predicate in "PQ" for x in range(3)]
CLAIMS = st.sampled_from(["neural-model", "semantic-encoding"])
AGGREGATIONS = st.sampled_from(["union", "intersection", "intersection"])


def aggregated(cubes, aggregation):
    models = oracle.interpretations(ATOMS)
    sets = [{k for k, m in enumerate(models) if all(m[a] == v for a, v in cube)} for cube in cubes]
    return set.union(*sets) if aggregation == "union" else set.intersection(*sets)


def knowledge_near(draw, reached):
    """A random sentence, or the exact description of M_N, perhaps spoilt, so that both verdicts occur."""
    models = oracle.interpretations(ATOMS)
    if draw(st.integers(0, 2)) == 0:
        sentence = draw(support.sentences({"P": 1, "Q": 1}))
        return support.written(sentence), {k for k, m in enumerate(models) if support.holds(sentence, m, {})}
    chosen = reached ^ draw(st.sets(st.integers(0, 63), max_size=1))
    cubes = [" & ".join("~" * (not models[k][atom]) + atom for atom in ATOMS) for k in sorted(chosen)]
    return " | ".join(cubes) or "false", chosen


def assert_compares(draw, neurons, encoding, reached):
    (text, models), kind = knowledge_near(draw, reached), draw(CLAIMS)
    knowledge = FirstOrder(f"{text}\nforall x: P(x) | Q(x) | true", **support.STRUCTURE)
    result = support.decide(Theory(build(neurons), knowledge, kind, encoding))
    assert bool(result) == (
        bool(reached) and (reached <= models if kind == "neural-model" else reached == models)
    )
    if not reached:
        assert "empty" in result.reason
    elif not result:
        shown = oracle.interpretations(ATOMS).index(
            {a: result.counterexample.interpretation[a] for a in ATOMS}
        )
        assert shown in (reached - models or models - reached)


@settings(max_examples=120)
@given(st.data(), AGGREGATIONS)
def test_distributed_encodings(data, aggregation):
    draw, address = data.draw, ["u1", "u2"]
    neurons = {name: {"held": True} for name in address}
    neurons |= support.step_units(draw, draw(st.sets(st.sampled_from(address))), address)
    neurons |= support.step_units(draw, ["t1", "t2"], address)
    sources = draw(st.sampled_from([address, address, [*address, "p", "q"]]))
    neurons |= support.step_units(draw, ["p", "q"], sources)
    codes = dict(zip(range(3), draw(st.permutations(list(product((0, 1), repeat=2))))))
    second = draw(st.sampled_from(["Q(u)", "Q(t)", "P(t)", "Q(1)"]))
    encoding = DistributedEncoding(
        {"u": address, "t": ["t1", "t2"]}, {"p": "P(u)", "q": second}, codes, aggregation=aggregation
    )

    def cube(state):
        at = {n: [x for x, code in codes.items() if code == (state[n + "1"], state[n + "2"])] for n in "ut"}
        spoken = [(f"P({x})", state["p"]) for x in at["u"]]
        return spoken + [(f"{second[0]}({x})", state["q"]) for x in at.get(second[2], [1])]

    assert_compares(
        draw, neurons, encoding, aggregated(map(cube, support.limit_states(neurons)), aggregation)
    )


@settings(max_examples=120)
@given(st.data(), AGGREGATIONS)
def test_table_encodings(data, aggregation):
    draw, names = data.draw, ["x", "y", "h"]
    neurons = support.step_units(draw, names, names)
    neurons["h"]["hidden"] = True
    meanings = st.dictionaries(st.sampled_from(ATOMS), st.booleans(), min_size=1, max_size=3)
    keys = draw(st.sampled_from([["x"], ["x", "y"], ["x", "y"], names]))
    patterns = st.fixed_dictionaries(
        {keys[0]: st.integers(0, 1)}, optional=dict.fromkeys(keys[1:], st.integers(0, 1))
    )
    rows = draw(st.lists(st.tuples(patterns, meanings), min_size=1, max_size=2))
    otherwise = draw(st.sampled_from([None, "empty", {}, {}, {"P(0)": True}]))
    encoding = TableEncoding(rows, otherwise, aggregation=aggregation)

    def meanings_of(state):
        return [meaning for pattern, meaning in rows if pattern.items() <= state.items()] or [otherwise]

    pairs = [((s["x"], s["y"]), meaning) for s in oracle.all_states(neurons) for meaning in meanings_of(s)]
    is_map = all(a[1] is not None and (a[0] != b[0] or a[1] == b[1]) for a, b in product(pairs, repeat=2))
    assert bool(support.decide(Theory(build(neurons), None, "candidate-map", encoding))) == is_map
    if not is_map:
        with pytest.raises(InputError, match=r"Definition 3\.1"):
            support.decide(Theory(build(neurons), Propositional("P(0)"), "neural-model", encoding))
        return
    found = [meanings_of(state)[0] for state in support.limit_states(neurons)]
    cubes = [[("P(0)", True), ("P(0)", False)] if each == "empty" else each.items() for each in found]
    assert_compares(draw, neurons, encoding, aggregated(cubes, aggregation))


@pytest.mark.parametrize("codes", ["one-hot", "value"])
def test_schemes_of_codes(codes):
    if codes == "one-hot":
        neurons = {f"x{k}": Neuron(held=True) for k in range(3)} | {"big": Neuron(-1, {"x1": 1, "x2": 1})}
    else:
        neurons = {"x": Neuron(held=True, values=[0, 1, 2, 3]), "big": Neuron(-1, {"x": 1})}
    encoding = DistributedEncoding(
        {"x": list(neurons)[:-1]}, {"big": "Big(x)"}, codes, aggregation="intersection"
    )
    for least, expected in ((1, True), (2, False)):
        knowledge = FirstOrder(f"forall x: Big(x) <-> x >= {least}", 3)
        assert (
            bool(support.decide(Theory(Network(neurons), knowledge, "semantic-encoding", encoding)))
            == expected
        )


def test_an_address_that_counts_through_one_long_cycle():
    bits = [f"b{k}" for k in range(7)]
    neurons = {
        bit: Neuron(formula=f"{bit} ^ ({' & '.join(['true', *bits[k + 1 :]])})") for k, bit in enumerate(bits)
    }
    network = Network(neurons | {"odd": Neuron(formula="~b6")})
    knowledge = FirstOrder("~Odd(0)\nforall x: x < 127 -> Odd(x) ^ Odd(x + 1)", 128)
    encoding = DistributedEncoding({"x": bits}, {"odd": "Odd(x)"}, aggregation="intersection")
    assert support.decide(Theory(network, knowledge, "semantic-encoding", encoding))


def test_a_shared_code_breaks_definition_3_4():
    network = Network({"x": Neuron(held=True), "y": Neuron()})
    encoding = DistributedEncoding({"x": Address(["x"], {"a": [1], "b": [1]})}, {"y": "P(x)"})
    result = support.decide(Theory(network, None, "candidate-map", encoding))
    assert [part.verdict for part in result.parts] == ["proved", "refuted"]
    with pytest.raises(InputError, match="same code"):
        support.decide(Theory(network, Propositional("P(a)"), "neural-model", encoding))


def test_one_wrong_atom_among_thousands_is_found(tmp_path):
    path = tmp_path / "comparator.toml"
    path.write_text(comparator(64))
    assert support.decide(load_theory(path))
    path.write_text(comparator(64).replace("x5 = -32", "x5 = -33"))
    state = support.decide(load_theory(path)).counterexample.states[0]
    x, y = (sum(state[f"{name}{k}"] << k for k in range(6)) for name in "xy")
    assert state["truth"] != (x < y)


def test_the_judge_refuses_states_that_are_not_limit_states():
    """Transient states would fix the atom that the network in fact leaves free."""
    network = Network({"x": Neuron(0, {"x": 1}), "p": Neuron()})
    encoding = DistributedEncoding({"x": ["x"]}, {"p": "P(x)"}, aggregation="intersection")
    claim = Claim("neural-model")
    theory = Theory(network, FirstOrder("forall x: P(x)", 2), claim, encoding)
    context = Context(theory, lambda obligation: confirm(holds(obligation), "unmet"))
    argument = search(context, claim) | {"upstream": [], "cover": {"depth": 1}}
    del argument["non_models"]
    for rows in (rows for size in range(5) for rows in combinations("0123", size)):
        with pytest.raises(InvalidArgument):
            encodes.judge(context, claim, argument | {"rows": rows})

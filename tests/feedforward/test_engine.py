"""The engine against enumeration and z3, and the checker against the engine's trees and tampered ones."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from nesyformal.clock import allow
from nesyformal.engines import bounds, smt
from nesyformal.engines.bounds.search import Search
from nesyformal.engines.bounds.sharing import share
from nesyformal.errors import InvalidArgument
from nesyformal.evidence.bounds import BOUNDS, CUT, POINTS, SPARED, Tree, verify
from nesyformal.obligations import Evidence
from nesyformal.tensor import layers
from nesyformal.tensor.argument import judge_problem
from nesyformal.tensor.builder import Builder
from nesyformal.tensor.conditions import all_of, any_of, at_least, holds
from nesyformal.tensor.enclosure import output_bounds
from nesyformal.tensor.evaluate import evaluate, evaluate_exactly
from nesyformal.tensor.graph import Linear
from nesyformal.tensor.problem import Box, Domain, NoViolation, Problem
from nesyformal.tensor.twins import embed_twin


def network(random, sizes, kinds=("relu",), whole=False):
    def draw(*shape):
        return random.integers(-2, 3, shape) / 1.0 if whole else random.normal(size=shape).astype(np.float32)

    build = Builder(sizes[0])
    value = build.input
    for depth, size in enumerate(sizes[1:]):
        if depth:
            kind = random.choice(kinds)
            if kind == "max":
                value = layers.maximum(build, value, value[::-1])
            elif kind == "leaky":
                value = build.unary("relu", value, leak=-0.25)
            elif kind == "product":
                value = build.multiply(value, value[::-1])
            else:
                value = build.unary(str(kind), value)
        value = build.shift(build.matmul(value, draw(value.shape[0], size)), draw(size))
    return build.finish(value)


def settle(problem):
    """The finding, once every obligation has passed its checker."""

    def require(obligation):
        if isinstance(obligation, NoViolation):
            assert bounds.holds(obligation)
            verify(obligation, bounds.certify(obligation))
        else:
            assert smt.holds(obligation)

    with allow(10):
        argument = bounds.argue(problem)
    return judge_problem(require, problem, argument)


def random_condition(random, inputs, levels):
    def atom():
        strict, k = bool(random.integers(2)), int(random.integers(2))
        made = [
            at_least(random.choice(levels[:, k]), {k: 1}, strict=strict),
            at_least(random.choice(levels[:, 0] - levels[:, 1]), {0: 1, 1: -1}, strict=strict),
            at_least(Fraction(1, 2), inputs={int(random.integers(inputs)): 1}),
        ][random.choice(3, p=[0.5, 0.2, 0.3])]
        return ~made if random.integers(2) else made

    def clauses(count):
        return all_of([any_of(atom() for _ in range(random.integers(1, 3))) for _ in range(count)])

    return clauses(6) if random.integers(3) else clauses(2) & any_of(clauses(7) for _ in range(4))


@pytest.mark.parametrize("float32", [False, True])
def test_integer_networks_with_ties_agree_with_exact_enumeration(kit, monkeypatch, float32):
    monkeypatch.setattr("nesyformal.engines.bounds.search._LISTED", 0)  # leave the work to the bounds
    monkeypatch.setattr(Search, "_try", lambda self, boxes, points: np.zeros(len(boxes)))
    random = np.random.default_rng(1)
    answers = []
    for trial in range(60):
        graph = network(random, (7, 5, 3, 2), ("relu", "step", "max", "leaky"), whole=True)
        groups = ((0, 1, 2), (3, 4)) if trial % 3 == 0 else ()
        domain = Domain(Domain.boolean(7, -(trial % 3 == 1)).boxes, frozenset(range(7)), groups)
        points = np.where(kit.cube(7), 1, -(trial % 3 == 1))
        points = points[[domain.contains(0, point.tolist()) for point in points]]
        outputs = evaluate(graph, points)
        condition = random_condition(random, 7, outputs)
        expected = any(holds(condition, x, y) for x, y in zip(points.tolist(), outputs.tolist()))
        finding = settle(Problem(graph, domain, condition, float32))
        assert (bool(finding.violations), finding.complete) == (expected, not expected)
        answers.append(expected)
    assert 10 < sum(answers) < 50


@pytest.mark.parametrize("kind", ["relu", "tanh", "sigmoid", "product"])
def test_the_greatest_output_over_boolean_inputs_is_found_exactly(kit, kind):
    random = np.random.default_rng(2)
    graph = network(random, (12, 8, 6, 1), (kind,))
    top = evaluate(graph, kit.cube(12)).max()
    room = 1e-3 * (1 + abs(top))
    assert settle(Problem(graph, Domain.boolean(12), at_least(top + room, {0: 1}))).complete
    assert settle(Problem(graph, Domain.boolean(12), at_least(top - room, {0: 1}))).violations


@pytest.mark.parametrize("inputs", [2, 10])
def test_real_boxes_are_never_proved_below_a_value_that_is_reached(inputs):
    random = np.random.default_rng(3)
    domain = Domain((Box.of([-0.5] * inputs, [0.25] * inputs),))
    for kind in ["relu", "tanh", "sigmoid", "max", "leaky", "product", "step"]:
        graph = network(random, (inputs, 5, 4, 1), (kind, "relu"))
        values = evaluate(graph, np.clip(random.uniform(-1, 0.75, (20_000, inputs)), -0.5, 0.25))
        low, high = values.max() - 1e-6, values.max() + np.ptp(values) + 1
        assert settle(Problem(graph, domain, at_least(low, {0: 1}), False)).violations
        for _ in range(6):  # close in on the maximum, from a side that only the bounds can vouch for
            finding = settle(Problem(graph, domain, at_least(middle := (low + high) / 2, {0: 1}), False))
            assert finding.complete != bool(finding.violations)
            low, high = (low, middle) if finding.complete else (middle, high)
        assert not settle(Problem(graph, domain, at_least(high, {0: 1}), False)).violations


def test_proofs_on_real_boxes_agree_with_z3_when_the_attack_is_switched_off(monkeypatch):
    """A violation that the attack finds would hide an unsound bound, so here nothing may find one."""
    from nesyformal.tensor.smt_script import script

    monkeypatch.setattr(Search, "_try", lambda self, boxes, points: np.zeros(len(boxes)))
    monkeypatch.setattr(Search, "_climb", lambda self: None)
    random = np.random.default_rng(4)
    answers = []
    for trial in range(40):
        inputs = (2, 9)[trial % 2]
        graph = network(random, (inputs, 4, 2, 2), ("relu", "step", "max", "leaky"), whole=True)
        condition = random_condition(
            random, inputs, evaluate(graph, random.integers(0, 2, (9, inputs))) + 0.125
        )
        problem = Problem(graph, Domain((Box.of([0] * inputs, [1] * inputs),)), condition, False)
        possible = smt.solve(script(problem, (0, (0.0,) * inputs, (1.0,) * inputs))) is not None
        with allow(0.05 if possible else 20):
            assert bool(bounds.argue(problem)["proved"]) != possible
        answers.append(possible)
    assert 5 < sum(answers) < 35


@pytest.mark.parametrize("kind", ["relu", "tanh", "sigmoid", "max", "leaky"])
def test_twins_enclose_the_difference_of_two_networks_and_tighten_it(kind):
    random = np.random.default_rng(7)
    first = network(random, (3, 8, 8, 2), (kind,))
    for noise in (1.0, 0.1, 1e-3):
        nodes = [
            replace(node, bias=node.bias + noise * random.normal(size=node.size))
            if isinstance(node, Linear) and node.roundings
            else node
            for node in first.nodes
        ]
        centres, radii = random.normal(size=(40, 3)), 10 ** random.uniform(-2, 0.5, (40, 1))
        points = centres + radii * random.uniform(-1.5, 1.5, (100, 40, 3)).clip(-1, 1)
        widths = []
        for embed in (Builder.embed, embed_twin):
            build = Builder(3)
            ours = build.embed(first, build.input)
            theirs = embed(build, replace(first, nodes=tuple(nodes)), build.input)
            graph = build.finish(build.combine((ours, 1), (theirs, -1)), theirs)
            lower, upper = output_bounds(graph, centres - radii, centres + radii)
            values = evaluate(graph, points.reshape(-1, 3)).reshape(100, 40, -1)
            assert (lower <= values).all() and (values <= upper).all()
            widths.append((upper - lower)[:, :2].sum())
    assert widths[1] < widths[0] / 20 or kind == "leaky"  # this leak is negative, so it is not paired


def test_an_exact_tie_on_real_inputs_goes_to_z3():
    build = Builder(2)
    x, y = build.input[:1], build.input[1:]
    graph = build.finish(layers.maximum(build, x, y))
    domain = Domain((Box.of([0, 0], [Fraction(1, 10)] * 2),))
    tie = Problem(graph, domain, at_least(Fraction(1, 10), {0: 1}, strict=True), False)
    assert bounds.argue(tie)["ties"] and settle(tie).complete
    ((_, point),) = settle(Problem(graph, domain, at_least(Fraction(1, 10), {0: 1}), False)).violations
    assert max(point) == Fraction(1, 10)


def test_an_exact_tie_on_boolean_inputs_is_evaluated_and_needs_no_solver():
    build = Builder(6)
    weights = np.float32([[0.1], [0.7], [0.3], [-0.2], [1e-9], [0.6]])
    graph = build.finish(build.matmul(build.unary("relu", build.matmul(build.input, weights)), weights[1:2]))
    (top,) = evaluate_exactly(graph, [Fraction(x) for x in (1, 1, 1, 0, 1, 1)])
    problem = Problem(graph, Domain.boolean(6), at_least(top, {0: 1}, strict=True), False)
    assert not bounds.argue(problem)["ties"] and settle(problem).complete
    assert settle(Problem(graph, Domain.boolean(6), at_least(top, {0: 1}), False)).violations


def test_a_division_by_zero_is_never_proved_harmless():
    build = Builder(1)
    graph = build.finish(build.unary("relu", build.unary("reciprocal", build.input)))
    finding = settle(Problem(graph, Domain.boolean(1), ~at_least(0, {0: 1})))
    assert not finding.complete and not finding.violations


@pytest.mark.parametrize("every_box", [False, True])
def test_branches_dealt_to_several_processes_are_none_of_them_lost(kit, monkeypatch, every_box):
    """With the attack switched off, only the branch that holds the greatest output can find it."""
    monkeypatch.setattr(Search, "_try", lambda self, boxes, points: np.zeros(len(boxes)))
    graph = network(np.random.default_rng(6), (13, 12, 8, 1))
    halves = tuple(Box.of([k] + [0] * 12, [k] + [1] * 12) for k in (0, 1))
    tops = evaluate(graph, kit.cube(13)).reshape(2, -1).max(axis=1)
    for bound in (tops.max() + 0.01, tops.max() - 0.01):
        problem = Problem(graph, Domain(halves, frozenset(range(13))), at_least(bound, {0: 1}))
        search, turns = Search(problem, 1, every_box), 0
        with allow(60, 3):
            while not search.done:
                share(search, 3, 0.002, turns := turns + 1)
        proved, _, _ = search.conclude()
        broken = [box for box, _ in search.violations.found]
        assert turns > 2 and broken == np.flatnonzero(tops >= bound).tolist()
        assert proved == (np.flatnonzero(tops < bound).tolist() if every_box or not broken else [])


@pytest.fixture(scope="module")
def proof():
    graph = network(np.random.default_rng(5), (3, 12, 12, 1))
    top = evaluate(graph, np.random.default_rng(0).uniform(-1.3, 1.3, (50_000, 3)).clip(-1, 1)).max()

    def obligation(bound):
        return NoViolation(
            Problem(graph, Domain((Box.of([-1] * 3, [1] * 3),)), at_least(bound, {0: 1})), (0,)
        )

    true = obligation(top + 0.3)
    assert bounds.holds(true)
    tree = Tree.from_bytes(bounds.certify(true).files["npz"])
    assert (tree.choices == CUT).any() and len(tree.choices) > 6
    return true, obligation(top - 0.01), tree


def check(obligation, tree):
    verify(obligation, Evidence(files={"npz": tree.to_bytes()}))


def test_a_tree_proves_its_own_obligation_and_no_false_one(proof):
    true, false, tree = proof
    check(true, tree)
    with pytest.raises(InvalidArgument):
        check(false, tree)


@pytest.mark.parametrize("leaf", [BOUNDS, CUT, POINTS, SPARED])
def test_a_pruned_branch_is_rejected(proof, leaf):
    true, _, tree = proof
    pruned = tree.choices[:-2].copy()
    with pytest.raises(InvalidArgument, match="lacks a branch"):
        check(true, tree._replace(choices=pruned))
    pruned[np.flatnonzero(pruned >= 0)[-1]] = leaf
    with pytest.raises(InvalidArgument, match="not shown to be empty"):
        check(true, tree._replace(choices=pruned))


@pytest.mark.parametrize("value", [-1.0, np.nan, np.inf, 1e308])
def test_no_factors_make_a_false_cut(proof, value):
    _, false, tree = proof
    factors = tree.factors._replace(values=np.full(len(tree.factors.values), value))
    slopes = tree.slopes._replace(values=np.full(len(tree.slopes.values), value))
    with pytest.raises(InvalidArgument):
        check(false, tree._replace(factors=factors, slopes=slopes))


def test_a_counterexample_cannot_hide_between_two_floats():
    build = Builder(1)
    graph = build.finish(build.input, original=lambda x: x.astype(float))
    differ = at_least(0.5, inputs={0: 1}, strict=True) ^ at_least(0.5, {0: 1}, strict=True)
    problem = Problem(graph, Domain((Box.of([0], [1]),)), differ)
    argument = {"violations": [[0, ["0.500000000001"]]], "proved": [], "ties": [], "open": None}
    with pytest.raises(InvalidArgument, match="does not replay"):
        judge_problem(lambda obligation: None, problem, argument)

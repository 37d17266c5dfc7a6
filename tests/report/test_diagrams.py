import json
import os
import random
import re
import shutil
import subprocess
from html import unescape
from itertools import combinations
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest

import nesyformal
from nesyformal import Formula, InputError, Network, Neuron, Propositional, Theory
from nesyformal.cli import main
from nesyformal.logic.classifiers import GradedModal
from nesyformal.networks.base import BaseNetwork
from nesyformal.networks.stochastic import StochasticNetwork
from nesyformal.report import html
from nesyformal.report.diagram import BAD, GOOD
from nesyformal.report.drawing import draw
from tests.finite import oracle

THEORIES = Path(__file__).resolve().parents[2] / "theories"
SVG = "{http://www.w3.org/2000/svg}"
ODD = ['<img src=x> "', "\\N &lt; ü", "</svg><b>$x$"]


def random_neurons(seed, count):
    chance = random.Random(seed)
    names = [f"n{number}" for number in range(count)]
    return {
        name: {
            "bias": chance.randint(-1, 1),
            "weights": {s: chance.randint(-2, 2) for s in chance.sample(names, 3)},
        }
        for name in names
    }


def theory_of(neurons):
    network = Network({name: Neuron(**entry) for name, entry in neurons.items()})
    return Theory(network, Propositional("n0 | n1"), ["neural-model"])


def odd_result():
    network = Network({name: Neuron(0, {ODD[place - 1]: -1}) for place, name in enumerate(ODD)})
    claim = nesyformal.Claim("neural-model", name=ODD[0])
    return nesyformal.check(Theory(network, Propositional([Formula.atom(ODD[2])]), [claim]))[0]


@pytest.mark.parametrize("count", [3, 5, 7])
@pytest.mark.parametrize("seed", range(8))
def test_arrows_limit_states_and_models_agree_with_brute_force(seed, count):
    neurons = random_neurons(seed, count)

    def step(state):
        return oracle.update(neurons, state)

    (result,) = nesyformal.check(theory_of(neurons))
    diagram = draw(result, states=True)
    states = [dict(zip(neurons, map(int, node.lines[0]))) for node in diagram.nodes]
    limits = oracle.periodic(step, oracle.all_states(neurons))
    assert len(diagram.edges) == len(states) and (count > 5 or len(states) == 2**count)
    for edge in diagram.edges:
        assert oracle.run(step, states[edge.source], int(edge.label[1:] or 1)) == states[edge.target]
    for node, state in zip(diagram.nodes, states):
        assert node.double == (state in limits)
        assert node.marked == (not result and state in result.counterexample.states)
        if node.double:
            assert node.fill == (GOOD if state["n0"] or state["n1"] else BAD)
            assert node.lines[1] == "{" + ", ".join(name for name in state if state[name]) + "}"


@pytest.mark.parametrize("count", [4, 9, 200])
def test_weights_are_drawn_from_source_to_target_and_no_boxes_overlap(count):
    neurons = random_neurons(count, count)
    wiring = draw(theory_of(neurons))
    names = [node.lines[0] for node in wiring.nodes]
    weights = {
        (s, name): str(w) for name in names for s, w in neurons[name]["weights"].items() if w and s in names
    }
    assert {(names[edge.source], names[edge.target]) for edge in wiring.edges} == weights.keys()
    assert all(edge.label in ("", weights[names[edge.source], names[edge.target]]) for edge in wiring.edges)
    assert len(names) == min(count, 30)
    for diagram in (wiring, draw(theory_of(neurons), states=True)):
        rectangles = [
            group.find(f"{SVG}rect")
            for group in ElementTree.fromstring(diagram.svg()).findall(f"{SVG}g[@class]")
        ]
        boxes = [[float(each.get(key)) for key in ("x", "y", "width", "height")] for each in rectangles]
        assert len(boxes) == len(diagram.nodes)
        for (x, y, w, h), (x2, y2, w2, h2) in combinations(boxes, 2):
            assert x + w < x2 or x2 + w2 < x or y + h < y2 or y2 + h2 < y


def test_a_cycle_too_long_to_follow_is_not_called_a_limit():
    bits = [f"b{number}" for number in range(40)]
    counter = {
        bit: Neuron(formula=f"{bit} ^ ({' & '.join(['true', *bits[:n]])})") for n, bit in enumerate(bits)
    }
    diagram = draw(Network(counter), states=True)
    assert ["..."] in [node.lines for node in diagram.nodes] and not any(
        node.double for node in diagram.nodes
    )


def test_names_stay_text_in_svg():
    texts = [element.text for element in ElementTree.fromstring(draw(odd_result()).svg()).iter(f"{SVG}text")]
    assert all(any(text.startswith(f"{name} = ") for text in texts) for name in ODD)


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
@pytest.mark.parametrize("states", [False, True])
def test_graphviz_reads_the_dot_as_the_same_text(states):
    diagram = draw(odd_result(), states=states)
    drawn = subprocess.run(["dot", "-Tsvg"], input=diagram.dot().encode(), capture_output=True, check=True)
    texts = {element.text for element in ElementTree.fromstring(drawn.stdout).iter(f"{SVG}text")}
    assert texts >= {line for node in diagram.nodes for line in node.lines}


def test_the_draw_command(tmp_path, capsys):
    theory = str(THEORIES / "paper" / "example_3_1.toml")
    assert main(["draw", theory, "--states", "--claim", "converges", "-o", str(tmp_path / "s.svg")]) == 0
    assert "converges: refuted" in (tmp_path / "s.svg").read_text()
    assert main(["draw", theory]) == 0 and capsys.readouterr().out.count(" -> ") == 4
    assert main(["draw", theory, "--claim", "converge"]) == 2
    assert main(["draw", theory, "-o", str(tmp_path / "s.png")]) == 2
    assert re.search("did you mean 'converges'.*\n.*SVG or DOT", capsys.readouterr().err)


@pytest.mark.parametrize("path", sorted(THEORIES.rglob("*.toml")), ids=lambda path: path.stem)
def test_every_kind_of_theory_gets_a_page(path):
    results = nesyformal.check(path)
    page, theory = html.render(results), results[0].subject
    assert all(result.reason in unescape(page) and result.reason in str(result) for result in results)
    pictures = list(map(ElementTree.fromstring, re.findall(r"<svg.*?</svg>", page, re.DOTALL)))
    assert pictures or not hasattr(theory.network, "neurons")


PROBE = """<script>
const inside = (a, b) => a.left >= b.left && a.right <= b.right && a.top >= b.top && a.bottom <= b.bottom;
const box = element => element.getBoundingClientRect();
const all = query => [...document.querySelectorAll(query)];
document.title = JSON.stringify({
  foreign: all("img").length + performance.getEntriesByType("resource").length,
  pictures: all("svg").filter(svg => box(svg).width > 100).length,
  spilt: all(".node text").filter(t => !inside(box(t), box(t.parentNode.querySelector("rect")))).length,
  cut: all("svg text, svg path").filter(e => !inside(box(e), box(e.closest("svg")))).length,
  wide: document.documentElement.scrollWidth > innerWidth,
  heads: all("th").map(th => escape(th.textContent)),
});
</script>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_in_chromium(tmp_path):
    results = [odd_result(), *nesyformal.check(THEORIES / "bugs" / "reachability.toml")]
    page = html.render(results, [InputError(ODD[0])])
    assert "<script" not in page
    (tmp_path / "page.html").write_text(re.sub("<meta http-equiv.*", "", page) + PROBE, encoding="utf-8")
    flags = (
        "headless disable-gpu disable-quic no-first-run disable-background-networking disable-sync dump-dom"
    )
    flags += " disable-component-update" + " no-sandbox" * (os.geteuid() == 0)
    command = [
        "chromium",
        *(f"--{flag}" for flag in flags.split()),
        f"--user-data-dir={tmp_path / 'profile'}",
    ]
    dom = subprocess.run(
        [*command, (tmp_path / "page.html").as_uri()], capture_output=True, text=True, timeout=120
    )
    seen = json.loads(re.search("<title>(.*?)</title>", dom.stdout)[1])
    assert {unquote(head, "latin-1") for head in seen.pop("heads")} >= set(ODD)
    assert seen == {"foreign": 0, "pictures": 4, "spilt": 0, "cut": 0, "wide": False}


def test_an_asynchronous_network_shows_every_possible_change():
    neurons = {"A": Neuron(-1, {"B": 2}), "B": Neuron(-1, {"A & A": 2})}
    network = StochasticNetwork(neurons, asynchronous=True)
    diagram = draw(network, states=True)
    labels = [node.lines[0] for node in diagram.nodes]
    moves = {f"{labels[edge.source]}>{labels[edge.target]}" for edge in diagram.edges}
    assert moves == {"00>00", "11>11", "01>00", "01>11", "10>00", "10>11"}
    assert {node.lines[0] for node in diagram.nodes if node.double} == {"00", "11"}
    assert {edge[:3] for edge in draw(network).edges} == {(1, 0, "2"), (0, 1, "")}


def test_a_graph_network_is_drawn_as_its_counterexample_graph():
    def formula(count):
        return GradedModal(f"exists>={count} y: E(x, y) & red(y)")

    network = nesyformal.encode("gnn", formula(2))
    (result,) = nesyformal.check(Theory(network, formula(3), [nesyformal.Claim("classifier", max_nodes=4)]))
    diagram, found = draw(result), result.counterexample.details
    assert [[edge.source, edge.target] for edge in diagram.edges] == found["edges"] != []
    assert [node.lines[0] for node in diagram.nodes if node.marked] == [str(found["node"])]
    assert sum(node.lines[1:] == ["red"] for node in diagram.nodes) == 2
    assert "<polygon" not in diagram.svg() and diagram.svg() in result._repr_html_()


def test_the_list_from_check_shows_itself_in_a_notebook():
    results = nesyformal.check([THEORIES / "strings" / "fixed_margin.toml", THEORIES / "paper"])
    shown = unescape(results._repr_html_())
    assert isinstance(results, list) and all(result.reason in shown for result in results)
    first, *_, last = draw(results[1]).nodes
    assert first.marked and first.lines[0][:9] == results[1].counterexample.details["string"][:9]
    assert last.lines == ["output = false"] and shown.count("<svg") > len(results) / 2


def test_a_wide_model_shows_the_ports_in_the_cause():
    wide = BaseNetwork()
    wide.held = [f"x{number}" for number in range(100)]
    wide.visible = [*wide.held, "y"]
    found = nesyformal.Counterexample([dict.fromkeys(wide.visible, 0)], broken=["x70 | y"])
    diagram = draw(nesyformal.Result("refuted", "", found, subject=Theory(wide)))
    assert [node.lines for node in diagram.nodes if node.marked] == [["x70 = 0"], ["y = 0"]]

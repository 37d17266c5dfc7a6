"""A network's wiring, with the first state of a counterexample on it."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from itertools import chain
from typing import Any

from nesyformal.exact import exact, spelled
from nesyformal.logic.formula import Formula
from nesyformal.logic.formula_syntax import parse_formula
from nesyformal.networks.neuron import Neuron
from nesyformal.report.diagram import ACTIVE, FAINT, INK, NEGATIVE, NEUTRAL, WHITE, Diagram, Edge, Node
from nesyformal.report.states import blamed, hidden_neurons, telling
from nesyformal.report.wording import clipped, counted, shown
from nesyformal.results import Counterexample
from nesyformal.theory import Theory

_MAX_NEURONS, _MAX_LABELS = 30, 36
_DEPTH = 3  # of a neighbourhood: an atom, its output unit, its rules and their bodies
_MAX_PORTS, _MAX_LAYERS = 12, 5
_NAME_WIDTH = 32


def network_diagram(theory: Theory, counterexample: Counterexample | None) -> Diagram | None:
    """None for a subject that has neither neurons nor named inputs and outputs."""
    network, counterexample = theory.network, counterexample or Counterexample()
    if {"nodes", "edges", "labels", "node"} <= counterexample.details.keys():
        return _input_graph(counterexample.details)
    if network is not None and hasattr(network, "family"):
        return _layers(network.to_table(), counterexample.details)
    words = blamed(counterexample, theory)
    neurons = getattr(network, "neurons", None)
    if isinstance(neurons, Mapping) and all(isinstance(neuron, Neuron) for neuron in neurons.values()):
        return _wiring(network, counterexample, [word for word in words if word in neurons])
    return _black_box(network, counterexample, words) if network and network.visible else None


def _input_graph(found: Mapping[str, Any]) -> Diagram:
    """What a graph network gets wrong. Nodes stand in columns by their distance from the one at fault."""
    import networkx

    distance = networkx.shortest_path_length(
        networkx.Graph([*found["edges"], [found["node"]] * 2]), found["node"]
    )
    diagram = Diagram(
        "Counterexample graph", ["The counterexample graph, with its labels. Red: the misclassified node."]
    )
    for node in found["nodes"]:
        labels = ", ".join(label for label, nodes in found["labels"].items() if node in nodes)
        lines = [str(node), *filter(None, [clipped(labels, _NAME_WIDTH)])]
        column = distance.get(node, max(distance.values()) + 1)
        diagram.nodes.append(Node(lines, ACTIVE if labels else WHITE, node == found["node"], column=column))
    diagram.edges = [Edge(first, second, directed=False) for first, second in found["edges"]]
    return diagram


def _layers(table: Mapping[str, Any], found: Mapping[str, Any]) -> Diagram:
    """A graph network or a transformer, with the string that it gets wrong."""
    wrong = "string" in found
    inputs = ", ".join(table.get("embedding") or table.get("labels", ()))
    first = [str(found["string"])] if wrong else ["tokens" if "embedding" in table else "labels", inputs]
    nodes = [Node([clipped(line, _NAME_WIDTH) for line in first], marked=wrong, square=True)]
    layers = table.get("layers", ())
    for number, layer in enumerate(layers[:_MAX_LAYERS], 1):
        parts = [f"{head.get('attention', 'softmax')} attention" for head in layer.get("heads", ())]
        parts += [f"{layer.get('aggregation')} of neighbours"] * ("neighbours" in layer)
        parts += [f"{layer.get('pooling')} of all nodes"] * ("readout" in layer)
        parts += [layer["activation"]] if "activation" in layer else []
        times = f" ×{layer['repeat']}" if layer.get("repeat", 1) > 1 else ""
        nodes.append(Node([f"layer {number}{times}", *dict.fromkeys(parts)], NEUTRAL, square=True))
    if len(layers) > _MAX_LAYERS:
        nodes.append(Node([counted(len(layers) - _MAX_LAYERS, "more layer")], dashed=True))
    nodes.append(Node(["output" + f" = {shown(found.get('network'))}" * wrong], marked=wrong))
    edges = [Edge(number, number + 1) for number in range(len(nodes) - 1)]
    return Diagram("Network", ["Red: the counterexample."] * wrong, nodes, edges)


def _wiring(network: Any, counterexample: Counterexample, named: list[str]) -> Diagram:
    neurons: Mapping[str, Neuron] = network.neurons
    states = [state for state in counterexample.states[:2] if state]
    state = states[0] if states else {}
    hidden = hidden_neurons(network)
    computed = (name for name in network.visible if name not in network.held)
    interesting = telling(states, hidden, named, _MAX_NEURONS) if states else named
    sources = _neighbourhood(neurons, chain(filter(neurons.__contains__, interesting), computed, neurons))
    names = sorted(filter(sources.__contains__, neurons), key=lambda name: name in hidden)
    number = {name: position for position, name in enumerate(names)}
    diagram = Diagram("Network", [])
    for name in names:
        neuron = neurons[name]
        rule = _rule(neuron)
        node = _valued(name, state, named)
        node.lines.append(clipped(rule, _NAME_WIDTH))
        node.tooltip, node.dashed, node.square = clipped(f"{name}: {rule}", 500), name in hidden, neuron.held
        diagram.nodes.append(node)
    links = [(s, name, w) for name in names for s, w in sources[name].items() if s in number and w != 0]
    strongest = sorted(links, key=lambda link: -_strength(link[2]))[: max(_MAX_LABELS, 2 * len(names))]
    for source, target, weight in strongest:
        label = _weight(weight) if weight is not None and len(links) <= _MAX_LABELS else ""
        colour = FAINT if weight is None else NEGATIVE if weight < 0 else INK
        diagram.edges.append(Edge(number[source], number[target], label, colour))
    if len(names) < len(neurons):
        diagram.caption.append(f"A neighbourhood: {len(names)} of {len(neurons):,} neurons.")
    if len(strongest) < len(links):
        diagram.caption.append(f"The strongest {len(strongest)} of their {len(links):,} weights.")
    keys = {
        "Dashed: hidden.": hidden.intersection(names),
        "Grey: read by a formula.": any(edge.colour == FAINT for edge in diagram.edges),
        "Blue: negative weight.": any(edge.colour == NEGATIVE for edge in diagram.edges),
        "Values: the counterexample's first state, shaded if positive.": state,
        "Red: named in its cause.": any(node.marked for node in diagram.nodes),
    }
    diagram.caption.append(" ".join(key for key, used in keys.items() if used))
    return diagram


def _rule(neuron: Neuron) -> str:
    if neuron.held:
        return "held"
    rule = str(neuron.formula or f"bias {_weight(neuron.bias)}")
    return rule if neuron.activation == "step" else f"{neuron.activation}, {rule}"


def _neighbourhood(
    neurons: Mapping[str, Neuron], seeds: Iterable[str]
) -> dict[str, dict[str, Fraction | None]]:
    """Each seed in turn and what feeds it, nearest and strongest first, until the picture is full."""
    found: dict[str, dict[str, Fraction | None]] = {}
    for seed in seeds:
        pending = [(seed, 0)]
        for name, depth in pending:
            if name not in found:
                found[name] = weights = _sources(neurons[name], neurons)
                if len(found) == _MAX_NEURONS:
                    return found
                nearer = sorted(weights, key=lambda source: -_strength(weights[source]))
                pending += [(source, depth + 1) for source in nearer if depth < _DEPTH]
    return found


def _sources(neuron: Neuron, neurons: Mapping[str, Neuron]) -> dict[str, Fraction | None]:
    """None for a neuron that is read through a formula, which a stochastic network may also weigh."""
    formulas = [neuron.formula] if neuron.formula else [key for key in neuron.weights if key not in neurons]
    parsed = [
        each if isinstance(each, Formula) else parse_formula(each, signed_atoms=True) for each in formulas
    ]
    weights = {source: exact(weight) for source, weight in neuron.weights.items() if source in neurons}
    return dict.fromkeys(atom for formula in parsed for atom in formula.atoms) | weights


def _strength(weight: Fraction | None) -> Fraction:
    return Fraction(1) if weight is None else abs(weight)


def _weight(value: Any) -> str:
    text = str(spelled(value))
    return text if len(text) <= 6 else shown(exact(value), digits=3)


def _valued(name: str, state: Mapping[str, Any], named: list[str]) -> Node:
    value = state.get(name)
    line = clipped(name, _NAME_WIDTH) + ("" if value is None else f" = {clipped(shown(value, digits=3), 16)}")
    active = isinstance(value, int | float | Fraction) and value > 0
    return Node([line], ACTIVE if active else WHITE, marked=name in named, tooltip=name)


def _black_box(network: Any, counterexample: Counterexample, named: list[str]) -> Diagram:
    """Named inputs and outputs around one box: the units of a trained model say nothing one by one."""
    state = counterexample.states[0] if counterexample.states else {}
    if hasattr(network, "input_names"):
        inputs, outputs = network.input_names.names, network.output_names.names
        widths = [network.graph.input_size, *(node.size for node in network.graph.nodes[1:])]
        layers = [
            width for position, width in enumerate(widths) if widths[position - 1 : position] != [width]
        ]
        lines = ["model", clipped("-".join(map(str, layers)), _NAME_WIDTH)]
    else:
        inputs, outputs = list(network.held), [name for name in network.visible if name not in network.held]
        lines = [type(network).__name__]
    caption = ["Values: the counterexample, shaded if positive. Red: named in its cause."] if state else []
    diagram = Diagram("Network", caption, [Node(lines, NEUTRAL, square=True)])
    for names, are_inputs in ((inputs, True), (outputs, False)):
        chosen = set(sorted(names, key=lambda name: (name not in named, not state.get(name)))[:_MAX_PORTS])
        nodes = [_valued(name, state, named) for name in names if name in chosen]
        if len(names) > _MAX_PORTS:
            others = counted(len(names) - _MAX_PORTS, "more input" if are_inputs else "more output")
            nodes.append(Node([others], dashed=True))
        for node in nodes:
            node.square = are_inputs
            diagram.edges.append(Edge(len(diagram.nodes), 0) if are_inputs else Edge(0, len(diagram.nodes)))
            diagram.nodes.append(node)
    return diagram

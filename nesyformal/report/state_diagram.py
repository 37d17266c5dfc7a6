"""The state-transition diagram of a finite network: all of it, or the runs around a counterexample."""

import math
from itertools import chain
from typing import Any

from nesyformal.errors import InputError
from nesyformal.graphs import reversed_edges
from nesyformal.logic.knowledge import BooleanKnowledge
from nesyformal.networks.base import FiniteDynamics, Value
from nesyformal.networks.network import Network
from nesyformal.networks.neuron import Neuron
from nesyformal.report.diagram import ALERT, BAD, GOOD, INK, NEUTRAL, WHITE, Diagram, Edge, Node
from nesyformal.report.runs import state_graph
from nesyformal.report.states import blamed, hidden_neurons, telling
from nesyformal.report.wording import assignment, clipped, counted, shown
from nesyformal.results import Counterexample
from nesyformal.theory import Theory

_DIGITS = 20  # neurons in a label
_MAX_MARKED = 32
_ALONE_ABREAST = 4


def state_diagram(theory: Theory, counterexample: Counterexample | None) -> Diagram | None:
    network: Any = theory.network
    names = getattr(network, "names", ())
    counterexample = counterexample or Counterexample()
    stated = [state for state in counterexample.states[:_MAX_MARKED] if state.keys() == set(names)]
    marked = [tuple(state[name] for name in names) for state in stated]
    if (graph := state_graph(network, marked)) is None:
        return None
    limits = graph.limits.union(marked if counterexample.period else ())
    named = [dict(zip(names, state)) for state in graph.states]
    hidden = hidden_neurons(network)
    labelled = set(telling(named, hidden, blamed(counterexample, theory)[:8], _DIGITS))
    sides = [
        [name for name in names if name in labelled and (name in hidden) == side] for side in (False, True)
    ]
    sides = list(filter(None, sides))
    joint = " " * any(len(str(state[name])) > 1 for state in named for name in chain(*sides))

    finite = theory if isinstance(network, FiniteDynamics) else _with_the_same_states(theory)
    diagram = Diagram("States", [])
    for state, values in zip(graph.states, named):
        label = " | ".join(joint.join(shown(values[name]) for name in side) for side in sides)
        is_limit = state in limits
        node = Node(
            [label],
            NEUTRAL if is_limit else WHITE,
            state in marked,
            double=is_limit,
            tooltip=assignment(values),
        )
        if node.double or node.marked:
            _interpret(finite, values, node)
        if len(graph.tangles) > 1:
            node.lines += [f"set {number}" for number, own in enumerate(graph.tangles, 1) if state in own]
        diagram.nodes.append(node)
    number = {state: position for position, state in enumerate(graph.states)}
    for state, target, updates in graph.moves:
        if target is None:
            diagram.nodes.append(Node(["..."], dashed=True, tooltip="not followed further"))
        end = len(diagram.nodes) - 1 if target is None else number[target]
        colour = ALERT if state in marked and target in marked else INK
        diagram.edges.append(Edge(number[state], end, f"×{updates:,}" * (updates > 1), colour, updates != 1))
    _assign_columns(diagram, [number[state] for state in graph.states if state in graph.limits])

    scope = f"{'All' if graph.whole else 'A neighbourhood of'} {counted(len(graph.states), 'state')}"
    order = " | ".join(" ".join(clipped(name, 24) for name in side) for side in sides)
    others = len(names) - len(labelled)
    keys = {
        "An arrow is one update.": isinstance(network, FiniteDynamics),
        "An arrow is a change that one update may make.": graph.moves
        and not isinstance(network, FiniteDynamics),
        "Limit states with no arrow out all lead to one another, within their set.": graph.tangles,
        "A dashed one is several.": any(edge.dashed for edge in diagram.edges),
        "Double border: a limit state.": limits,
        "Below a state: its interpretation.": any(len(node.lines) > 1 for node in diagram.nodes),
        "Green: a model.": any(node.fill == GOOD for node in diagram.nodes),
        "Red border: the counterexample.": marked,
    }
    diagram.caption.append(
        f"{scope}, written as: {order}" + f" (and {others:,} more, not shown)" * bool(others)
    )
    diagram.caption.append(" ".join(key for key, used in keys.items() if used))
    return diagram


def _with_the_same_states(stochastic: Theory) -> Theory:
    """Encodings read the states of finite networks only."""
    network: Any = stochastic.network
    hidden = hidden_neurons(network)
    neurons = {
        name: Neuron(held=name in network.held, hidden=name in hidden, values=values)
        for name, values in zip(network.names, network.values)
    }
    return Theory(Network(neurons), stochastic.stated_knowledge, (), stochastic.encoding)


def _interpret(theory: Theory, state: dict[str, Value], node: Node) -> None:
    """Adds i(x): the true atoms if it is one interpretation, and otherwise the literals that it fixes."""
    knowledge = theory.knowledge
    if knowledge is None or not knowledge.two_valued:
        return
    try:
        pairs = theory.reading.fixed(state)
    except InputError:  # a claim on convergence needs no truth values
        return
    fixed = dict(pairs)
    if len(fixed) < len(set(pairs)):
        node.lines.append("no interpretation")
    elif len(fixed) < len(theory.reading.vocabulary):
        node.lines.append(
            clipped(" & ".join("~" * (not true) + atom for atom, true in fixed.items()) or "true", 48)
        )
    else:
        node.lines.append("{" + clipped(", ".join(atom for atom, true in fixed.items() if true), 48) + "}")
        if node.double and isinstance(knowledge, BooleanKnowledge):
            node.fill = GOOD if knowledge.is_model(fixed) else BAD
            node.lines += ["not a model"] * (node.fill == BAD)


def _assign_columns(diagram: Diagram, limits: list[int]) -> None:
    """Limit states and loose ends stand in the last column, and other states by their distance from one.

    Limit states that no arrow joins to another state fill a grid beyond.
    """
    targets = [
        [edge.target for edge in diagram.edges if edge.source == node] for node in range(len(diagram.nodes))
    ]
    sources = reversed_edges(targets)
    columns = dict.fromkeys([*limits, *(node for node, after in enumerate(targets) if not after)], 0)
    pending = list(columns)
    for node in pending:
        fresh = [source for source in sources[node] if source not in columns]
        columns |= dict.fromkeys(fresh, columns[node] - 1)
        pending += fresh
    alone = [node for node in limits if {*targets[node], *sources[node]} <= {node}]
    height = max(len(limits) - len(alone), math.ceil(len(alone) / _ALONE_ABREAST), 2)
    columns |= {node: 1 + place // height for place, node in enumerate(alone)}
    for position, drawn in enumerate(diagram.nodes):
        drawn.column = columns.get(position, 0)

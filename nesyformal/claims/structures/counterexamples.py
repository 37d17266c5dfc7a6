"""An input on which a network and a formula disagree, found by plain evaluation."""

from fractions import Fraction
from functools import cached_property
from typing import Any

from nesyformal.logic.classifiers import Classifier
from nesyformal.logic.structure import Structure, Truth
from nesyformal.networks.structured import StructuredNetwork
from nesyformal.results import Counterexample, fraction_text


class GraphCounterexample(Counterexample):
    @cached_property
    def graph(self) -> Any:
        """A `networkx.Graph`. A node has each label as a Boolean attribute; `graph.graph["node"]` is at fault."""
        import networkx

        graph = networkx.Graph(node=self.details["node"])
        for node in self.details["nodes"]:
            graph.add_node(node)
            graph.nodes[node].update({name: node in nodes for name, nodes in self.details["labels"].items()})
        graph.add_edges_from(self.details["edges"])
        return graph


def disagreement(
    network: StructuredNetwork, formula: Classifier, structure: Structure
) -> tuple[str, Counterexample] | None:
    """A sentence that says what is wrong, and the counterexample."""
    allowed = formula.allowed(Truth(structure))
    for place, features in enumerate(network.features(structure)):
        accepted = network.output.accepts(features)
        if not allowed(place)[accepted]:
            (score,) = network.output.score(features)
            holds = not accepted and formula.otherwise is None
            details = {"network": accepted, "formula": holds, "score": fraction_text(Fraction(score))}
            if network.family == "graphs":
                subject, found = _on_graph(structure, place, formula, details)
            else:
                subject, found = _on_string(structure, formula, details)
            answer = "accepts" if accepted else "rejects"
            return f"the network {answer} {subject}, where the formula is {str(holds).lower()}", found
    return None


def _on_graph(
    structure: Structure, node: int, formula: Classifier, details: dict[str, Any]
) -> tuple[str, Counterexample]:
    nodes = list(range(structure.size))
    edges = [[first, second] for first in nodes for second in nodes[first:] if structure.edges[first][second]]
    labels = {name: [each for each in nodes if column[each]] for name, column in structure.labels.items()}
    facts = ["edges " + " ".join(f"{first}–{second}" for first, second in edges) if edges else "no edges"]
    facts += [f"{name} on {' '.join(map(str, marked))}" for name, marked in labels.items() if marked]
    subject = f"node {node} of the {len(nodes)}-node graph with {', '.join(facts)}"
    shape = {"nodes": nodes, "edges": edges, "labels": labels, "node": node}
    return subject, GraphCounterexample(broken=[formula.cited], details=shape | details)


def _on_string(
    structure: Structure, formula: Classifier, details: dict[str, Any]
) -> tuple[str, Counterexample]:
    tokens = [
        name for place in range(structure.size) for name, column in structure.labels.items() if column[place]
    ]
    string = ("" if max(map(len, structure.labels)) == 1 else " ").join(tokens)
    return f'"{string}"', Counterexample(
        broken=[formula.cited], details={"string": string, "tokens": tokens} | details
    )

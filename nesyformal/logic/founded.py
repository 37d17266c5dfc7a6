"""What sets stable models apart from supported ones: no true atom rests only on a positive loop."""

from collections import ChainMap, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from nesyformal.circuit import FALSE, TRUE, Circuit
from nesyformal.clock import check_time
from nesyformal.graphs import acyclic_order
from nesyformal.logic.rules import Rule


def founded_atoms(
    rules: Sequence[Rule], inputs: Iterable[str], interpretation: Mapping[str, bool]
) -> set[str]:
    """The least model of the reduct, by plain forward chaining."""
    reduct = [rule for rule in rules if not any(interpretation[atom] for atom in rule.negative)]
    missing = [len(rule.positive) for rule in reduct]
    users = defaultdict(list)
    for position, rule in enumerate(reduct):
        for atom in rule.positive:
            users[atom].append(position)
    agenda = [atom for atom in inputs if interpretation[atom]]
    agenda += [rule.head or "" for rule in reduct if not rule.positive]
    founded: set[str] = set()
    for atom in agenda:
        if atom not in founded:
            founded.add(atom)
            for position in users[atom]:
                missing[position] -= 1
                if not missing[position]:
                    agenda.append(reduct[position].head or "")
    return founded


def _live_rules(definitions: Mapping[str, list[Rule]]) -> dict[str, list[Rule]]:
    """Without the rules that no supported model needs, as facts and atoms without rules show.

    An atom that facts alone derive keeps one rule, with an empty body. Most instances of a grounding go.
    """
    lacking = {atom for atom, rules in definitions.items() if not rules}
    definite = [rule for rules in definitions.values() for rule in rules if not rule.negative]
    certain = founded_atoms(definite, (), {})
    return {
        atom: [Rule(atom)]
        if atom in certain
        else [
            rule for rule in rules if lacking.isdisjoint(rule.positive) and certain.isdisjoint(rule.negative)
        ]
        for atom, rules in definitions.items()
    }


def loops_are_founded(
    circuit: Circuit, definitions: Mapping[str, list[Rule]], atoms: Mapping[str, int]
) -> int:
    """Derives each strongly connected component from nothing, given the atoms outside it in a supported model.

    A sweep in depth-first postorder follows every edge but the back edges. A shortest derivation meets an
    atom once on any branch, so one sweep more than there are atoms behind back edges is enough.
    """
    definitions = _live_rules(definitions)
    names = list(definitions)
    number = {atom: position for position, atom in enumerate(names)}
    reads = [
        sorted({number[atom] for rule in rules for atom in rule.positive if atom in number})
        for rules in definitions.values()
    ]
    tight = set(acyclic_order(reads))
    if len(tight) == len(names):
        return TRUE

    import networkx

    graph = networkx.DiGraph(
        (node, source) for node, sources in enumerate(reads) for source in sources if source not in tight
    )
    finished = {node: rank for rank, node in enumerate(networkx.dfs_postorder_nodes(graph))}
    conditions = []
    for component in networkx.strongly_connected_components(graph):
        behind = {
            source for node in component for source in component.intersection(reads[node])
            if finished[source] >= finished[node]
        }  # fmt: skip
        if not behind:
            continue
        order = [names[node] for node in sorted(component, key=finished.__getitem__)]
        derived = dict.fromkeys(order, FALSE)
        support = ChainMap(derived, atoms)  # type: ignore[arg-type]
        for _ in range(len(behind) + 1):
            check_time("unfolding the program's positive loops")
            for atom in order:
                derived[atom] = circuit.any_of(
                    [rule.body(circuit, support, atoms) for rule in definitions[atom]]
                )
        conditions += [circuit.any_of((-atoms[atom], derived[atom])) for atom in order]
    return circuit.all_of(conditions)

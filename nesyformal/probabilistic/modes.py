"""Finds the arguments that a program only ever writes, so that one grounding serves all their values.

In Prolog, leaving an argument unbound can change the answers (through `var`, negation or arithmetic) or make
them endless. It does neither if the argument is handed from last goal to last goal and then meets a value.
"""

from typing import Any

from problog.logic import And, Term, Var

from nesyformal.probabilistic.program import Program, is_marked
from nesyformal.probabilistic.terms import variable_names


def is_output(program: Program, query: Any, variable: str) -> bool:
    """Whether binding the variable gives the same as leaving it free and picking among the answers."""
    definitions: dict[str, list[tuple[Any, Any]]] = {}
    for heads, body in program.clauses:
        for head in heads:
            definitions.setdefault(head.signature, []).append((head, body))
    # Another file, or `assert`, could add clauses that are not seen here.
    if any(str(body) not in _HARMLESS for _, body in definitions.get("_directive/0", ())):
        return False
    pending, seen = [(query, variable)], set()
    while pending:
        goal, name = pending.pop()
        positions = [
            k for k, argument in enumerate(goal.args) if isinstance(argument, Var) and argument.name == name
        ]
        if len(positions) != 1 or variable_names(goal).count(name) != 1 or type(goal) is not Term:
            return False
        place = goal.signature, positions[0]
        if place in seen or place == ("is/2", 0):
            continue
        seen.add(place)
        if goal.signature not in definitions:
            return False
        for head, body in definitions[goal.signature]:
            argument = head.args[positions[0]]
            if not variable_names(argument) or (str(body) == "true" and isinstance(argument, Var)):
                continue
            if is_marked(head, "nn") and head.probability.args[2:3] == (argument,):
                if argument.name in variable_names(body) + variable_names(head.probability.args[1]):
                    return False
                continue
            goals = body.to_list() if isinstance(body, And) else [body]
            others = [name for term in (head, head.probability, *goals[:-1]) for name in variable_names(term)]
            if not isinstance(argument, Var) or others.count(argument.name) != 1:
                return False
            pending.append((goals[-1], argument.name))
    return True


_HARMLESS = {f"use_module(library({name}))" for name in ("lists", "apply")}

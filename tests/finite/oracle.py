"""The paper's definitions by brute force, on plain data. It shares no code with the package."""

from fractions import Fraction
from itertools import product


def update(neurons, state):
    following = {}
    for name, neuron in neurons.items():
        total = Fraction(neuron.get("bias", 0))
        total += sum(Fraction(weight) * state[source] for source, weight in neuron.get("weights", {}).items())
        if neuron.get("held"):
            following[name] = state[name]
        elif neuron.get("activation") == "linear":
            following[name] = total
        else:
            following[name] = neuron.get("values", [0, 1])[total >= 0]
    return following


def run(step, state, count):
    for _ in range(count):
        state = step(state)
    return state


def all_states(neurons):
    return [dict(zip(neurons, row)) for row in product(*[n.get("values", [0, 1]) for n in neurons.values()])]


def interpretations(atoms):
    return [dict(zip(atoms, row)) for row in product([False, True], repeat=len(atoms))]


def periodic(step, states):
    successor = {tuple(state.items()): tuple(step(state).items()) for state in states}
    image = set(successor)
    while (smaller := {successor[state] for state in image}) != image:
        image = smaller
    return [state for state in states if tuple(state.items()) in image]


def converges(step, states, steps=1):
    return all(run(step, state, steps) == state for state in periodic(step, states))


def consequences(rules, inputs, model):
    def fires(positive, negative):
        return all(model[atom] for atom in positive) and not any(model[atom] for atom in negative)

    heads = {head for head, positive, negative in rules if fires(positive, negative)}
    return {atom: model[atom] if atom in inputs else atom in heads for atom in model}, None in heads


def is_program_model(rules, inputs, semantics, model):
    derived, violated = consequences(rules, inputs, model)
    if violated or derived != model:
        return False
    if semantics == "supported":
        return True
    reduct = [
        (head, positive, []) for head, positive, negative in rules if not any(model[a] for a in negative)
    ]
    least = {atom: atom in inputs and model[atom] for atom in model}
    return run(lambda current: consequences(reduct, inputs, current)[0], least, len(model) + 1) == model


def holds(formula, model):
    if isinstance(formula, str):
        return model[formula]
    connective, *operands = formula
    values = [holds(operand, model) for operand in operands]
    return {
        "~": lambda: not values[0],
        "&": lambda: values[0] and values[1],
        "|": lambda: values[0] or values[1],
        "^": lambda: values[0] != values[1],
        "->": lambda: values[1] or not values[0],
        "<->": lambda: values[0] == values[1],
    }[connective]()


def written(formula):
    if isinstance(formula, str):
        return formula
    connective, *operands = formula
    return (
        f"~{written(operands[0])}"
        if connective == "~"
        else f"({f' {connective} '.join(map(written, operands))})"
    )


def program_text(rules):
    return "\n".join(
        f"{head or ''} :- {', '.join([*positive, *(f'not {atom}' for atom in negative)])}."
        for head, positive, negative in rules
    )


def decoded(neurons, state, vocabulary, closed_world, threshold=1):
    """i(x), as a set of tuples of truth values."""
    fixed = {name: state[name] >= threshold for name, neuron in neurons.items() if not neuron.get("hidden")}
    choices = [
        [fixed[atom]] if atom in fixed else [False] if closed_world else [False, True] for atom in vocabulary
    ]
    return set(product(*choices))


def network_models(neurons, vocabulary, closed_world, aggregation):
    limit = periodic(lambda state: update(neurons, state), all_states(neurons))
    sets = [decoded(neurons, state, vocabulary, closed_world) for state in limit]
    return set.union(*sets) if aggregation == "union" else set.intersection(*sets)

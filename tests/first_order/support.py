"""First-order truth by brute force on plain tuples, and a check that goes through the certificate."""

import json
from itertools import product

from hypothesis import strategies as st

from nesyformal.catalogue import judge_of, validate
from nesyformal.context import Context
from nesyformal.evidence import boolean
from nesyformal.runner.decide import decide_with_proof
from tests.finite import oracle

DOMAIN = [0, 1, 2]
SORTS = {"Low": [0, 1], "Any": DOMAIN}
SUCCESSOR = {0: 1, 1: 2, 2: 1}
EDGE = [(0, 1), (2, 2)]
STRUCTURE = {"domain": SORTS, "functions": {"f": SUCCESSOR}, "relations": {"E": EDGE}}
QUANTIFIERS = {
    "forall": lambda hits, total: hits == total,
    "exists": lambda hits, total: hits > 0,
    "exists>=2": lambda hits, total: hits >= 2,
    "exists<=1": lambda hits, total: hits <= 1,
    "exists<0": lambda hits, total: False,
    "exists=3": lambda hits, total: hits == 3,
    "exists!": lambda hits, total: hits == 1,
    "majority": lambda hits, total: 2 * hits > total,
}


@st.composite
def sentences(draw, predicates, depth=3, bound=()):
    def term():
        inner = draw(st.sampled_from([*bound * 3, *DOMAIN]))
        return ("f", inner) if draw(st.integers(0, 4)) == 0 else inner

    choice = draw(
        st.sampled_from(["atom", "pinned", "~", "binary", "binary", "bind", "bind"][: 7 if depth else 2])
    )
    if choice == "bind" or (depth and not bound):
        names = tuple(draw(st.lists(st.sampled_from("xyz"), min_size=1, max_size=2, unique=True)))
        kind, sort = draw(st.sampled_from(["forall", *QUANTIFIERS])), draw(st.sampled_from(list(SORTS)))
        return kind, names, sort, draw(sentences(predicates, depth - 1, bound + names))
    if choice == "atom" or draw(st.integers(0, 2)) < (choice == "pinned") * 2:
        name = draw(st.sampled_from(list(predicates)))
        return "atom", name, *[term() for _ in range(predicates[name])]
    if choice == "pinned":
        return "atom", draw(st.sampled_from(["E", "=", "<"])), term(), term()
    connective = "~" if choice == "~" else draw(st.sampled_from(["&", "|", "^", "->", "<->"]))
    return connective, *[draw(sentences(predicates, depth - 1, bound)) for _ in range(1 + (choice != "~"))]


def holds(formula, model, values):
    kind, *parts = formula
    if kind in QUANTIFIERS:
        names, sort, body = parts
        rows = list(product(SORTS[sort], repeat=len(names)))
        hits = sum(holds(body, model, values | dict(zip(names, row))) for row in rows)
        return QUANTIFIERS[kind](hits, len(rows))
    if kind != "atom":
        truths = {str(k): holds(part, model, values) for k, part in enumerate(parts)}
        return oracle.holds((kind, *truths), truths)
    row = tuple(
        SUCCESSOR[values.get(t[1], t[1])] if type(t) is tuple else values.get(t, t) for t in parts[1:]
    )
    pinned = {"E": lambda: row in EDGE, "=": lambda: row[0] == row[1], "<": lambda: row[0] < row[1]}
    return pinned[parts[0]]() if parts[0] in pinned else model[f"{parts[0]}({','.join(map(str, row))})"]


def written(formula):
    kind, *parts = formula
    if kind in QUANTIFIERS:
        return f"({kind} {', '.join(parts[0])} in {parts[1]}: {written(parts[2])})"
    if kind != "atom":
        return oracle.written((kind, *map(written, parts)))
    terms = [f"f({term[1]})" if type(term) is tuple else str(term) for term in parts[1:]]
    return f"({f' {parts[0]} '.join(terms)})" if parts[0] in "=<" else f"{parts[0]}({', '.join(terms)})"


def decide(theory):
    """The result of the only claim, which its certificate must give too."""
    validate(theory)
    (claim,) = theory.claims
    result, proof = decide_with_proof(theory, claim, 20, certify=True)
    assert result.verdict != "unknown", result.reason
    steps = [evidence for _, evidence in proof.evidence]
    context = Context(theory, lambda obligation: boolean.verify(obligation, steps.pop(0)))
    again = judge_of(theory, claim).judge(context, claim, json.loads(json.dumps(proof.argument)))
    assert (again.verdict, steps) == (result.verdict, [])
    return result


def step_units(draw, names, sources):
    weights = st.dictionaries(st.sampled_from(sources), st.sampled_from([-2, -1, 1, 2]), max_size=3)
    return {
        name: {"weights": draw(weights), "bias": draw(st.sampled_from([-1.5, -0.5, 0.5]))} for name in names
    }


def limit_states(neurons):
    return oracle.periodic(lambda state: oracle.update(neurons, state), oracle.all_states(neurons))

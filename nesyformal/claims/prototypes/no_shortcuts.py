"""No map from true to learned concepts but the identity keeps every training label.

Such a map is a reasoning shortcut (Marconato et al., "Not All Neuro-Symbolic Concepts Are Created Equal").
"""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from itertools import islice, product
from math import prod
from typing import Any

from nesyformal.claims.prototypes.concept_maps import ConceptMap, Task
from nesyformal.claims.prototypes.options import query_of, read_archives, subject_of
from nesyformal.context import Context
from nesyformal.errors import InputError, confirm
from nesyformal.formats.table import Table
from nesyformal.probabilistic.bindings import Bindings
from nesyformal.results import Counterexample, Result, refuted
from nesyformal.theory import Claim, Theory

SCOPE = "nothing of the weights: this claim is about the task, its program and the concepts in training"


def read_options(theory: Theory, table: Table) -> dict[str, Any]:
    return read_archives(table, ["concepts"])


def validate(theory: Theory, claim: Claim) -> None:
    subject_of(theory)
    inputs = claim.options["inputs"]
    if not (isinstance(inputs, list | tuple) and inputs and len({*map(str, inputs)}) == len(inputs)):
        raise InputError("`inputs` is not a list of distinct variables", 'write, say, inputs = ["X", "Y"]')
    query_of(claim, Bindings(symbols={str(name): [] for name in inputs}))
    _rows(claim)


def _rows(claim: Claim) -> list[Any] | None:
    """`concepts` has a row for each example, or a column for each input."""
    inputs, given = claim.options["inputs"], claim.options.get("concepts")
    if given is None:
        return None
    rows: list[Any]
    try:
        if isinstance(given, Mapping):
            rows = list(zip(*(_listed(given[name]) for name in inputs), strict=True))
        else:
            rows = [_listed(row) for row in _listed(given)]
        if rows and all(len(row) == len(inputs) for row in rows):
            return rows
    except (KeyError, TypeError, ValueError):
        pass
    raise InputError(
        f"`concepts` is not rows of {len(inputs)} values", "give a true concept for each of `inputs`"
    )


def _listed(values: Any) -> list[Any]:
    if isinstance(values, str):
        raise TypeError
    return [value.tolist() if hasattr(value, "tolist") else value for value in values]


def task_of(context: Context, claim: Claim) -> Task:
    def build() -> Task:
        query = query_of(claim, Bindings())
        return Task(subject_of(context.theory), query, claim.options["inputs"], _rows(claim))

    return context.once(claim, build)


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    """The argument lists maps of the concepts seen, other than the identity, and may say that these are all.

    It then names `telling` examples, whose labels alone rule out every other map.
    """
    task, circuit = task_of(context, claim), context.circuit
    maps = [task.identity]
    for stored in argument["maps"]:
        confirm(len(stored) == len(task.seen), "a map is of other concepts")
        maps.append(dict(zip(task.seen, map(tuple, stored))))
        confirm(
            all(places in _images(task, c[0]) for c, places in maps[-1].items()), "a map leaves the domain"
        )
        confirm(task.first_mislabelled(maps[-1]) is None, "a map changes a label")
    confirm(len({tuple(learned.values()) for learned in maps}) == len(maps), "a map is listed twice")
    if complete := "telling" in argument:
        confirm(all(place in range(len(task.examples)) for place in argument["telling"]), "no such example")
        context.impossible(
            task.is_any_map(circuit),
            *(task.keeps_label(circuit, place) for place in argument["telling"]),
            *(-task.is_map(circuit, learned) for learned in maps),
        )
    # The labels say nothing of a concept that never occurs.
    freedom = prod(map(task.size, task.unseen))
    count = len(maps) * freedom - 1
    bound = f"{len(task.examples):,} combinations of concepts in training"
    if not count:
        confirm(complete, "the argument has neither a shortcut nor a proof")
        reason = "the task's labels tell every other map of concepts from the identity"
        return Result("proved", reason, value=Fraction(0), assumptions=[SCOPE], bound=bound)
    notes = [
        f"{task.spelled(concept)} never occurs, so it can be read as anything" for concept in task.unseen[:5]
    ]
    if counted := not complete and "count" in argument:
        confirm(argument["count"] >= len(maps), "more maps are listed than were counted")
        count = int(argument["count"]) * freedom - 1
        notes.append(
            "the number of shortcuts is a model counter's; the certificate covers those that are listed"
        )
    shown = [
        _counterexample(task, learned) for learned in islice(_shortcuts(task, maps), claim.counterexamples)
    ]
    amount = f"{count:,}" if count < 10**30 else f"about 10^{round(count.bit_length() * 0.30103)}"
    others = f"{'' if complete or counted else 'at least '}{amount} other map{'s' * (count > 1)}"
    result = refuted(f"the task's labels cannot tell the identity from {others} of concepts", shown)
    result.value = Fraction(count) if (complete or counted) and count < 10**1000 else None
    result.assumptions, result.bound, result.notes = [SCOPE], bound, notes
    return result


def _images(task: Task, readers: tuple[str, ...]) -> list[tuple[int, ...]]:
    return list(product(*(range(len(task.domains[network])) for network in readers)))


def _shortcuts(task: Task, maps: list[dict[Any, Any]]) -> Iterator[ConceptMap]:
    own = [places for _, places in task.unseen]
    options = [sorted(_images(task, readers), key=places.__ne__) for readers, places in task.unseen]
    for rest in product(*options):
        for learned in maps[1:] if list(rest) == own else maps:
            yield learned | dict(zip(task.unseen, rest))


def _counterexample(task: Task, learned: ConceptMap) -> Counterexample:
    spelled = {task.spelled(c): task.spelled((c[0], places)) for c, places in sorted(learned.items())}
    moved = [f"{true} read as {read}" for true, read in spelled.items() if true != read]
    return Counterexample(broken=moved, details={"map": spelled})

"""A run of states as a table that fits: the neurons that matter get cells, and the rest a sentence."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from heapq import nsmallest
from typing import Any

from nesyformal.report.wording import assignment, clipped, counted, printable, shown
from nesyformal.results import Counterexample
from nesyformal.theory import Theory

States = Sequence[Mapping[str, Any]]


@dataclass
class StateTable:
    times: list[str]
    values: dict[str, list[str]]  # of each neuron that is shown, at those times
    hidden: set[str]
    remarks: list[str]  # on what was left out


def hidden_neurons(network: Any) -> set[str]:
    return set(getattr(network, "names", ())).difference(network.visible) if network else set()


def blamed(counterexample: Counterexample, theory: Theory | None) -> list[str]:
    """The words of its first cause, with atoms turned into their neurons. Not every word is a name."""
    cause = re.sub(r"  \((?:line |.*?:)\d+\)|on a positive loop", "", "".join(counterexample.broken[:1]))
    neuron_of = getattr(theory and theory.reading, "neuron_of", {})
    words = re.findall(r"-?\w+(?:\([\w,]*\))?", cause)
    return [neuron_of.get(word, word) for word in words]


def telling(states: States, hidden: Collection[str], first: Iterable[str], most: int) -> list[str]:
    """The neurons in `first`, then those that change; the others only if all fit, or too few are left."""
    start, changing = states[0], _changing(states)
    moving = sorted(filter(changing.__contains__, start), key=lambda name: name in hidden)
    names = dict.fromkeys([*(name for name in first if name in start), *moving])
    if len(start) <= most or len(names) < 2:
        names |= dict.fromkeys(nsmallest(most, start, key=lambda name: name in hidden))
    return list(names)[:most]


def _changing(states: States) -> set[str]:
    start = states[0]
    return {name for state in states[1:] for name, value in state.items() if value != start.get(name)}


def tabulate(
    states: States, hidden: Collection[str], first: Iterable[str], max_times: int, max_neurons: int
) -> StateTable:
    head = states[:max_times]
    chosen = set(telling(head, hidden, first, max_neurons))
    names = sorted((name for name in head[0] if name in chosen), key=lambda name: name in hidden)
    others = {name: value for name, value in head[0].items() if name not in chosen}
    remarks = []
    if others:
        when = " at first" if _changing(head) - chosen else ""
        remarks.append(f"{counted(len(others), 'more neuron')}{when}: {assignment(others)}")
    if len(states) > len(head):
        remarks.append(f"{counted(len(states) - len(head), 'more state')} in --json")
    values = {name: [shown(state.get(name, "")) for state in head] for name in names}
    return StateTable(list(map(str, range(len(head)))), values, chosen.intersection(hidden), remarks)


def counterexample_table(
    counterexample: Counterexample, theory: Theory | None, max_times: int, max_neurons: int
) -> StateTable:
    hidden = hidden_neurons(theory and theory.network)
    return tabulate(counterexample.states, hidden, blamed(counterexample, theory), max_times, max_neurons)


def as_lines(table: StateTable, width: int) -> list[str]:
    """A state on each line if that fits, and otherwise a neuron."""
    columns = [["update", *table.times]] if len(table.times) > 1 else []
    divided = False
    for name, values in table.values.items():
        if name in table.hidden and not divided:
            columns.append(["| hidden:", *["|        "] * len(values)])
            divided = True
        columns.append([printable(name), *values])
    lines = _aligned(columns, str.rjust)
    if lines and text_width(lines[0]) > width:
        labels = [
            clipped(printable(name), 48) + " (hidden)" * (name in table.hidden) for name in table.values
        ]
        by_time = [list(column) for column in zip(table.times, *table.values.values())]
        rows = zip(_aligned([["update", *labels]], str.ljust), _aligned(by_time, str.rjust))
        turned = [f"{label}  {cells}" for label, cells in rows][len(table.times) == 1 :]
        lines = min(lines, turned, key=lambda either: text_width(either[0]))
    return [line.rstrip() for line in lines] + table.remarks


def _aligned(columns: list[list[str]], justify: Any) -> list[str]:
    padded = []
    for column in columns:
        width = max(map(text_width, column))
        padded.append([justify(cell, width + len(cell) - text_width(cell)) for cell in column])
    return ["  ".join(row) for row in zip(*padded)]


def text_width(text: str) -> int:
    """In columns of a fixed-width font."""
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text if not unicodedata.combining(c))

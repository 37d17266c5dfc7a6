"""A low penalty by simulated annealing. It proves nothing, but whatever has a higher one is no model."""

from math import exp
from random import Random

from nesyformal.clock import check_time
from nesyformal.logic.penalty import Penalty

_SWEEPS = 150


def annealed(knowledge: Penalty) -> list[str]:
    """The true atoms at the end of a run."""
    finite = [each.weight for each in knowledge.sentences if each.weight]
    mean = sum(finite) / len(finite) if finite else 1
    weights = [
        len(finite) + 1.0 if each.weight is None else float(each.weight / mean)
        for each in knowledge.sentences
    ]
    mentions: dict[str, list[int]] = {atom: [] for atom in knowledge.atoms}
    for number, sentence in enumerate(knowledge.sentences):
        for atom in sentence.formula.atoms:
            mentions[atom].append(number)
    random, true = Random(0), dict.fromkeys(knowledge.atoms, False)
    holds = [each.formula.holds(true) for each in knowledge.sentences]
    for sweep in range(_SWEEPS):
        check_time("looking for a low penalty")
        temperature = 1 - sweep / _SWEEPS
        for atom, numbers in mentions.items():
            true[atom] ^= True
            after = {number: knowledge.sentences[number].formula.holds(true) for number in numbers}
            rise = sum(weights[number] * (holds[number] - after[number]) for number in numbers)
            if rise < 0 or random.random() < exp(-rise / temperature):
                for number in numbers:
                    holds[number] = after[number]
            else:
                true[atom] ^= True
    return [atom for atom in true if true[atom]]

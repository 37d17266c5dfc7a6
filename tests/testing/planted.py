"""Encoders with one planted bug each, and the family on which it shows."""

from collections import Counter
from fractions import Fraction
from functools import partial

from nesyformal import Formula, Network, Neuron

HALF = Fraction(1, 2)


def layered(program, bug=None):
    """Input, rule and output layers."""
    rules = list(program.rules)
    if bug == "a dropped fact":
        rules = [rule for rule in rules if rule.positive or rule.negative]
    if bug == "only the last rule for a head":
        rules = list({rule.head: rule for rule in rules}.values())
    if bug == "only two rules for a head":
        rules = [r for n, r in enumerate(rules) if [other.head for other in rules[:n]].count(r.head) < 2]
    neurons = {}
    for number, rule in enumerate(rules):
        positive, negative = rule.positive, rule.negative
        if bug == "bodies cut at four literals":
            positive = positive[:4]
        if bug == "negation ignored":
            negative = ()
        if bug == "self-loops dropped":
            positive = [atom for atom in positive if atom != rule.head]
        weights = Counter(positive)
        weights.subtract(negative)
        bias = HALF - len(positive)
        if bug == "overwritten weights on repeated literals":
            weights = dict.fromkeys(positive, 1) | dict.fromkeys(negative, -1)
        if bug == "a threshold one too low":
            bias += 1
        if bug == "a threshold one too high":
            bias -= 1
        if bug == "negative literals counted in the threshold":
            bias -= len(negative)
        if bug == "step(0) taken for 0":
            bias += HALF
        if bug == "weights rounded to two decimals" and positive:
            weights = {
                atom: weight * round(Fraction(1, len(positive)), 2) for atom, weight in weights.items()
            }
            bias = -1
        neurons[f"rule {number}"] = Neuron(bias, weights, hidden=True)
    read = {atom for rule in rules for atom in (*rule.positive, *rule.negative)}
    for atom in program.atoms:
        sources = {f"rule {number}": 1 for number, rule in enumerate(rules) if rule.head == atom}
        bias = -HALF
        if bug == "rules joined by AND" and sources:
            bias = HALF - len(sources)
        if bug == "an atom without a rule is true" and not sources:
            bias = 0
        if bug == "the layout of Proposition 4.3" and atom not in read:
            neurons[atom] = Neuron(bias, sources)
            continue
        neurons[f"out {atom}"] = Neuron(bias, sources, hidden=True)
        neurons[atom] = Neuron(-HALF, {f"out {atom}": 1})
    return Network(neurons, steps={"t_c one too small": 2, "t_c doubled": 6}.get(bug, 3))


def counter(knowledge, bug=None):
    """Counts upwards in binary until the state is a model."""
    clauses = [sentence.formula for sentence in knowledge.sentences]
    if bug == "the third clause dropped":
        del clauses[2:3]
    carry = [Formula.join("not", [Formula.join("and", clauses)])]
    neurons = {}
    for atom in knowledge.atoms:
        neurons[atom] = Neuron(formula=Formula.join("xor", [Formula.atom(atom), Formula.join("and", carry)]))
        if bug != "no carry":
            carry.append(Formula.atom(atom))
    return Network(neurons)


PROGRAM_BUGS = [
    "a threshold one too low",
    "a threshold one too high",
    "overwritten weights on repeated literals",
    "a dropped fact",
    "t_c one too small",
    "t_c doubled",
    "the layout of Proposition 4.3",
    "negation ignored",
    "negative literals counted in the threshold",
    "step(0) taken for 0",
    "rules joined by AND",
    "an atom without a rule is true",
    "only the last rule for a head",
    "only two rules for a head",
    "self-loops dropped",
    "bodies cut at four literals",
    "weights rounded to two decimals",
]
BUGS = {bug: (partial(layered, bug=bug), "program") for bug in PROGRAM_BUGS}
BUGS |= {bug: (partial(counter, bug=bug), "cnf") for bug in ["the third clause dropped", "no carry"]}

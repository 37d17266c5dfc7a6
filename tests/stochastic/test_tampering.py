"""No argument, however altered, gets a wrong verdict or value from a penalty, fuzzy or stochastic judge."""

import json
from random import Random

import pytest

from nesyformal import Claim, Fuzzy, Propositional, Theory, encode
from nesyformal.catalogue import judge_of
from nesyformal.claims.stochastic import exact_average
from nesyformal.clock import allow
from nesyformal.context import Context
from nesyformal.errors import InvalidArgument, Undecided, confirm
from nesyformal.runner.decide import engine_of
from nesyformal.search.dispatch import search_of
from nesyformal.search.stochastic import recurrent
from tests.finite import oracle
from tests.fuzzy import test_against_brute_force as fuzzy
from tests.penalty.test_against_brute_force import random_knowledge
from tests.stochastic import chain_oracle as chains
from tests.stochastic.test_against_brute_force import FAMILIES, built, random_network, visible

METHODS = ["escapes", "table", "everywhere", "layered", "fixed", "trap"]


def stochastic_theory(random, kind):
    neurons, options = random_network(random, random.choice(FAMILIES), most=3)
    formula = oracle.written(chains.random_formula(random, visible(neurons)))
    claim = Claim(kind, **({"at_least": "0.51"} if kind == "fidelity" else {}))
    return Theory(built(neurons, **options), Propositional(formula), [claim])


def penalty_theory(random, kind):
    knowledge, _ = random_knowledge(random, list("abc"), 5)
    network = encode("hopfield", knowledge) if kind == "semantic-encoding" else None
    return Theory(network, knowledge, [Claim(kind, **({"formula": "a"} if kind == "entails" else {}))])


def fuzzy_theory(random, kind):
    network, limit = fuzzy.random_network(random, 2)
    family = random.choice(["min-max", "godel"])
    sentences = fuzzy.tight_sentences(random, limit[: random.choice([1, None])], family)
    claim = Claim(kind, **({"at_least": "0.8"} if kind == "fidelity" else {}))
    return Theory(network, Fuzzy(fuzzy.text(sentences), family), [claim])


def context_of(theory):
    return Context(theory, lambda obligation: confirm(engine_of(obligation).holds(obligation), "unmet"))


def judged(theory, argument):
    (claim,) = theory.claims
    with allow(5):
        return judge_of(theory, claim).judge(context_of(theory), claim, argument)


def altered(random, value):
    if isinstance(value, dict | list) and value:
        changed = value.copy()
        key = random.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if random.random() < 0.2:
            del changed[key]
        else:
            changed[key] = altered(random, value[key])
        return changed
    if isinstance(value, str):
        flipped = value.translate(str.maketrans("01", "10"))
        return random.choice(METHODS if value in METHODS else [flipped, flipped, "0", "1", "1/2", "-1"])
    return value + random.choice([-1, 1]) if type(value) is int else not value


@pytest.mark.parametrize(
    ("make", "kind", "count"),
    [
        (stochastic_theory, "semantic-encoding", 25),
        (stochastic_theory, "converges", 25),
        (stochastic_theory, "fidelity", 25),
        (penalty_theory, "least-penalty", 25),
        (penalty_theory, "entails", 25),
        (penalty_theory, "semantic-encoding", 15),
        (fuzzy_theory, "weak-encoding", 6),
        (fuzzy_theory, "fidelity", 12),
    ],
)
def test_an_altered_or_borrowed_argument_never_misleads(make, kind, count, monkeypatch):
    monkeypatch.setattr(recurrent, "MAX_LISTED_NEURONS", 2)
    monkeypatch.setattr(exact_average, "MAX_UNKNOWNS", 2)
    random, earlier, rejected = Random(kind), [], 0
    for _ in range(count):
        theory = make(random, kind)
        (claim,) = theory.claims
        argument = json.loads(json.dumps(search_of(theory, claim).search(context_of(theory), claim)))
        truth = judged(theory, argument)
        for forged in [*earlier[-4:], *(altered(random, argument) for _ in range(6))]:
            try:
                result = judged(theory, forged)
            except (InvalidArgument, Undecided, LookupError, TypeError, ValueError, AttributeError):
                rejected += 1
                continue
            assert result.verdict in (truth.verdict, "unknown"), forged
            assert None in (result.value, truth.value) or result.value == truth.value, forged
        earlier.append(argument)
    assert rejected > count

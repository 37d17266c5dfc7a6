"""Definition 3.2 for a trained network, rule by rule: `neural-model`, `semantic-encoding` and `entails`."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import partial
from itertools import islice
from typing import Any

from nesyformal.circuit.gates import substitution
from nesyformal.claims.feedforward.coverage import (
    admissible,
    input_atoms,
    judge_coverage,
    pattern,
    tied_inputs,
)
from nesyformal.claims.feedforward.rules import Rule, joined, judge_rules
from nesyformal.claims.feedforward.subject import subject_of, validate_subject
from nesyformal.context import Context
from nesyformal.errors import confirm
from nesyformal.logic.formula import Formula
from nesyformal.logic.founded import loops_are_founded
from nesyformal.logic.knowledge import BooleanKnowledge
from nesyformal.logic.program import Program
from nesyformal.logic.propositional import Propositional, Sentence
from nesyformal.results import MAX_REASONS_SHOWN, Counterexample, Result, all_of
from nesyformal.tensor.argument import judge_problem
from nesyformal.tensor.problem import Problem
from nesyformal.theory import Claim, Theory

REACHED = "every model is reached"


def validate(theory: Theory, claim: Claim) -> None:
    validate_subject(theory)
    if claim.kind == "entails":
        theory.formula(claim.options["formula"])


def knowledge_of(context: Context, claim: Claim) -> BooleanKnowledge:
    if claim.kind == "entails":
        return Propositional([context.theory.formula(claim.options["formula"])])
    assert isinstance(context.theory.knowledge, BooleanKnowledge)
    return context.theory.knowledge


def rules(context: Context, claim: Claim) -> list[Rule]:
    """Every non-model breaks one of these: a sentence, or else whatever more the logic asks of a model."""
    subject, circuit, knowledge = subject_of(context), context.circuit, knowledge_of(context, claim)
    sentences: Sequence[Sentence] = knowledge.sentences if isinstance(knowledge, Propositional) else []
    if isinstance(knowledge, Program):
        sentences = [
            Sentence(_clause(rule.head, rule.positive, rule.negative), knowledge.file, rule.line, str(rule))
            for rule in (*knowledge.rules, *knowledge.constraints)
        ]

    def explain(sentence: Sentence | None, found: Counterexample, outputs: Sequence[Fraction]) -> list[str]:
        reasons = list(islice(knowledge.broken(found.interpretation or {}), MAX_REASONS_SHOWN))
        if sentence is None or not reasons:
            return reasons
        return [] if sentence.formula.holds(found.interpretation or {}) else [str(sentence)]

    literals = [sentence.formula.literal(circuit, subject.literals) for sentence in sentences]
    listed = [
        Rule(
            _short(sentence.text or str(sentence.formula)),
            subject.problem(-literal),
            partial(explain, sentence),
        )
        for sentence, literal in zip(sentences, literals)
    ]
    models, obeyed = knowledge.models(circuit, subject.literals), circuit.all_of(literals)
    if models != obeyed or not listed:
        name, broken = "the state is a model", circuit.all_of((obeyed, -models))
        if isinstance(knowledge, Program):
            name, broken = "every true atom is supported", _unsupported(context, knowledge)
        listed.append(Rule(name, subject.problem(broken), partial(explain, None)))
    return listed


def _unsupported(context: Context, program: Program) -> int:
    """A case for each atom, so that the engine can take them one at a time."""
    circuit, atoms = context.circuit, subject_of(context).literals
    derived = program.consequence_literals(circuit, atoms)
    cases = [circuit.all_of((atoms[atom], -body)) for atom, body in derived.items()]
    if program.semantics != "supported":
        cases.append(-loops_are_founded(circuit, program.definitions, atoms))
    return circuit.any_of(cases)


def _clause(head: str | None, positive: Sequence[str], negative: Sequence[str]) -> Formula:
    escapes = [Formula.atom(atom, False) for atom in positive] + [Formula.atom(atom) for atom in negative]
    return Formula.join("or", escapes + ([Formula.atom(head)] if head else []))


def _short(text: str) -> str:
    return text if len(text) <= 80 else text[:77] + "..."


def another_state(context: Context, example: Counterexample) -> Problem:
    """Under intersection, M_N is empty as soon as two inputs give different interpretations."""
    subject = subject_of(context)
    true = [atom for atom, value in (example.interpretation or {}).items() if value]
    return subject.problem(-pattern(subject, list(subject.atom_of.values()), true))


def wanted_models(context: Context, claim: Claim) -> int:
    subject = subject_of(context)
    models = knowledge_of(context, claim).models(context.circuit, subject.literals)
    return context.circuit.all_of((models, admissible(subject)))


def twins(context: Context, claim: Claim) -> tuple[int, dict[str, int]]:
    """The literal for two models with the same inputs and different outputs, and the second one's outputs."""
    subject, circuit = subject_of(context), context.circuit
    inputs = set(input_atoms(subject))
    second = {atom: circuit.input(f"twin {atom}") for atom in subject.atom_of.values() if atom not in inputs}
    firsts = [subject.literals[atom] for atom in second]
    wanted = wanted_models(context, claim)
    twin = circuit.rewrite(wanted, substitution(firsts, second.values()))
    return circuit.all_of((wanted, twin, -circuit.equal(firsts, second.values()))), second


def tied_atoms(context: Context, determined: bool) -> list[str]:
    """When the inputs of a model determine its outputs, a neural model reaches it by reaching its inputs."""
    subject = subject_of(context)
    tied = tied_inputs(subject, input_atoms(subject)) if determined else list(subject.atom_of.values())
    return tied + subject.closed


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    subject = subject_of(context)
    example = subject.example(argument)
    if context.theory.encoding.aggregation == "intersection":
        problem = another_state(context, example)
        finding = judge_problem(context.require, problem, argument["another"])
        truths = example.interpretation or {}
        for box, point in finding.violations:
            other = subject.counterexample(box, point, subject.outputs(problem, point))
            differ = (truths[atom] != (other.interpretation or {})[atom] for atom in subject.atom_of.values())
            confirm(any(differ), "the two inputs give the same interpretation")
            reason = "M_N is empty: under intersection, two inputs give different interpretations"
            return subject.qualified(Result("refuted", reason, example, [other]))
        if not finding.complete:
            return subject.qualified(Result("unknown", finding.reason))

    parts = judge_rules(context, rules(context, claim), argument["rules"])
    what = "the formula" if claim.kind == "entails" else "the knowledge base"
    result = joined(parts, f"{what} holds {subject.scope()}", f"{what} fails")
    if claim.kind != "entails":
        result.parts = parts
    if claim.kind == "semantic-encoding" and result:
        if argument["determined"]:
            context.impossible(twins(context, claim)[0])
        tied = tied_atoms(context, argument["determined"])
        reached = judge_coverage(context, wanted_models(context, claim), tied, argument["coverage"])
        reached.claim = REACHED
        if reached.counterexample:
            model = reached.counterexample.interpretation or {}
            confirm(knowledge_of(context, claim).is_model(model), "the missed interpretation is no model")
        reasons = {"proved": "each has an input that gives it", "refuted": "no input gives this model"}
        reached.reason = reasons.get(reached.verdict, reached.reason)
        result = all_of([*parts, reached], f"the network gives exactly the models, {subject.scope()}")
    return subject.qualified(result)

"""Normal logic programs, their immediate-consequence operator T_P, and their models."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import Self

from nesyformal.circuit import FALSE, Circuit
from nesyformal.errors import InputError, suggest
from nesyformal.logic.formula_syntax import without_spaces
from nesyformal.logic.grounding import ground
from nesyformal.logic.knowledge import BooleanKnowledge, Interpretation, Source, cite
from nesyformal.logic.program_syntax import parse_rules
from nesyformal.logic.rules import Rule

SEMANTICS = ("supported", "stable", "least")


class Program(BooleanKnowledge):
    """Rules in ASP or Prolog syntax, or `Rule` objects.

    `inputs` are open atoms that T_P copies, and `atoms` adds to the vocabulary. In a theory, the held and
    the visible neurons supply them.
    """

    logic = "program"
    closed_world = True

    def __init__(
        self,
        rules: str | Source | Iterable[Rule],
        semantics: str = "supported",
        inputs: Iterable[str] = (),
        atoms: Iterable[str] = (),
    ):
        if semantics not in SEMANTICS:
            raise InputError(f"unknown semantics {semantics!r}", suggest(semantics, SEMANTICS))
        source = Source(rules) if isinstance(rules, str) else rules
        self.file = source.file if isinstance(source, Source) else None
        self.written = parse_rules(source) if isinstance(source, Source) else list(source)
        self.semantics = semantics
        self.inputs = tuple(map(without_spaces, inputs))
        self._extra_atoms = tuple(map(without_spaces, atoms))

    def atom_named(self, name: str) -> str:
        return without_spaces(name)

    def with_neurons(self, atoms: Sequence[str], held: Collection[str]) -> Self:
        if (
            "atoms" in self.__dict__
            and set(self.atoms).issuperset(atoms)
            and set(self.inputs).issuperset(held)
        ):
            return self
        bound = copy(self)
        for cached in ("_ground", "_mentioned", "rules", "constraints", "atoms", "definitions"):
            bound.__dict__.pop(cached, None)
        bound.inputs = tuple(dict.fromkeys([*self.inputs, *held]))
        bound._extra_atoms = (*self._extra_atoms, *atoms)
        return bound

    @cached_property
    def _ground(self) -> list[Rule]:
        rules = ground(self.written, (*self.inputs, *self._extra_atoms), self.file)
        inputs = set(self.inputs)
        for rule in rules if inputs or self.semantics == "least" else ():
            if rule.head in inputs:
                cause = f"{rule.head!r} is a held input, and also the head of a rule"
                raise InputError(cause, "remove the rule, or stop holding its neuron", self.file, rule.line)
            if self.semantics == "least" and rule.head and not inputs.issuperset(rule.negative):
                cause = "a program with 'not' need not have a least model"
                raise InputError(cause, 'use semantics = "stable"', self.file, rule.line)
        for rule in rules if "true" not in inputs and all(rule.head != "true" for rule in rules) else ():
            if "true" in rule.positive or "true" in rule.negative:
                cause = "`true` always holds in Prolog, but in ASP it is an atom, and this one has no rule"
                raise InputError(cause, "leave it out, or add the fact `true.`", self.file, rule.line)
        return rules

    def mentioned_atoms(self) -> Sequence[str]:
        return self._mentioned

    @cached_property
    def _mentioned(self) -> list[str]:
        mentioned: list[str | None] = []
        for rule in self._ground:
            mentioned.append(rule.head)
            mentioned += rule.positive
            mentioned += rule.negative
        return list(filter(None, dict.fromkeys(mentioned)))

    @cached_property
    def atoms(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(dict.fromkeys([*self._mentioned, *self.inputs, *self._extra_atoms]))

    @cached_property
    def rules(self) -> list[Rule]:
        """The ground rules that have a head."""
        return [rule for rule in self._ground if rule.head]

    @cached_property
    def constraints(self) -> list[Rule]:
        """The ground constraints, with those that classical negation implies."""
        known = set(self.atoms)
        clashes = [
            Rule(None, (atom[1:], atom)) for atom in self.atoms if atom[0] == "-" and atom[1:] in known
        ]
        return [rule for rule in self._ground if not rule.head] + clashes

    @cached_property
    def definitions(self) -> dict[str, list[Rule]]:
        """The rules for each atom that is not an input."""
        by_head: dict[str, list[Rule]] = {atom: [] for atom in self.atoms}
        for rule in self.rules:
            by_head[rule.head or ""].append(rule)
        for atom in self.inputs:
            del by_head[atom]
        return by_head

    def consequences(self, interpretation: Interpretation) -> dict[str, bool]:
        """T_P, by plain evaluation."""
        derived = {rule.head for rule in self.rules if rule.fires(interpretation)}
        derived.update(atom for atom in self.inputs if interpretation[atom])
        return {atom: atom in derived for atom in self.atoms}

    def consequence_literals(self, circuit: Circuit, atoms: Mapping[str, int]) -> dict[str, int]:
        """T_P, as gates."""
        literals = {atom: atoms[atom] for atom in self.inputs}
        for atom, rules in self.definitions.items():
            literals[atom] = circuit.any_of([rule.body(circuit, atoms, atoms) for rule in rules])
        return literals

    def why(self, atom: str, interpretation: Interpretation) -> str:
        """The reason for the value that T_P gives to `atom`."""
        if atom not in self.definitions:
            return f"{atom} is an input, which keeps its value"
        rules = self.definitions[atom]
        for rule in rules:
            if rule.fires(interpretation):
                return f"{atom} follows from {self.cite(rule)}"
        if not rules:
            return f"{atom} has no rule"
        return (
            f"no rule for {atom} fires: " + "; ".join(map(self.cite, rules[:3])) + "; ..." * (len(rules) > 3)
        )

    def cite(self, rule: Rule) -> str:
        return cite(str(rule), self.file, rule.line)

    def broken(self, interpretation: Interpretation) -> Iterator[str]:
        derived = self.consequences(interpretation)
        unsupported = [atom for atom in self.atoms if derived[atom] != interpretation[atom]]
        for atom in unsupported:
            yield f"{atom} is {str(not derived[atom]).lower()}, but {self.why(atom, interpretation)}"
        for rule in self.constraints:
            if rule.fires(interpretation):
                yield self.cite(rule)
        if self.semantics != "supported" and not unsupported:
            from nesyformal.logic.founded import founded_atoms

            founded = founded_atoms(self.rules, self.inputs, interpretation)
            for atom in self.atoms:
                if interpretation[atom] and atom not in founded:
                    yield f"{atom} rests only on a positive loop: {self.why(atom, interpretation)}"

    def models(self, circuit: Circuit, atoms: Mapping[str, int]) -> int:
        derived = self.consequence_literals(circuit, atoms)
        conditions = [circuit.equal([atoms[atom] for atom in derived], derived.values())]
        conditions += [-rule.body(circuit, atoms, atoms) for rule in self.constraints]
        if self.semantics != "supported" and FALSE not in conditions:
            from nesyformal.logic.founded import loops_are_founded

            conditions.append(loops_are_founded(circuit, self.definitions, atoms))
        return circuit.all_of(conditions)

    def __str__(self) -> str:
        return "".join(f"{rule}\n" for rule in self.written)

"""A network, a knowledge base, the encoding between them, and claims."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from nesyformal.encodings.base import BaseEncoding, Reading
from nesyformal.encodings.neurons import Encoding
from nesyformal.errors import InputError, suggest
from nesyformal.logic.formula import Formula
from nesyformal.logic.formula_syntax import parse_formula
from nesyformal.logic.knowledge import BooleanKnowledge, Knowledge
from nesyformal.logic.propositional import Propositional
from nesyformal.networks.base import BaseNetwork
from nesyformal.results import Verdict

MAX_COUNTEREXAMPLES = 1000


class Claim:
    """`options` are the keys that its kind takes, such as `formula`."""

    def __init__(
        self,
        /,
        kind: str,
        name: str | None = None,
        expect: Verdict = "proved",
        counterexamples: int = 1,
        **options: Any,
    ):
        if expect not in ("proved", "refuted"):
            raise InputError(f"expect is {expect!r}", 'write "proved" or "refuted"')
        if type(counterexamples) is not int or not 1 <= counterexamples <= MAX_COUNTEREXAMPLES:
            remedy = f"give a whole number from 1 to {MAX_COUNTEREXAMPLES:,}"
            raise InputError(f"counterexamples is {counterexamples}", remedy)
        self.kind = kind
        self.name = name or kind
        self.expect = expect
        self.counterexamples = counterexamples
        self.options = options
        self.line: int | None = None  # in the theory file

    def __repr__(self) -> str:
        return f"Claim({self.kind!r}, name={self.name!r}, expect={self.expect!r}, options={self.options!r})"


class Theory:
    """What `check` takes. A claim that has no options may be given as its kind."""

    def __init__(
        self,
        network: BaseNetwork | None,
        knowledge: Knowledge | None = None,
        claims: Iterable[Claim | str] = (),
        encoding: BaseEncoding | None = None,
    ):
        if not isinstance(network, BaseNetwork | None) or not isinstance(knowledge, Knowledge | None):
            cause = f"a theory cannot be made of a {type(network).__name__} and a {type(knowledge).__name__}"
            raise InputError(cause, 'pass, say, Theory(Network(...), Program("a :- b."), ["one-step"])')
        self.network = network
        self.stated_knowledge = knowledge
        listed = [claims] if isinstance(claims, str | Claim) else claims
        self.claims = [Claim(claim) if isinstance(claim, str) else claim for claim in listed]
        self.encoding = encoding or Encoding()
        self.path: str | None = None  # as the user gave it
        self.digests: Mapping[str, str] = {}  # the SHA-256 of every file that it was read from

    @cached_property
    def reading(self) -> Reading:
        return self.encoding.bind(self.network or BaseNetwork(), self.stated_knowledge)

    @property
    def knowledge(self) -> Knowledge | None:
        """The knowledge base as it reads beside this network: a program learns its held inputs."""
        return self.reading.knowledge

    def formula(self, text: Any) -> Formula:
        """A claim's formula, whose atoms must be in the vocabulary."""
        if not isinstance(text, str | Formula):
            raise InputError(f"the formula {text!r} is not text", "put it in quotes")
        formula = parse_formula(text, signed_atoms=True) if isinstance(text, str) else text
        self._check_vocabulary(formula.atoms)
        return formula

    def query(self, text: Any) -> BooleanKnowledge:
        """The formula of an `entails` claim, in the syntax of the theory's logic."""
        own = self.knowledge.query(text) if self.knowledge and isinstance(text, str) else None
        if own is None:
            return Propositional([self.formula(text)])
        self._check_vocabulary(own.atoms)
        return own

    def _check_vocabulary(self, atoms: Iterable[str]) -> None:
        vocabulary = dict.fromkeys(self.reading.vocabulary)
        for atom in atoms:
            if atom not in vocabulary:
                negation = f"write negation as ~{atom[1:]}" if atom[:1] == "-" else None
                cause = f"the formula's atom {atom!r} is outside the vocabulary"
                raise InputError(cause, negation or suggest(atom, vocabulary))

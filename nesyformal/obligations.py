"""What a judge cannot settle by plain evaluation, and the evidence that a certificate holds for it.

For each `kind`, `engines.<kind>` has `holds(obligation) -> bool` and `certify(obligation) -> Evidence`, and
`evidence.<kind>` has `verify(obligation, evidence) -> None`, which raises `InvalidArgument`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from nesyformal.circuit import Circuit


class Obligation:
    kind: ClassVar[str]
    solver_trusted: ClassVar[bool] = False  # its evidence can only be solved again, not checked


@dataclass(frozen=True)
class Unsatisfiable(Obligation):
    """No assignment to the inputs makes `literal` true."""

    kind = "boolean"
    circuit: Circuit
    literal: int


@dataclass(frozen=True)
class SmtUnsatisfiable(Obligation):
    """SMT-LIB declarations and assertions that have no model. Names are made up, never the user's."""

    kind = "smt"
    solver_trusted = True
    script: str


@dataclass(frozen=True)
class Evidence:
    data: Any = None  # JSON
    files: Mapping[str, bytes] = field(default_factory=dict)  # by suffix, such as "cnf"

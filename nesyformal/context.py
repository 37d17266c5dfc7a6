"""The workspace that the search and the judge of one claim share."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from nesyformal.circuit import FALSE, Circuit
from nesyformal.obligations import Obligation, Unsatisfiable
from nesyformal.theory import Theory

T = TypeVar("T")


class Context:
    """`require` puts an obligation to an engine (check) or to stored evidence (recheck), and raises if it fails."""

    def __init__(self, theory: Theory, require: Callable[[Obligation], None], circuit: Circuit | None = None):
        self.theory = theory
        self.require = require
        self.circuit = circuit or Circuit()
        self._built: dict[Hashable, Any] = {}

    def once(self, key: Hashable, build: Callable[[], T]) -> T:
        """Lets the judge reuse what the search had trusted code build. `key` holds all that `build` depends on.

        `build` must not `require` anything, or the certificate would miss that obligation.
        """
        if key not in self._built:
            self._built[key] = build()
        return self._built[key]  # type: ignore[no-any-return]

    def impossible(self, *literals: int) -> None:
        """Require that these literals of `circuit` are never all true."""
        literal = self.circuit.all_of(literals)
        if literal != FALSE:
            self.require(Unsatisfiable(self.circuit, literal))

    def about(self, key: Hashable, derive: Callable[[], Theory]) -> "Context":
        """The workspace for a derived theory, so that one claim can lean on another's search and judge."""
        return self.once(("about", key), lambda: Context(derive(), self.require, self.circuit))

"""Diagrams of a result, a theory or a network."""

from nesyformal.errors import InputError
from nesyformal.formats.theory_file import load_theory
from nesyformal.networks.base import BaseNetwork
from nesyformal.report.diagram import Diagram
from nesyformal.report.network_diagram import network_diagram
from nesyformal.report.state_diagram import state_diagram
from nesyformal.results import Result
from nesyformal.theory import Theory


def draw(subject: Result | Theory | BaseNetwork, *, states: bool = False) -> Diagram:
    """The network, or with `states` its state-transition diagram. A result's counterexample is marked."""
    counterexample = subject.counterexample if isinstance(subject, Result) else None
    theory = subject.subject if isinstance(subject, Result) else subject
    if isinstance(subject, Result) and theory is None and subject.theory:
        theory = load_theory(subject.theory)
    theory = Theory(theory) if isinstance(theory, BaseNetwork) else theory
    if not isinstance(theory, Theory) or theory.network is None:
        raise InputError(
            "there is no network to draw", "pass a network, a theory with one, or a result of `check`"
        )
    diagram = state_diagram(theory, counterexample) if states else network_diagram(theory, counterexample)
    if diagram is None:
        what = "state diagram" if states else "neurons to draw"
        remedy = (
            "that needs finitely many states, and very few if updates are random"
            if states
            else "see `check --html`"
        )
        raise InputError(f"a {type(theory.network).__name__} has no {what}", remedy, theory.path)
    return diagram

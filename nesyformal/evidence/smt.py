"""An SMT step has no checkable proof. All that can be checked is that the stored script is the right one."""

from nesyformal.errors import confirm
from nesyformal.obligations import Evidence, SmtUnsatisfiable


def verify(obligation: SmtUnsatisfiable, evidence: Evidence) -> None:
    stored = evidence.files["smt2"].decode().split()
    confirm(stored == [*obligation.script.split(), "(check-sat)"], "the SMT-LIB file is not this obligation")

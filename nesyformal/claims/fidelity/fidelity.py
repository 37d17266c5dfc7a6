"""Fidelity is fuzzy or probabilistic, by the logic."""

from collections.abc import Mapping
from types import ModuleType
from typing import Any

from nesyformal.claims.fidelity import fuzzy, probabilistic
from nesyformal.claims.fidelity.options import unit_option
from nesyformal.context import Context
from nesyformal.logic.fuzzy import Fuzzy
from nesyformal.results import Result
from nesyformal.theory import Claim, Theory


def _measure(theory: Theory) -> ModuleType:
    return fuzzy if isinstance(theory.knowledge, Fuzzy) else probabilistic


def validate(theory: Theory, claim: Claim) -> None:
    unit_option(claim, "at_least")
    unit_option(claim, "tolerance")
    _measure(theory).validate(theory, claim)


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    return _measure(context.theory).judge(context, claim, argument)  # type: ignore[no-any-return]

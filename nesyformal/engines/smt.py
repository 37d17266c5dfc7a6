"""z3, for exact real arithmetic. It may overrun its timeout; the runner's worker then keeps the deadline."""

from fractions import Fraction

import z3

from nesyformal.clock import check_time, seconds_left
from nesyformal.errors import Undecided
from nesyformal.obligations import Evidence, SmtUnsatisfiable

_ALGEBRAIC_DIGITS = 40

_last_refuted: list[str] = []  # a judge asks again for what the search has just been told


def solve(script: str) -> dict[str, Fraction | bool] | None:
    """A model of SMT-LIB assertions, or None. An irrational value is approximated, so replay what you get."""
    if script in _last_refuted:
        return None
    check_time("z3 was searching")
    solver = z3.Solver(ctx=z3.Context())
    solver.set(timeout=int(min(seconds_left(), 10**6) * 1000) + 1)
    solver.from_string(script)
    answer = solver.check()
    if answer == z3.unsat:
        _last_refuted[:] = [*_last_refuted[-63:], script]
        return None
    if answer != z3.sat:
        raise Undecided(f"z3 gave up ({solver.reason_unknown()}); try a larger --timeout or a smaller theory")
    model = solver.model()
    values: dict[str, Fraction | bool] = {}
    for constant in model.decls():
        if constant.arity():
            continue
        value = model.eval(model[constant], model_completion=True)  # a define-fun is listed with its body
        if z3.is_bool(value):
            values[constant.name()] = z3.is_true(value)
        elif z3.is_algebraic_value(value):
            values[constant.name()] = Fraction(value.approx(_ALGEBRAIC_DIGITS).as_string())
        elif z3.is_rational_value(value) or z3.is_int_value(value):
            values[constant.name()] = Fraction(value.as_string())
    return values


def holds(obligation: SmtUnsatisfiable) -> bool:
    return solve(obligation.script) is None


def certify(obligation: SmtUnsatisfiable) -> Evidence:
    return Evidence(files={"smt2": f"{obligation.script}\n(check-sat)\n".encode()})

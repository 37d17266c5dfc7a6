"""CaDiCaL over the gates of a circuit, loaded as they are needed."""

from collections.abc import Iterable, Sequence

from pysat.solvers import Cadical195

from nesyformal.circuit import TRUE, Circuit
from nesyformal.clock import check_time
from nesyformal.obligations import Evidence


class Sat:
    """Each gate gives its long clause, then a binary clause for each operand: `evidence.boolean` reads that."""

    def __init__(self, circuit: Circuit, logging: bool = False):
        self.circuit = circuit
        self.solver = Cadical195(with_proof=logging)
        self.variables: dict[int, int] = {}  # by literal, both signs
        self.inputs: dict[int, int] = {}
        self.clauses: list[list[int]] | None = [] if logging else None

    def load(self, roots: Iterable[int]) -> None:
        variables = self.variables
        for node in self.circuit.cone(roots, variables):
            variable = len(variables) // 2 + 1
            variables[node], variables[-node] = variable, -variable
            if operands := self.circuit.operands[node]:
                long = [variable, *[variables[-operand] for operand in operands]]
                self._add([long, *[[-variable, variables[operand]] for operand in operands]])
            else:
                self.inputs[node] = variable

    def assert_any(self, literals: Sequence[int]) -> None:
        """Add a clause for good."""
        if TRUE not in literals:
            self.load(literals)
            self._add([[self.variables[literal] for literal in literals if literal != -TRUE]])

    def _add(self, clauses: list[list[int]]) -> None:
        for clause in clauses:
            self.solver.add_clause(clause)
        if self.clauses is not None:
            self.clauses += clauses

    def solve(self, assumed: Sequence[int] = (), conflicts: int | None = None) -> bool | None:
        """None when `conflicts` did not suffice. CaDiCaL cannot be interrupted, so it runs in slices."""
        self.load(assumed)
        assumptions = [self.variables[literal] for literal in assumed]
        share = 5_000
        while conflicts is None or conflicts > 0:
            check_time("the SAT solver was searching")
            self.solver.conf_budget(share if conflicts is None else min(share, conflicts))
            if (answer := self.solver.solve_limited(assumptions)) is not None:
                return bool(answer)
            conflicts = None if conflicts is None else conflicts - share
            share = min(2 * share, 100_000)
        return None

    def true_inputs(self) -> dict[int, int]:
        model = self.solver.get_model()
        return {
            node: 1
            for node, variable in self.inputs.items()
            if variable <= len(model) and model[variable - 1] > 0
        }

    def refutation(self) -> Evidence:
        """The logged clauses and proof, once `solve` has found them unsatisfiable."""
        clauses = self.clauses or []
        cnf = [f"p cnf {len(self.variables) // 2} {len(clauses)}"]
        cnf += [" ".join(map(str, clause)) + " 0" for clause in clauses]
        lemmas = [line for line in self.solver.get_proof() if line.strip() != "0"]
        inputs = {self.circuit.input_names[node]: variable for node, variable in self.inputs.items()}
        files = {"cnf": "\n".join([*cnf, ""]).encode(), "drat": "\n".join([*lemmas, "0", ""]).encode()}
        return Evidence({"method": "drat", "inputs": inputs}, files)

"""The part of a circuit that some roots depend on, renumbered: what gets compiled, and the cache's key."""

from collections.abc import Sequence
from typing import NamedTuple

from nesyformal.circuit import TRUE, Circuit


class Cone(NamedTuple):
    """Node 0 is false, node v + 1 is variable v, and AND gates follow. Literal 2n + 1 negates 2n, node n."""

    variables: int
    gates: list[tuple[int, ...]]
    roots: list[int]

    @staticmethod
    def of(circuit: Circuit, roots: Sequence[int], inputs: Sequence[int]) -> "Cone":
        if len(set(inputs)) < len(inputs) or not all(node in circuit.input_names for node in inputs):
            raise ValueError("the variables must be distinct inputs of the circuit")
        renamed = {TRUE: 1, **{node: 2 * number for number, node in enumerate(inputs, 1)}}
        renamed.update([(-node, literal ^ 1) for node, literal in renamed.items()])
        gates: list[tuple[int, ...]] = []
        for node in circuit.cone(roots, known=frozenset(inputs)):
            if not circuit.operands[node]:
                raise ValueError(f"the input {circuit.input_names[node]!r} is not among the variables")
            gates.append(tuple([renamed[operand] for operand in circuit.operands[node]]))
            renamed[node] = 2 * (len(inputs) + len(gates))
            renamed[-node] = renamed[node] + 1
        return Cone(len(inputs), gates, [renamed[root] for root in roots])

    def children(self, node: int) -> tuple[int, ...]:
        return self.gates[node - self.variables - 1] if node > self.variables else ()

    def clauses(self) -> list[tuple[int, ...]]:
        """A CNF for the first root. A gate that it mentions is defined both ways, so the count is kept."""
        root = self.roots[0]
        asserted = self.children(root >> 1) if root >> 1 > self.variables and not root & 1 else (root,)
        clauses = [
            tuple(child ^ 1 for child in self.children(literal >> 1))
            if literal & 1 and literal >> 1 > self.variables
            else (literal,)
            for literal in asserted
        ]
        mentioned = {literal >> 1 for clause in clauses for literal in clause}
        for node in range(self.variables + len(self.gates), self.variables, -1):
            if node in mentioned:
                children = self.children(node)
                mentioned.update(child >> 1 for child in children)
                clauses += [(2 * node + 1, child) for child in children]
                clauses.append((2 * node, *(child ^ 1 for child in children)))
        return clauses

    def flattened(self) -> "Cone":
        """With each AND that only feeds another AND merged into it, so that all conjuncts can be ordered."""
        uses = [0] * (self.variables + 1 + len(self.gates))
        for literals in (*self.gates, self.roots):
            for literal in literals:
                uses[literal >> 1] += 1 + (literal & 1 or literals is self.roots)
        renamed = list(range(len(uses)))
        gates: list[tuple[int, ...]] = []
        for node in range(self.variables + 1, len(uses)):
            if uses[node] == 1:
                continue
            conjuncts, pending = [], list(self.children(node))
            while pending:
                child = pending.pop()
                if child >> 1 > self.variables and uses[child >> 1] == 1:
                    pending += self.children(child >> 1)
                else:
                    conjuncts.append(2 * renamed[child >> 1] | child & 1)
            gates.append(tuple(sorted(set(conjuncts))))
            renamed[node] = self.variables + len(gates)
        return Cone(self.variables, gates, [2 * renamed[root >> 1] | root & 1 for root in self.roots])

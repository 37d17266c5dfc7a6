"""Hash-consed circuits of AND gates over signed literals, as in DIMACS.

Equal structure gives the same literal, so most comparisons of a network with its logic end without a
solver. A gate's number exceeds those of its operands. No construction depends on the numbers themselves:
a certificate must give the same gates whatever else was built before them.
"""

from collections.abc import Iterable, Mapping, Sequence
from operator import neg

TRUE = 1
FALSE = -1

Term = tuple[int, int]  # a weight and a literal
Sum = tuple[list[Term], int]  # true when the positive weights of the true literals reach the bound


class Circuit:
    def __init__(self) -> None:
        self.operands: list[tuple[int, ...]] = [(), ()]  # by node; empty for inputs and TRUE
        self.input_names: dict[int, str] = {}
        self.sums: dict[int, Sum] = {}  # what some gates are known to compute
        self._inputs: dict[str, int] = {}
        self._gates: dict[tuple[int, ...], int] = {}

    def input(self, name: str) -> int:
        """The input of this name, made on first use. Certificates refer to inputs by name."""
        node = self._inputs.get(name)
        if node is None:
            node = self._inputs[name] = len(self.operands)
            self.operands.append(())
            self.input_names[node] = name
        return node

    def all_of(self, literals: Iterable[int]) -> int:
        distinct = set(literals)
        distinct.discard(TRUE)
        if len(distinct) < 2:
            return distinct.pop() if distinct else TRUE
        key = tuple(sorted(distinct))
        node = self._gates.get(key)
        if node is None:
            if FALSE in distinct or not distinct.isdisjoint(map(neg, key)):
                return FALSE
            node = self._gates[key] = len(self.operands)
            self.operands.append(key)
        return node

    def any_of(self, literals: Iterable[int]) -> int:
        return -self.all_of(map(neg, literals))

    def differ(self, left: int, right: int) -> int:
        if abs(left) == abs(right):
            return FALSE if left == right else TRUE
        sign = 1 if (left > 0) == (right > 0) else -1
        left, right = abs(left), abs(right)
        return sign * self.all_of((-self.all_of((left, right)), -self.all_of((-left, -right))))

    def equal(self, lefts: Iterable[int], rights: Iterable[int]) -> int:
        pairs = zip(lefts, rights, strict=True)
        return self.all_of([-self.differ(left, right) for left, right in pairs if left != right])

    def choose(self, condition: int, then: int, otherwise: int) -> int:
        if then == otherwise:
            return then
        return self.any_of((self.all_of((condition, then)), self.all_of((-condition, otherwise))))

    def note_sum(self, literal: int, terms: list[Term], bound: int) -> None:
        """Remember that `literal` is this sum. A note changes no gate, only how fast tables read it."""
        bound -= sum(weight for weight, term in terms if term == TRUE)
        terms = [(weight, term) for weight, term in terms if abs(term) != TRUE]
        node, total = abs(literal), sum(weight for weight, _ in terms)
        if self.operands[node] and 0 < bound <= total and all(abs(term) < node for _, term in terms):
            if literal < 0:
                terms, bound = [(weight, -term) for weight, term in terms], total - bound + 1
            self.sums.setdefault(node, (terms, bound))

    def cone(self, roots: Iterable[int], known: Iterable[int] = ()) -> list[int]:
        """The gates and inputs that `roots` depend on, operands first, stopping at the nodes in `known`."""
        seen: set[int] = set()
        frontier = set(map(abs, roots))
        while frontier := frontier.difference(known) - seen:
            seen |= frontier
            frontier = {abs(operand) for node in frontier for operand in self.operands[node]}
        seen.discard(TRUE)
        return sorted(seen)

    def rewrite(self, root: int, image: dict[int, int], keep_sums: bool = False) -> int:
        """`root` with literals replaced as in `image`, which holds both signs and gains each node visited.

        An input that `image` lacks stays itself. `keep_sums` needs an image that replaces only inputs, and
        never changes its mind about one.
        """
        pending = [root]
        while pending:
            literal = pending.pop()
            if literal in image:
                continue
            node = abs(literal)
            operands = self.operands[node]
            if missing := [operand for operand in operands if operand not in image]:
                pending.append(node)
                pending += missing
                continue
            replacement = self.all_of([image[operand] for operand in operands]) if operands else node
            image[node] = replacement
            image[-node] = -replacement
            if keep_sums and node in self.sums:
                terms, bound = self.sums[node]
                if all(term in image for _, term in terms):
                    self.note_sum(replacement, [(weight, image[term]) for weight, term in terms], bound)
        return image[root]

    def evaluate(
        self,
        roots: Sequence[int],
        inputs: Mapping[int, int],
        mask: int = 1,
        cone: Iterable[int] | None = None,
    ) -> list[int]:
        """The values of `roots`, in one lane for each bit of `mask`. An input left out is false."""
        values = {TRUE: mask}
        for node in self.cone(roots) if cone is None else cone:
            operands = self.operands[node]
            lanes = mask if operands else inputs.get(node, 0)
            for operand in operands:
                lanes &= values[operand] if operand > 0 else values[-operand] ^ mask
            values[node] = lanes
        return [values[root] if root > 0 else values[-root] ^ mask for root in roots]


def substitution(originals: Iterable[int], replacements: Iterable[int]) -> dict[int, int]:
    """An image for `Circuit.rewrite`."""
    image = dict(zip(originals, replacements, strict=True))
    image.update([(-original, -replacement) for original, replacement in image.items()])
    return image

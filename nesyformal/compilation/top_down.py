"""Compilation by search: decide a variable, propagate, and compile each connected remainder once.

Bottom-up compilation has to build every prefix of a conjunction, which can be vast when the whole has few
models. This is its opposite, and runs in the same race. Sets of variables and of clauses are bit masks.
"""

from collections.abc import Generator, Iterator
from functools import cached_property

from nesyformal.compilation.cone import Cone
from nesyformal.compilation.flat import FALSE, TRUE, FlatBuilder, FlatCircuit

# Unassigned variables and the unsatisfied clauses among them, which together fix what is left of the formula.
Component = tuple[int, int]
Search = Generator[Component, int, int]

_WORK_PER_COMPONENT = 12  # it takes about as long as making this many SDD nodes


class TopDown:
    """Gates are variables too. The inputs determine them, so leaving their literals out changes no count."""

    def __init__(self, cone: Cone):
        self._cone = cone
        self._builder = FlatBuilder(cone.variables)
        self._known: dict[Component, int] = {}
        self._stack: list[tuple[Component | None, Search]] = [(None, self._start())]
        self._answer: int | None = None
        self.work = 0

    @cached_property
    def circuit(self) -> FlatCircuit:
        assert self._answer is not None
        return self._builder.finish([self._answer])

    def advance(self, work: int) -> bool:
        """Returns whether the search has finished."""
        until = self.work + work
        while self._stack and self.work < until:
            component, search = self._stack[-1]
            try:
                wanted = search.send(self._answer)  # type: ignore[arg-type]
            except StopIteration as finished:
                self._answer = finished.value
                self._stack.pop()
                if component:
                    self._known[component] = finished.value
                continue
            self._answer = self._known.get(wanted)
            if self._answer is None:
                self._stack.append((wanted, self._decide(*wanted)))
                self.work += _WORK_PER_COMPONENT + wanted[0].bit_count() // 2
        return not self._stack

    def _start(self) -> Search:
        clauses = self._cone.clauses()
        nodes = self._cone.variables + len(self._cone.gates) + 1
        self._holding = [0] * (2 * nodes)  # by literal, the clauses that hold it
        self._scopes, self._negated = [], []  # by clause, its variables and those that it negates
        for index, clause in enumerate(clauses):
            for literal in clause:
                self._holding[literal] |= 1 << index
            self._scopes.append(sum({1 << (literal >> 1) for literal in clause}))
            self._negated.append(sum(1 << (literal >> 1) for literal in clause if literal & 1))
        self._touching = [true | false for true, false in zip(self._holding[::2], self._holding[1::2])]
        units = {clause[0] for clause in clauses if len(clause) == 1}
        if any(unit ^ 1 in units for unit in units):
            return FALSE
        live = (1 << len(clauses)) - 1
        for true, false in zip(self._holding[::2], self._holding[1::2]):
            live &= ~(true & false)
        return self._builder.gate([(yield from self._branch((1 << nodes) - 1, live, sorted(units)))])

    def _decide(self, free: int, live: int) -> Search:
        holding = self._holding

        def score(variable: int) -> int:
            true, false = (
                (holding[2 * variable] & live).bit_count(),
                (holding[2 * variable + 1] & live).bit_count(),
            )
            return true * false + true + false

        variable = max(_bits(free), key=score)
        true = yield from self._branch(free, live, [2 * variable])
        false = yield from self._branch(free, live, [2 * variable + 1])
        return self._builder.gate([true, false])

    def _branch(
        self, free: int, live: int, literals: list[int]
    ) -> Generator[Component, int, tuple[int, int]]:
        """The product that is left when `literals` are true."""
        holding, scopes = self._holding, self._scopes
        for literal in literals:
            free ^= 1 << (literal >> 1)
            live &= ~holding[literal]
        for literal in literals:  # which grows
            for clause in _bits(live & holding[literal ^ 1]):
                rest = scopes[clause] & free
                if not rest & (rest - 1) and live >> clause & 1:
                    if not rest:
                        return FALSE, FALSE
                    literals.append(2 * rest.bit_length() - (1 if rest & self._negated[clause] else 2))
                    free ^= rest
                    live &= ~holding[literals[-1]]
        factors = []
        for component in self._components(free, live):
            factors.append((yield component))
            if factors[-1] == FALSE:
                return FALSE, FALSE
        factors += sorted(
            (literal for literal in literals if literal >> 1 <= self._cone.variables), reverse=True
        )
        product = TRUE
        for factor in factors[:-1]:
            product = self._builder.gate([(product, factor)])
        return product, factors[-1] if factors else TRUE

    def _components(self, free: int, live: int) -> Iterator[Component]:
        scopes, touching = self._scopes, self._touching
        while live:
            variables = frontier = scopes[live.bit_length() - 1] & free
            clauses = 0
            while frontier:
                reached = 0
                for variable in _bits(frontier):
                    reached |= touching[variable]
                reached &= live
                live ^= reached
                clauses |= reached
                frontier = 0
                for clause in _bits(reached):
                    frontier |= scopes[clause]
                frontier &= free & ~variables
                variables |= frontier
            yield variables, clauses


def _bits(mask: int) -> Iterator[int]:
    while mask:
        position = mask.bit_length() - 1
        mask ^= 1 << position
        yield position

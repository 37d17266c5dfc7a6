"""I_DAT (Definition 3.4): address neurons spell the arguments of atoms, and other neurons give their truth."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle, product
from math import prod
from typing import Any, NamedTuple

from nesyformal.circuit import FALSE, TRUE, Circuit
from nesyformal.encodings.addressed import Fault, Pattern, PatternReading
from nesyformal.encodings.base import BaseEncoding, Reading, StateBits
from nesyformal.encodings.real_points import RealReading
from nesyformal.errors import InputError, suggest
from nesyformal.exact import spelled
from nesyformal.logic.first_order import FirstOrder
from nesyformal.logic.first_order_gates import MAX_INSTANCES
from nesyformal.logic.first_order_reals import RealFirstOrder
from nesyformal.logic.first_order_structure import NUMERAL, Element, element, elements
from nesyformal.logic.first_order_syntax import parse_first_order
from nesyformal.logic.first_order_tree import Apply, Atom, applied, free_variables
from nesyformal.logic.knowledge import Knowledge
from nesyformal.networks.base import BaseNetwork, Value

SCHEMES = ("binary", "one-hot", "value")

Codes = str | Mapping[Any, Sequence[Any]]


class Address(NamedTuple):
    """Neurons that spell one element. `over` is a sort or a list of elements; by default the whole domain."""

    neurons: Sequence[str]
    codes: Codes | None = None
    over: Any = None


@dataclass(frozen=True)
class DistributedEncoding(BaseEncoding):
    """`atoms` gives each remaining visible neuron an atom whose arguments are addresses, such as `R(u, v)`.

    `codes` is a table from elements to the values of the neurons, or one of `SCHEMES`.
    """

    addresses: Mapping[str, Address | Sequence[str]] = field(default_factory=dict)
    atoms: Mapping[str, str | Sequence[str]] = field(default_factory=dict)
    codes: Codes = "binary"

    def bind(self, network: BaseNetwork, knowledge: Knowledge | None) -> Reading:
        if isinstance(knowledge, RealFirstOrder):
            return RealReading(self, network, knowledge)
        return DistributedReading(self, network, knowledge)

    def to_table(self) -> dict[str, Any]:
        addresses = {}
        for name, (neurons, codes, over) in self.address_table().items():
            entries = {
                "neurons": list(neurons),
                "codes": codes and _written(codes),
                "over": over if over is None or isinstance(over, str | int) else list(elements(over)),
            }
            addresses[name] = {key: entry for key, entry in entries.items() if entry is not None}
        return {
            "type": "distributed",
            "aggregation": self.aggregation,
            "codes": _written(self.codes),
            "addresses": addresses,
            "atoms": {
                name: text if isinstance(text, str) else list(text) for name, text in self.atoms.items()
            },
        }

    def address_table(self) -> dict[str, Address]:
        return {
            name: given if isinstance(given, Address) else Address(given)
            for name, given in self.addresses.items()
        }

    def templates(self, visible: Sequence[str]) -> list[tuple[str, Atom]]:
        """Each neuron with the atoms that it carries, once the neurons have been checked to be visible."""
        spelling = dict.fromkeys(neuron for each in self.address_table().values() for neuron in each.neurons)
        known = set(visible)
        for neuron in (*spelling, *self.atoms):
            if neuron not in known:
                raise InputError(
                    f"the encoding reads {neuron!r}, which is not a visible neuron", suggest(neuron, visible)
                )
            if neuron in spelling and neuron in self.atoms:
                raise InputError(
                    f"{neuron!r} is in an address, and also gives a truth value", "use two neurons"
                )
        found = []
        for neuron, given in self.atoms.items():
            for text in [given] if isinstance(given, str) else given:
                atom = parse_first_order(text, self.addresses)
                if not isinstance(atom, Atom) or any(
                    isinstance(t, Apply) and t.arguments for t in atom.arguments
                ):
                    remedy = "write, say, R(u, v); give a term such as f(u) an address of its own"
                    raise InputError(f"{text!r} is not a predicate on addresses and elements", remedy)
                found.append((neuron, atom))
        return found

    def idle_neuron(self, visible: Sequence[str]) -> Fault | None:
        """Condition 1."""
        used = {neuron for each in self.address_table().values() for neuron in each.neurons}
        for neuron in visible:
            if neuron not in used and not self.atoms.get(neuron):
                cause = f"the visible neuron {neuron!r} is in no address and carries no atom"
                return Fault(cause, "add it to `addresses` or `atoms`, or hide it")
        return None


def _written(codes: Codes) -> Any:
    return codes if isinstance(codes, str) else {str(each): list(map(spelled, codes[each])) for each in codes}


class _Carrier(NamedTuple):
    neuron: str
    addresses: tuple[str, ...]
    atoms: dict[tuple[Element, ...], str]  # by the elements at those addresses


class DistributedReading(PatternReading):
    """A pattern that is no element's code speaks of no atom."""

    definition = "Definition 3.4"

    def __init__(self, encoding: DistributedEncoding, network: BaseNetwork, knowledge: Knowledge | None):
        super().__init__(network, knowledge)
        templates = encoding.templates(network.visible)
        self.addresses = encoding.address_table()
        self.codes = {name: self._codes(name, each, encoding.codes) for name, each in self.addresses.items()}
        self._spelled = {
            name: {tuple(pattern.values()): each for each, pattern in codes.items()}
            for name, codes in self.codes.items()
        }
        self.carriers = [self._carrier(neuron, atom) for neuron, atom in templates]
        represented = [atom for carrier in self.carriers for atom in carrier.atoms.values()]
        self.never_empty = len(set(represented)) == len(represented)
        self._complete(represented)
        self.conditions = {
            "every truth neuron carries an atom": encoding.idle_neuron(network.visible),
            "an address and a neuron name one atom": self._shared_code() or self._shared_neuron(),
        }

    def _codes(self, name: str, address: Address, default: Codes) -> dict[Element, Pattern]:
        neurons, codes = address.neurons, default if address.codes is None else address.codes
        if not neurons or len(set(neurons)) < len(neurons):
            raise InputError(f"the address {name} has no neurons, or one twice", "list distinct neurons")
        structure = self.knowledge.structure if isinstance(self.knowledge, FirstOrder) else None
        if structure and (address.over is None or isinstance(address.over, str)):
            named = structure.range_of(address.over)
        else:
            named = () if address.over is None else elements(address.over)
        if isinstance(codes, str):
            rows = self._by_scheme(name, codes, neurons, named)
        else:
            rows = {element(each): code for each, code in codes.items()}
            if address.over is not None:
                rows = {each: rows.get(each, ()) for each in named}
        if not rows:
            raise InputError(f"the address {name} has no codes", "give each element a code")
        patterns: dict[Element, Pattern] = {}
        for each, code in rows.items():
            if isinstance(code, str) or not hasattr(code, "__len__") or len(code) != len(neurons):
                cause = f"the code of {each} does not fit the address {name}"
                raise InputError(cause, f"list a value for each of {', '.join(neurons)}")
            patterns[structure.member(each) if structure else each] = {
                neuron: self.value_of(neuron, value) for neuron, value in zip(neurons, code)
            }
        return patterns

    def _by_scheme(
        self, name: str, scheme: str, neurons: Sequence[str], named: Sequence[Element]
    ) -> dict[Element, Sequence[Any]]:
        if scheme not in SCHEMES:
            raise InputError(f"unknown codes {scheme!r}", suggest(scheme, SCHEMES))
        if not named:
            raise InputError(
                f"the address {name} has no elements", "list them in `over`, or give a table of codes"
            )
        if scheme == "value":
            return {each: [each] for each in named}
        values = [self.values[neuron] for neuron in neurons]
        room = prod(map(len, values)) if scheme == "binary" else len(neurons)
        if room < len(named):
            cause = f"the address {name} has {room:,} {scheme} codes for {len(named):,} elements"
            raise InputError(cause, "add neurons, or narrow it with `over`")
        if scheme == "binary":
            return dict(zip(named, product(*values)))
        return {each: [own[-(k == hot)] for k, own in enumerate(values)] for hot, each in enumerate(named)}

    def _carrier(self, neuron: str, atom: Atom) -> _Carrier:
        if len(self.values[neuron]) != 2:
            raise InputError(f"{neuron!r} gives a truth value, but has no two values", "use a step unit")
        constants = [term.symbol for term in atom.arguments if isinstance(term, Apply)]
        if isinstance(self.knowledge, FirstOrder):
            structure, arity = self.knowledge.structure, self.knowledge.arities.get(atom.predicate)
            if arity not in (None, len(atom.arguments)) or atom.predicate in structure.relations:
                cause = f"{atom} does not fit the knowledge base, where {atom.predicate} is pinned or has another arity"
                raise InputError(cause, "write the atom as the sentences do")
            for symbol in constants:
                if element(symbol) not in structure.position:
                    known = [*self.addresses, *map(str, structure.universe)]
                    raise InputError(
                        f"{symbol} in {atom} is neither an address nor an element", suggest(symbol, known)
                    )
        names = free_variables(atom)
        if prod(len(self.codes[name]) for name in names) > MAX_INSTANCES:
            raise InputError(f"{atom} has over {MAX_INSTANCES:,} instances", "use smaller sorts")
        places = [
            (int(term.symbol) if NUMERAL.fullmatch(term.symbol) else term.symbol)
            if isinstance(term, Apply)
            else f"{{{names.index(term.name)}}}"
            for term in atom.arguments
        ]
        spell = applied(atom.predicate, places).format
        return _Carrier(neuron, names, {row: spell(*row) for row in product(*[self.codes[n] for n in names])})

    def _pattern(self, carrier: _Carrier, row: Sequence[Element]) -> Pattern | None:
        """None if addresses that share a neuron disagree about it."""
        pattern: dict[str, Value] = {}
        for name, each in zip(carrier.addresses, row):
            for neuron, value in self.codes[name][each].items():
                if pattern.setdefault(neuron, value) != value:
                    return None
        return pattern

    def _shared_code(self) -> Fault | None:
        for name in dict.fromkeys(name for carrier in self.carriers for name in carrier.addresses):
            for each, pattern in self.codes[name].items():
                if (other := self._spelled[name][tuple(pattern.values())]) != each:
                    cause = f"{each} and {other} have the same code at the address {name}"
                    return Fault(cause, "give each element a code of its own", [pattern])
        return None

    def _shared_neuron(self) -> Fault | None:
        """Condition 2 compares the values at the addresses, whichever neurons those are."""
        neurons = [carrier.neuron for carrier in self.carriers]
        named: dict[tuple[str, tuple[Value, ...]], str] = {}
        for carrier in self.carriers if len(set(neurons)) < len(neurons) else ():
            for row, atom in carrier.atoms.items():
                if (pattern := self._pattern(carrier, row)) is not None:
                    values = tuple(pattern[neuron] for neuron in self.values if neuron in pattern)
                    if (other := named.setdefault((carrier.neuron, values), atom)) != atom:
                        cause = f"{other} and {atom} have the same address and the same neuron, {carrier.neuron!r}"
                        return Fault(cause, "give each predicate a neuron of its own", [pattern])
        return None

    def fixed(self, state: Mapping[str, Value]) -> list[tuple[str, bool]]:
        self.check_two_valued()
        at = {
            name: self._spelled[name].get(tuple(state[neuron] for neuron in address.neurons))
            for name, address in self.addresses.items()
        }
        truths = []
        for neuron, addresses, atoms in self.carriers:
            row: tuple[Any, ...] = tuple(at[name] for name in addresses)
            if row in atoms:
                truths.append((atoms[row], state[neuron] == self.values[neuron][1]))
        return truths + self._false

    def _selectors(self, circuit: Circuit, state: StateBits) -> dict[str, list[int]]:
        """For each address, the literal "it spells this element" for each element."""
        self.check_two_valued()
        return {
            name: [self.matches(circuit, state, pattern) for pattern in codes.values()]
            for name, codes in self.codes.items()
        }

    def fixes_more(self, circuit: Circuit, state: StateBits, fixed: Mapping[str, bool]) -> int:
        """A lookup, address by address, of the atom's known value: a gate for each element, not for each atom."""
        spells = self._selectors(circuit, state)
        cases = [TRUE for atom, value in self._false if fixed.get(atom) != value]
        for neuron, addresses, atoms in self.carriers:
            (bit,) = state[neuron]
            news = {True: -bit, False: bit, None: TRUE}
            cells = [news[fixed.get(atom)] for atom in atoms.values()]
            for selectors in map(spells.__getitem__, reversed(addresses)):
                terms = [circuit.all_of(pair) for pair in zip(cycle(selectors), cells)]
                cells = [
                    circuit.any_of(terms[at : at + len(selectors)])
                    for at in range(0, len(terms), len(selectors))
                ]
            cases += cells
        return circuit.any_of(cases)

    def fixing(self, circuit: Circuit, state: StateBits) -> dict[str, tuple[int, int]]:
        spells = self._selectors(circuit, state)
        fixing = {atom: (FALSE, TRUE) for atom, _ in self._false}
        for neuron, addresses, atoms in self.carriers:
            (bit,) = state[neuron]
            for atom, selectors in zip(atoms.values(), product(*[spells[name] for name in addresses])):
                true, false = circuit.all_of((*selectors, bit)), circuit.all_of((*selectors, -bit))
                if atom in fixing:
                    true, false = (
                        circuit.any_of((fixing[atom][0], true)),
                        circuit.any_of((fixing[atom][1], false)),
                    )
                fixing[atom] = true, false
        return fixing

    def spelling(self, atoms: Mapping[str, int]) -> dict[str, list[int]]:
        return {neuron: [atoms[named[()]]] for neuron, addresses, named in self.carriers if not addresses}

    def cues(self) -> Iterator[Pattern]:
        for carrier in {carrier.addresses: carrier for carrier in self.carriers}.values():
            yield from filter(None, (self._pattern(carrier, row) for row in carrier.atoms))

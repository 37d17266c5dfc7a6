"""I_DAT over a real box: an address is a point's own coordinates, in an acyclic piecewise-linear network."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NoReturn

from nesyformal.circuit import Circuit
from nesyformal.encodings.addressed import ConditionalReading, Fault
from nesyformal.encodings.base import StateBits
from nesyformal.errors import InputError
from nesyformal.graphs import acyclic_order
from nesyformal.logic.first_order_reals import Point, RealFirstOrder
from nesyformal.logic.first_order_tree import Variable
from nesyformal.networks.base import BaseNetwork, Value
from nesyformal.networks.smooth import SQUASHING, SmoothNetwork

if TYPE_CHECKING:
    from nesyformal.encodings.distributed import DistributedEncoding

GroundAtom = tuple[str, tuple[Point, ...]]


class RealReading(ConditionalReading):
    """Each choice of the held inputs has one limit state. An address outside the box speaks of no atom."""

    definition = "Definition 3.4"
    vocabulary = ()
    knowledge: RealFirstOrder

    def __init__(self, encoding: "DistributedEncoding", network: BaseNetwork, knowledge: RealFirstOrder):
        if (
            not isinstance(network, SmoothNetwork)
            or network.band
            or SQUASHING.keys() & set(network.activations)
        ):
            cause = "a real box needs a network of linear, relu and step units, without a band"
            raise InputError(cause, 'set type = "smooth", and give the held inputs `ranges`')
        self.network, self.knowledge = network, knowledge
        self.order = acyclic_order([unit.sources if unit else () for unit in network.units])
        if len(self.order) < len(network.names):
            raise InputError(
                "a real box needs a network without cycles", "hold the inputs, and remove feedback"
            )
        self.inputs = [network.index[name] for name in network.held]
        self.templates = list(dict.fromkeys(encoding.templates(network.visible)))
        self.addresses = encoding.address_table()
        for name, (neurons, codes, over) in self.addresses.items():
            if len(neurons) != len(knowledge.box) or codes or over or not isinstance(encoding.codes, str):
                cause = f"the address {name} does not spell a point of the box"
                raise InputError(cause, f"give it {len(knowledge.box)} neurons, and no `codes` or `over`")
        shared = None
        for number, (neuron, atom) in enumerate(self.templates):
            if network.activations[network.index[neuron]] != "step":
                raise InputError(f"{neuron!r} gives a truth value, but has no two values", "use a step unit")
            fits = knowledge.arities.get(atom.predicate, len(atom.arguments)) == len(atom.arguments)
            if not fits or not all(isinstance(term, Variable) for term in atom.arguments):
                raise InputError(
                    f"{atom} does not fit the knowledge base", "give it an address for each argument"
                )
            for other in (each for own, each in self.templates[:number] if own == neuron):
                shared = Fault(
                    f"{other} and {atom} have the same neuron, {neuron!r}", "give each a neuron of its own"
                )
        self.conditions = {
            "every truth neuron carries an atom": encoding.idle_neuron(network.visible),
            "an address and a neuron name one atom": shared,
        }

    def limit_state(
        self, inputs: Sequence[Any], choose: Any = None, zero: Any = Fraction(0)
    ) -> dict[str, Any]:
        """On fractions by plain evaluation, or on a solver's terms with its `choose` and `zero`."""
        network, values = self.network, dict(zip(self.inputs, inputs, strict=True))
        choose = choose or (lambda condition, then, otherwise: then if condition else otherwise)
        for position in self.order:
            if (unit := network.units[position]) is None:
                continue
            terms = (values[source] * weight for source, weight in zip(unit.sources, unit.weights))
            total = sum(terms, zero + unit.bias) * Fraction(1, unit.scale)
            if network.activations[position] == "step":
                total = choose(total >= 0, *reversed(network.ranges[position]))
            elif network.activations[position] == "relu":
                total = choose(total >= 0, total, 0)
            values[position] = total
        return {name: values[position] for position, name in enumerate(network.names)}

    def spoken(self, state: Mapping[str, Any]) -> list[tuple[GroundAtom, Any]]:
        """Each atom that the state addresses, inside the box or not, with the condition that it is true."""
        found = []
        for neuron, atom in self.templates:
            points = tuple(
                tuple(state[n] for n in self.addresses[str(term)].neurons) for term in atom.arguments
            )
            top = self.network.ranges[self.network.index[neuron]][1]
            found.append(((atom.predicate, points), state[neuron] >= top))
        return found

    def fixed(self, state: Mapping[str, Value]) -> NoReturn:
        raise InputError("the atoms of a real box cannot be listed", "claim neural-model or entails")

    def fixing(self, circuit: Circuit, state: StateBits) -> NoReturn:
        self.fixed({})

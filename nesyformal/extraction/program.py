"""The program that a network computes, over its visible neurons wherever that is possible.

Three readings are tried in turn, and the first that the checker proves is given:

1. N(x) on the visible neurons, if the hidden ones never affect it; proved as `one-step`.
2. One update, with each hidden neuron replaced by its definition; proved as `semantic-encoding`.
3. N(x) with an atom for every neuron; proved as `one-step`, and always true.
"""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from nesyformal.circuit import FALSE, Circuit
from nesyformal.circuit.gates import substitution
from nesyformal.claims.finite.system import System
from nesyformal.clock import allow, seconds_left
from nesyformal.encodings.neurons import Encoding
from nesyformal.engines.boolean import solver_for
from nesyformal.engines.shapes import propose_shapes
from nesyformal.errors import InputError, Undecided, confirm, located
from nesyformal.extraction.penalty import extracted_penalty
from nesyformal.extraction.rules import atom_names, fresh, rules_for
from nesyformal.formats.files import FilePath
from nesyformal.formats.network_file import load_network
from nesyformal.graphs import acyclic_order
from nesyformal.logic.formula import Formula
from nesyformal.logic.knowledge import Knowledge
from nesyformal.logic.program import Program
from nesyformal.networks.base import BaseNetwork
from nesyformal.networks.network import Network
from nesyformal.networks.neuron import Neuron
from nesyformal.networks.smooth import SmoothNetwork
from nesyformal.networks.smooth_signs import sign_network, windows
from nesyformal.networks.stochastic import StochasticNetwork
from nesyformal.runner.decide import DEFAULT_TIMEOUT, decide
from nesyformal.search.finite.hunt import bits_read
from nesyformal.theory import Claim, Theory

_PROVED = {
    "energy": "the penalty is the network's least energy over its hidden neurons, up to a constant",
    "one-step": "the network computes T_P of this program, so its fixed points are the models",
    "semantic-encoding": "the network's limit states stand for exactly the models of this knowledge base",
}


@dataclass
class Extraction:
    """`str()` gives a knowledge file, whose comments say what was proved."""

    knowledge: Knowledge
    claim: str  # the kind that was proved
    atoms: Mapping[str, str]  # for neurons whose own name is not their atom
    notes: Sequence[str] = ()  # how the atoms relate to the neurons, if not one for each visible one

    def __str__(self) -> str:
        lines = [f"Proved ({self.claim}): {_PROVED[self.claim]}.", *self.notes]
        if inputs := getattr(self.knowledge, "inputs", ()):
            lines.append(f"Held inputs: {', '.join(inputs)}")
        if self.atoms:
            pairs = ", ".join(
                f'{json.dumps(name, ensure_ascii=False)} = "{atom}"' for name, atom in self.atoms.items()
            )
            lines.append(f"Under [encoding]: atoms = {{ {pairs} }}")
        comments = [f"% {part}\n" for line in lines for part in line.splitlines()]
        return "".join(comments) + str(self.knowledge)


def extract(
    network: BaseNetwork | FilePath, *, penalty: bool = False, timeout: float = DEFAULT_TIMEOUT
) -> Extraction:
    """A compact program for a finite, banded or small trained network: Horn clauses, if no weight is negative.

    A Hopfield network gives penalty logic instead, as does any symmetric one with `penalty`.
    Raises `Undecided` if the proof does not finish in `timeout` seconds.
    """
    if not isinstance(network, BaseNetwork):
        with located(os.fspath(network)):
            return extract(load_network(network), penalty=penalty, timeout=timeout)
    with allow(timeout):
        if penalty or isinstance(network, StochasticNetwork):
            knowledge, claim, notes = extracted_penalty(network)
            return Extraction(knowledge, claim, {}, notes)
        if getattr(network, "is_feedforward", False):
            return _of_trained(network)
        binary, notes = _binary(network)
        system = System(Circuit(), binary, propose_shapes(binary))
        for claim, subject, heads in _readings(binary, system):
            if found := _proved(claim, subject, system, heads):
                shown = ["Hidden neurons affect what follows, so they are atoms too."] * (
                    subject is not binary
                )
                return replace(found, notes=[*notes, *shown, *found.notes])
    raise AssertionError("the last reading is proved or raises")


def _of_trained(network: BaseNetwork) -> Extraction:
    from nesyformal.extraction.trained import proposed_rules
    from nesyformal.networks.feedforward import FeedForward

    assert isinstance(network, FeedForward)
    names = atom_names(network.visible)
    text = "".join(f"{rule}\n" for rule in proposed_rules(network, names))
    program = Program(text, inputs=[names[name] for name in network.held], atoms=names.values())
    renamed = {name: atom for name, atom in names.items() if name != atom}
    claim = Claim("semantic-encoding")
    result = decide(Theory(network, program, encoding=Encoding(renamed)), claim, seconds_left())
    if not result:
        raise Undecided(f"the extracted rules were not proved: {result.reason}")
    return Extraction(program, claim.kind, renamed, [f"Assuming {each}." for each in result.assumptions])


def _binary(network: BaseNetwork) -> tuple[Network, list[str]]:
    if isinstance(network, SmoothNetwork) and network.band is not None:
        band = decide(Theory(network), Claim("band-invariant"), seconds_left())
        if not band:
            raise Undecided(f"the signs of this network follow no program: {band.reason}")
        return sign_network(network, windows(network)), [f"Assuming {each}." for each in band.assumptions]
    if not isinstance(network, Network):
        remedy = "give a finite network, a tanh or sigmoid one with a `band`, or a theory with an ONNX model"
        raise InputError(f"no program can be extracted from this {type(network).__name__}", remedy)
    if all(len(values) == 2 for values in network.values):
        return network, []
    taken = set(network.names)
    bits = [
        (name if len(values) == 2 else fresh(f"{name}_level{level}", taken), network.neurons[name].hidden)
        for name, values in zip(network.names, network.values)
        for level in range(1, len(values))
    ]
    neurons = {}
    for (name, hidden), unit in zip(bits, network.bit_definitions):
        if unit is None or isinstance(unit, Formula):
            neurons[name] = Neuron(hidden=hidden, held=unit is None, formula=unit)
        else:
            neurons[name] = Neuron(unit[2], {bits[p][0]: w for p, w in zip(*unit[:2])}, hidden=hidden)
    note = "x_levelK says that the neuron x is at least K values above its lowest."
    return Network(neurons, network.steps), [note]


def _readings(network: Network, system: System) -> Iterator[tuple[str, Network, dict[str, int]]]:
    """A claim, the network to make it of, and each head as a function of the visible bits."""
    circuit, bits = system.circuit, dict(zip(network.names, system.bits))
    moving = [name for name in network.visible if name not in network.held]
    hidden = [network.index[name] for name, neuron in network.neurons.items() if neuron.hidden]
    following = system.after([bits[name] for name in moving], network.steps)
    zeroed = substitution([system.bits[position] for position in hidden], [FALSE] * len(hidden))
    regardless = [circuit.rewrite(literal, zeroed) for literal in following]
    if solver_for(circuit).find(-circuit.equal(following, regardless)) is None:
        yield "one-step", network, dict(zip(moving, regardless))

    visible = {network.index[name] for name in network.visible}
    reads = bits_read(system, system.nexts)
    order = [position for position in acyclic_order(reads, visible) if position not in visible]
    if len(order) == len(hidden):
        image: dict[int, int] = {}
        for position in order:
            image |= substitution([system.bits[position]], [circuit.rewrite(system.nexts[position], image)])
        unfolded = {name: circuit.rewrite(system.nexts[network.index[name]], image) for name in moving}
        yield "semantic-encoding", network, unfolded

    exposed = Network(
        {name: replace(each, hidden=False) for name, each in network.neurons.items()}, network.steps
    )
    moving = [name for name in network.names if name not in network.held]
    yield "one-step", exposed, dict(zip(moving, system.after([bits[name] for name in moving], network.steps)))


def _proved(claim: str, network: Network, system: System, heads: Mapping[str, int]) -> Extraction | None:
    """The proof is of the text that is printed, parsed afresh."""
    circuit, names = system.circuit, atom_names(network.visible)
    atoms = {names[name]: system.bits[network.index[name]] for name in network.visible}
    functions = {names[name]: literal for name, literal in heads.items()}
    rules, helpers = rules_for(circuit, functions, {bit: atom for atom, bit in atoms.items()})
    inputs = [names[name] for name in network.visible if name in network.held]
    program = Program("".join(f"{rule}\n" for rule in rules), inputs=inputs, atoms=atoms)
    found = Extraction(program, claim, {name: atom for name, atom in names.items() if name != atom})
    if helpers and claim == "one-step":
        for head in helpers:
            atoms[head] = circuit.any_of(
                [rule.body(circuit, atoms, atoms) for rule in program.definitions[head]]
            )
        derived = program.consequence_literals(circuit, atoms)
        differs = -circuit.equal([derived[atom] for atom in functions], functions.values())
        confirm(solver_for(circuit).find(differs) is None, "the extracted rules are wrong")
        note = f"That is with the {len(helpers):,} helper atoms unfolded: they have no neuron, and keep the rules few."
        return replace(found, notes=[note])
    if helpers:
        return None
    theory = Theory(network, program, encoding=Encoding(found.atoms))
    result = decide(theory, Claim(claim), seconds_left() / (1 if claim == "one-step" else 2))
    if claim == "one-step" and result.verdict == "unknown":
        raise Undecided(f"the extracted rules were not proved: {result.reason}")
    confirm(result or claim != "one-step", "the extracted rules are wrong")
    return found if result else None

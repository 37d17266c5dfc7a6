"""The penalty knowledge base of a symmetric network, and whether the network also encodes it."""

from nesyformal.clock import seconds_left
from nesyformal.errors import confirm
from nesyformal.logic.penalty import Penalty
from nesyformal.logic.polynomial import ONE, combined, expanded, indicators
from nesyformal.networks.base import BaseNetwork
from nesyformal.networks.hopfield import least_energy, penalty_knowledge, with_visible
from nesyformal.runner.decide import decide
from nesyformal.theory import Claim, Theory

_PATIENCE = 30.0  # seconds for the dynamics, which the knowledge base does not depend on


def extracted_penalty(network: BaseNetwork) -> tuple[Penalty, str, list[str]]:
    """With what was proved of it, and notes. The proof is of the text that is printed, parsed afresh."""
    energy, atoms = least_energy(network)
    knowledge = Penalty(str(penalty_knowledge(energy, atoms)), atoms)
    failures = [(each.weight or 0, expanded(indicators(each.formula)[1])) for each in knowledge.sentences]
    confirm(combined([*failures, (-1, energy)]).keys() <= {ONE}, "the extracted sentences are wrong")
    notes = []
    if len(atoms) > len(network.visible):
        notes.append("Hidden neurons that are held, or tied to many others, are atoms too.")
    if network.held:
        notes.append(f"Add `inf:` sentences for the values of the held neurons: {', '.join(network.held)}")
        return knowledge, "energy", notes
    theory = Theory(with_visible(network, atoms), knowledge)
    result = decide(theory, Claim("semantic-encoding"), min(seconds_left(), _PATIENCE))
    if result:
        return knowledge, "semantic-encoding", [*notes, *(f"Assuming {each}." for each in result.assumptions)]
    return knowledge, "energy", [*notes, f"But semantic-encoding is {result.verdict}: {result.reason}."]

"""Boolean circuits, the common language of claims and engines."""

from nesyformal.circuit.gates import FALSE, TRUE, Circuit
from nesyformal.circuit.threshold import at_least

__all__ = ["FALSE", "TRUE", "Circuit", "at_least"]

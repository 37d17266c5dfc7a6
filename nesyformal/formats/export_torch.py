"""A network as a torch module. Torch loads only when one is asked for."""

from typing import TYPE_CHECKING

from nesyformal.networks.base import BaseNetwork

if TYPE_CHECKING:
    from nesyformal.learning.network_module import NetworkModule


def to_torch(network: BaseNetwork, *, feedforward: bool = False, dense: bool = False) -> "NetworkModule":
    """By default it maps a batch of states to their N(x); `inputs` and `outputs` name its columns.

    Training changes the weights that the network has. With `dense` it can also grow new ones.
    """
    from nesyformal.learning.network_module import NetworkModule

    return NetworkModule(network, feedforward, dense)

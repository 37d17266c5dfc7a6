"""The tensor graph: what an ONNX file or a torch module computes on one sample.

Every value is a flat vector, and there are four kinds of node. A node means a function on the real
numbers, and also says how far a float32 run of the original operation may stray from that function.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = Any  # a numpy array or, when large and mostly zero, a scipy CSR array

UNIT = 2.0**-24  # the relative error of one float32 operation
ALLOWANCE = 2.0**-20  # the error allowed to a runtime's sigmoid, tanh, exp, log and softmax
AFFINE = frozenset({"Gemm", "MatMul", "Conv", "ConvTranspose", "BatchNormalization"})  # among `final_ops`


@dataclass(frozen=True, eq=False)
class Input:
    size: int
    sources: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False)
class Linear:
    """bias + Σ matrices[k] @ value of sources[k]."""

    size: int
    sources: tuple[int, ...]
    matrices: tuple[Matrix, ...]
    bias: Array
    roundings: int = 0  # float32 operations on the way to one element; 0 where values are only moved
    divisor: Array | None = None  # if set, each weight of row i stands for exactly 1 / divisor[i]
    approximate: bool = False  # the weights are the float64 values nearest to the true ones


@dataclass(frozen=True, eq=False)
class Unary:
    """`function` of each element: relu (with slope `leak` below 0), step (1 from 0 up), or a smooth one.

    The argument is the first source. Two more, a twin and the gap to its argument, only help the bounds.
    """

    size: int
    sources: tuple[int, ...]
    function: str
    leak: Array | float = 0.0
    relative: float = 0.0  # a float32 run is within relative·|value| + absolute
    absolute: float = 0.0
    softmax: bool = False  # the last step of one softmax; its source is the logits, less a log-sum-exp


@dataclass(frozen=True, eq=False)
class Product:
    """The elementwise product of two sources."""

    size: int
    sources: tuple[int, ...]
    relative: float = 0.0


Node: TypeAlias = Input | Linear | Unary | Product


@dataclass(frozen=True, eq=False)
class Graph:
    """Nodes in order of evaluation; the first is the input.

    Output k is element `outputs[k][1]` of node `outputs[k][0]`. `final_ops[k]` names the operation that
    made it, looking through reshapes. `original` runs the user's own model on (batch, inputs) float32.
    """

    nodes: tuple[Node, ...]
    outputs: tuple[tuple[int, int], ...]
    final_ops: tuple[str, ...] = ()
    original: Callable[[Array], Array] | None = field(default=None, repr=False)

    @property
    def input_size(self) -> int:
        return self.nodes[0].size

    @property
    def output_size(self) -> int:
        return len(self.outputs)

    def pruned(self) -> "Graph":
        """The same graph without the nodes that no output needs."""
        needed = {0} | {node for node, _ in self.outputs}
        for index in range(len(self.nodes) - 1, 0, -1):
            if index in needed:
                needed.update(self.nodes[index].sources)
        number = {old: new for new, old in enumerate(sorted(needed))}
        nodes = tuple(
            replace(self.nodes[old], sources=tuple(number[source] for source in self.nodes[old].sources))
            for old in number
        )
        return replace(self, nodes=nodes, outputs=tuple((number[node], at) for node, at in self.outputs))


def matrix(rows: Array, columns: Array, values: Array, shape: tuple[int, int]) -> Matrix:
    """A matrix from entries at distinct places, stored in whichever way multiplies faster."""
    cells = shape[0] * shape[1]
    if cells <= 2**18 or 16 * len(values) > cells:
        dense = np.zeros(shape)
        dense[rows, columns] = values
        return dense
    from scipy.sparse import csr_array

    kept = values != 0
    return csr_array((values[kept].astype(np.float64), (rows[kept], columns[kept])), shape=shape)


def entries(weights: Matrix) -> tuple[Array, Array, Array]:
    """The rows, columns and values of the entries that are not zero."""
    if isinstance(weights, np.ndarray):
        rows, columns = np.nonzero(weights)
        return rows, columns, weights[rows, columns]
    listed = weights.tocoo()
    return listed.row, listed.col, listed.data

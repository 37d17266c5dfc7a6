"""The SDD package's `.sdd` and `.vtree` files. Its own reader would end the process on a bad one."""

import random
from collections.abc import Iterator

from nesyformal.compilation.flat import FALSE, TRUE, FlatBuilder, FlatCircuit, leaf
from nesyformal.compilation.vtrees import Vtree
from nesyformal.errors import InputError, located
from nesyformal.formats.files import FilePath, read_source

_PRIME = 2**61 - 1
_DAMAGED = "save the file again from the SDD package"


def read_vtree(path: FilePath) -> Vtree:
    nodes: Vtree = []
    orphans: dict[int, int] = {}
    with located(str(path)):
        for line, kind, numbers in _records(path, "vtree"):
            match kind, numbers:
                case "L", [name, variable] if name not in orphans:
                    nodes.append(variable - 1)
                case "I", [name, a, b] if name not in orphans and a != b and a in orphans and b in orphans:
                    nodes.append((orphans.pop(a), orphans.pop(b)))
                case _:
                    raise InputError(
                        "this is not a leaf, or a node over two earlier ones", _DAMAGED, line=line
                    )
            orphans[name] = len(nodes) - 1
        variables = sorted(node for node in nodes if isinstance(node, int))
        if len(orphans) != 1 or variables != list(range(len(variables))):
            raise InputError("the nodes do not form one tree over the variables 1 to n", _DAMAGED)
    return nodes


def read_sdd(sdd_path: FilePath, vtree_path: FilePath) -> FlatCircuit:
    """Variable k - 1 of the result is the vtree's variable k."""
    variables = (len(read_vtree(vtree_path)) + 1) // 2
    builder = FlatBuilder(variables)
    # Evaluated at a random point, primes that overlap or leave a gap do not sum to 1.
    generator = random.Random(0)
    point = [generator.randrange(_PRIME) for _ in range(variables)]
    # For each id: the flat node, its variables as a bit mask, and its value at the point.
    known: dict[int, tuple[int, int, int]] = {}
    with located(str(sdd_path)):
        for line, kind, numbers in _records(sdd_path, "sdd"):
            match kind, numbers:
                case "F", [name]:
                    root = (FALSE, 0, 0)
                case "T", [name]:
                    root = (TRUE, 0, 1)
                case "L", [name, _, literal]:
                    if not 0 < abs(literal) <= variables:
                        cause = f"variable {abs(literal)} is not among the {variables} of {vtree_path}"
                        raise InputError(cause, "give the vtree that was saved with this SDD", line=line)
                    v = abs(literal) - 1
                    root = (leaf(v, literal > 0), 1 << v, point[v] if literal > 0 else 1 - point[v])
                case "D", [name, _, size, *names] if len(names) == 2 * size and all(
                    n in known for n in names
                ):
                    elements = [(known[prime], known[sub]) for prime, sub in zip(names[::2], names[1::2])]
                    scope = 0
                    for prime, sub in elements:
                        if prime[1] & sub[1]:
                            raise InputError("a prime and its sub share a variable", _DAMAGED, line=line)
                        scope |= prime[1] | sub[1]
                    if sum(prime[2] for prime, _ in elements) % _PRIME != 1:
                        raise InputError("the primes of this node are not a partition", _DAMAGED, line=line)
                    value = sum(prime[2] * sub[2] for prime, sub in elements) % _PRIME
                    root = (builder.gate((prime[0], sub[0]) for prime, sub in elements), scope, value)
                case _:
                    raise InputError(
                        "this is not a terminal, or a node over earlier ones", _DAMAGED, line=line
                    )
            known[name] = root
    return builder.finish([root[0]])


def _records(path: FilePath, header: str) -> Iterator[tuple[int, str, list[int]]]:
    """The line number, letter and numbers of each node. There is at least one."""
    split = ((line, text.split()) for line, text in read_source(path).lines())
    lines = [(line, words) for line, words in split if words and words[0] != "c"]
    if len(lines) < 2 or lines[0][1][0] != header:
        raise InputError(
            f"expected the line `{header} N` and then the nodes", "give the .sdd first, then the .vtree"
        )
    if lines[0][1][1:] != [str(len(lines) - 1)]:
        raise InputError(
            f"the header does not match the {len(lines) - 1} nodes below", _DAMAGED, line=lines[0][0]
        )
    for line, (kind, *words) in lines[1:]:
        try:
            numbers = [int(word) for word in words]
        except ValueError:
            raise InputError("expected whole numbers", _DAMAGED, line=line) from None
        yield line, kind, numbers

"""Counts the fixed points of a .bnet file: `aeon FILE` or `clingo FILE`."""

import re
import sys


def rules(path):
    with open(path) as lines:
        pairs = [
            line.split(",", 1) for line in lines if "," in line and not re.match(r"\s*#|targets", line, re.I)
        ]
    written = {name.strip(): formula.strip() for name, formula in pairs}
    return {name: name for text in written.values() for name in re.findall(r"[A-Za-z_]\w*", text)} | written


def aeon(path):
    from biodivine_aeon import AsynchronousGraph, BooleanNetwork, FixedPoints

    text = "targets,factors\n" + "".join(f"{name}, {formula}\n" for name, formula in rules(path).items())
    graph = AsynchronousGraph(BooleanNetwork.from_bnet(text).infer_valid_graph())
    return FixedPoints.symbolic_vertices(graph).cardinality()


def clingo(path):
    import ast

    from clingo import Control

    control = Control(["0"])
    with control.backend() as backend:
        formulas = rules(path)
        atoms = {name: backend.add_atom() for name in formulas}
        backend.add_rule(list(atoms.values()), choice=True)

        def literal(node):
            if isinstance(node, ast.Name):
                return atoms[node.id]
            if isinstance(node, ast.UnaryOp):
                return -literal(node.operand)
            head = backend.add_atom()
            if isinstance(node, ast.Constant):
                bodies = [[]] * node.value
            else:
                operands = list(map(literal, node.values))
                bodies = [operands] if isinstance(node.op, ast.And) else [[operand] for operand in operands]
            for body in bodies:
                backend.add_rule([head], body)
            return head

        for name, formula in formulas.items():
            python = formula.replace("!", " not ").replace("&", " and ").replace("|", " or ").strip()
            value = literal(ast.parse(python, mode="eval").body)
            backend.add_rule([], [atoms[name], -value])
            backend.add_rule([], [-atoms[name], value])
    control.solve()
    return int(control.statistics["summary"]["models"]["enumerated"])


if __name__ == "__main__":
    print({"aeon": aeon, "clingo": clingo}[sys.argv[1]](sys.argv[2]))

"""Reads a formula by operator precedence, with explicit stacks so that nesting has no limit."""

import json
import re

from nesyformal.errors import InputError
from nesyformal.logic.formula import Formula, Node

_SPELLINGS = {
    "and": "& && ∧ and",
    "or": "| || ∨ or",
    "xor": "^ ⊕ xor",
    "implies": "-> => → ⇒",
    "iff": "<-> <=> ↔ ⇔",
}
BINARY = {spelling: kind for kind, spellings in _SPELLINGS.items() for spelling in spellings.split()}
TIGHTNESS = {"(": 0, "iff": 1, "implies": 2, "xor": 3, "or": 4, "and": 5, "not": 6}
NEGATIONS = {"~", "!", "¬", "not"}
CONSTANTS = dict.fromkeys(["1", "true", "True", "TRUE", "⊤"], "true")
CONSTANTS |= dict.fromkeys(["0", "false", "False", "FALSE", "⊥"], "false")

_NAME = r"\w[\w'\u0300-\u036f]*(?:\.\w+)*"
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_ARGUMENTS = rf"\((?:[\w\s,'.-]|{_QUOTED}|\((?:[\w\s,'.-]|\([\w\s,'.-]*\))*\))+\)"
_TOKEN = re.compile(
    rf"[#%].*|<->|<=>|->|=>|&&|\|\||(?i:not|and|or|xor)(?![\w'.])|-?{_NAME}(?:{_ARGUMENTS})?|{_QUOTED}|\S"
)
_ATOM_START = re.compile(r"-?\w|\".")
_SPACE_OUTSIDE_QUOTES = re.compile(rf"({_QUOTED})|\s+")


def without_spaces(atom: str) -> str:
    """`p(a, b)` and `p(a,b)` are one atom."""
    return _SPACE_OUTSIDE_QUOTES.sub(r"\1", atom) if "(" in atom else atom


def is_blank(line: str) -> bool:
    return line.lstrip()[:1] in ("", "#", "%")


def parse_formula(text: str, signed_atoms: bool = False) -> Formula:
    """With `signed_atoms`, `-a` is the name of an atom, as it is in programs."""
    tokens = [token for token in _TOKEN.findall(text) if token[0] not in "#%"]
    builder = _Builder()
    wants_operand = True
    for position, token in enumerate(tokens):
        if not wants_operand:
            if token == ")":
                builder.close()
            elif kind := BINARY.get(token.lower()):
                builder.push_binary(kind)
                wants_operand = True
            else:
                raise InputError(
                    f"expected a connective after {tokens[position - 1]!r}, found {token!r}",
                    "use & | ^ -> <->, and put each formula on a line of its own",
                )
        elif token == "(":
            builder.waiting.append("(")
        elif token in NEGATIONS or (token.lower() == "not" and _starts_operand(tokens, position + 1)):
            builder.waiting.append("not")
        else:
            builder.push_leaf(_leaf(token, signed_atoms))
            wants_operand = False
    if wants_operand:
        cause = f"the formula ends after {tokens[-1]!r}" if tokens else "the formula is empty"
        raise InputError(cause, "write the whole formula on one line")
    return builder.finish()


def _starts_operand(tokens: list[str], position: int) -> bool:
    """Tells `NOT a` from an atom that is called NOT."""
    return position < len(tokens) and tokens[position] != ")" and tokens[position].lower() not in BINARY


def _leaf(token: str, signed_atoms: bool) -> Node:
    if token in CONSTANTS:
        return CONSTANTS[token], 0
    if token in BINARY or not _ATOM_START.match(token):
        raise InputError(f"expected an atom, found {token!r}", "write negation as ~, and quote unusual names")
    if token[0] == '"':
        try:
            return "atom", json.loads(token)
        except ValueError:
            raise InputError(f"bad escape in {token}", "write a backslash as \\\\") from None
    if token[0] == "-" and not signed_atoms:
        raise InputError(
            f"{token!r} is ambiguous", f'write ~{token[1:]} for negation, or "{token}" for an atom'
        )
    if token[0].isdigit() and token.replace(".", "").isdigit():
        raise InputError(
            f"{token} is neither an atom nor a truth value", f'use 0 or 1, or quote it: "{token}"'
        )
    return "atom", without_spaces(token)


class _Builder:
    def __init__(self) -> None:
        self.nodes: list[Node | None] = []
        self.roots: list[int] = []  # where each finished operand ends
        self.waiting: list[str] = []

    def push_leaf(self, node: Node) -> None:
        self.roots.append(len(self.nodes))
        self.nodes.append(node)

    def push_binary(self, kind: str) -> None:
        self._reduce(TIGHTNESS[kind] + (kind == "implies"))
        self.waiting.append(kind)

    def close(self) -> None:
        self._reduce(1)
        if not self.waiting:
            raise InputError("a ')' has no '('", "balance the parentheses")
        self.waiting.pop()

    def finish(self) -> Formula:
        self._reduce(1)
        if self.waiting:
            raise InputError("a '(' is not closed", "add ')', and write the whole formula on one line")
        return Formula(tuple(filter(None, self.nodes)))

    def _reduce(self, tightness: int) -> None:
        while self.waiting and TIGHTNESS[self.waiting[-1]] >= tightness:
            kind = self.waiting.pop()
            count = 0
            for _ in range(1 if kind == "not" else 2):
                root = self.roots.pop()
                operand = self.nodes[root]
                if operand and operand[0] == kind and kind in ("and", "or"):
                    self.nodes[root] = None  # its operands join this node
                    count += operand[1]
                else:
                    count += 1
            self.push_leaf((kind, count))

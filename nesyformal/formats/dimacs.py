"""DIMACS CNF. Variable k is the atom `xk`."""

import re
from dataclasses import dataclass

from nesyformal.logic.formula import Formula, Node
from nesyformal.logic.knowledge import Source
from nesyformal.logic.propositional import Propositional, Sentence

MAX_VARIABLES = 2_000_000

_HEADER = re.compile(r"p\s+cnf\s+(\d{1,12})\s+(\d{1,12})", re.IGNORECASE | re.ASCII)
_LITERALS = re.compile(r"(?:[-+]?[0-9]{1,12}(?:\s++|$))++")


@dataclass
class Cnf:
    variables: int
    clauses: list[list[int]]
    lines: list[int]
    file: str | None

    def knowledge(self) -> Propositional:
        sentences = []
        for clause, line in zip(self.clauses, self.lines):
            nodes: list[Node] = []
            for literal in clause:
                nodes.append(("atom", f"x{abs(literal)}"))
                if literal < 0:
                    nodes.append(("not", 1))
            sentences.append(Sentence(Formula((*nodes, ("or", len(clause)))), self.file, line))
        return Propositional(sentences, [f"x{variable + 1}" for variable in range(self.variables)])


def read_dimacs(source: Source) -> Cnf:
    cnf: Cnf | None = None
    declared = header_line = 0
    clause: list[int] = []
    lines = source.lines()
    for line, raw in lines:
        text = raw.strip()
        if text in ("%", "\x1a"):  # SATLIB's ending; the 0 that follows is not a clause
            for later, rest in lines:
                if rest.strip() not in ("", "0", "\x1a") and _LITERALS.fullmatch(rest.strip()):
                    raise source.error(
                        later, f"a clause follows the ending on line {line}", "remove one of them"
                    )
            break
        if not text or text[0] in "cC":
            continue
        if cnf is None:
            if not (header := _HEADER.fullmatch(text)):
                raise source.error(
                    line, f"expected the header, found {text[:40]!r}", "write `p cnf VARIABLES CLAUSES`"
                )
            cnf, declared, header_line = Cnf(int(header[1]), [], [], source.file), int(header[2]), line
            if cnf.variables > MAX_VARIABLES:
                raise source.error(line, f"there are over {MAX_VARIABLES:,} variables", "renumber them")
            continue
        if not _LITERALS.fullmatch(text):
            raise source.error(line, f"{text[:40]!r} is not a clause", "write whole numbers, ending with 0")
        for literal in map(int, text.split()):
            if abs(literal) > cnf.variables:
                raise source.error(
                    line, f"variable {abs(literal)} is not declared", "raise the header's count"
                )
            if not clause:
                cnf.lines.append(line)
            if literal:
                clause.append(literal)
            else:
                cnf.clauses.append(clause)
                clause = []
    if cnf is None:
        raise source.error(source.first_line, "there is no header", "write `p cnf VARIABLES CLAUSES`")
    if clause:
        raise source.error(
            cnf.lines[-1], "the last clause does not end", "add its 0, if the file is not cut short"
        )
    if len(cnf.clauses) != declared:
        cause = f"the header declares {declared} clauses, and the file holds {len(cnf.clauses)}"
        raise source.error(header_line, cause, "mend the header, if the file is not cut short")
    return cnf

"""Reads normal rules in ASP or Prolog syntax, and refuses every other construct by name."""

import re
from collections.abc import Iterator
from sys import intern

from nesyformal.logic.knowledge import Source
from nesyformal.logic.rules import Rule

MAX_TERM_DEPTH = 100

STRING = r'"(?:[^"\\\n]|\\.)*"'
TOKEN = re.compile(rf"{STRING}|\d+\.\d+|[\w'\u0300-\u036f]+|#\w+|:-|:~|::|\?-|\\\+|\.\.|\\?[<>=!]=?|\S")
_COMMENT = re.compile(rf"({STRING})|%\*.*?\*%|/\*.*?\*/|(%\*|/\*)|%[^\n]*", re.DOTALL)
_STATEMENT = re.compile(rf'(?:[^."]++|{STRING}|\.\.|(?<=\d)\.(?=\d))*+\.')

# Large programs are nearly all ground and flat; one match then stands in for a pass over the tokens.
_CONSTANT = r"(?:(?!not\b)[a-z]\w*+|0|[1-9][0-9]*+)"
_ATOM = rf"-?(?!not\b)[a-z]\w*+(?:\({_CONSTANT}(?:,{_CONSTANT})*+\))?+"
_LITERAL = rf"(?:not\s++)?{_ATOM}"
_PLAIN_RULE = re.compile(rf"({_ATOM})\s*+(?::-\s*+({_LITERAL}(?:\s*+,\s*+{_LITERAL})*+)\s*+)?\.(?!\.)")
_PLAIN_LITERAL = re.compile(rf"(not\s++)?({_ATOM})")
_SPACE = re.compile(r"\s*+")

_REFUSED = {
    "{": "a choice rule or aggregate",
    ";": "a disjunction or pool",
    "|": "a disjunction",
    "..": "an interval",
    ":": "a conditional literal",
    ":~": "a weak constraint",
    "::": "a probabilistic fact",
    "?-": "a query",
    "!": "a cut",
    "[": "a list",
    "@": "an external function",
    "&": "a theory atom",
    "'": "a quoted atom",
    **dict.fromkeys(["=", "==", "!=", "\\=", "\\==", "<", "<=", ">", ">="], "a comparison"),
    **dict.fromkeys(["+", "-", "*", "/", "\\", "^", "is"], "arithmetic"),
}


def is_variable(token: str) -> bool:
    return token[0] != '"' and (token == "_" or token.lstrip("_")[:1].isupper())


def parse_rules(source: Source) -> list[Rule]:
    def blank_comment(match: re.Match[str]) -> str:
        if match[2]:
            line = source.line(source.text.count("\n", 0, match.start()) + 1)
            raise source.error(
                line, f"the block comment {match[2]} is not closed", "close it, or put a space after %"
            )
        return match[1] or " " + "\n" * match[0].count("\n")

    text = (
        _COMMENT.sub(blank_comment, source.text) if "%" in source.text or "/*" in source.text else source.text
    )
    return list(_rules(text, source))


def _rules(text: str, source: Source) -> Iterator[Rule]:
    start = end = 0
    number = 1
    while (following := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        number += text.count("\n", start, following)
        start, line = following, source.line(number)
        if match := _PLAIN_RULE.match(text, start):
            head, body = match.groups("")
            positive: list[str] = []
            negative: list[str] = []
            for sign, atom in _PLAIN_LITERAL.findall(body):
                (negative if sign else positive).append(intern(atom))
            yield Rule(intern(head), tuple(positive), tuple(negative), line)
        elif match := _STATEMENT.match(text, start):
            yield _full(match, source, line)
        else:
            raise source.error(line, "the rule does not end", "close any string, and finish with a full stop")
        end = match.end()


def _full(statement: re.Match[str], source: Source, line: int) -> Rule:
    return _RuleParser(TOKEN.findall(statement[0]), source, line).rule()


class _RuleParser:
    def __init__(self, tokens: list[str], source: Source, line: int):
        self.tokens = tokens[::-1]
        self.source = source
        self.line = line
        self.variables: dict[str, None] = {}
        self.negated = False

    def rule(self) -> Rule:
        for token in reversed(self.tokens):
            if token in ("{", "::") or (token[0] == "#" and len(token) > 1):
                raise self._unexpected(token, "")
        if self.tokens[-1] == "not":
            raise self._refuse("'not' in the head of a rule")
        head = None if self.tokens[-1] == ":-" else self._atom()
        body: dict[bool, list[str]] = {False: [], True: []}
        if self._accept(":-") and self.tokens[-1] != ".":
            while True:
                self.negated = self._accept("not") or self._accept("\\+")
                if self.negated and self.tokens[-1] in ("not", "\\+"):
                    raise self._refuse("double negation ('not not')")
                bracketed = self.negated and self._accept("(")
                body[self.negated].append(self._atom())
                if bracketed:
                    self._expect(")")
                if not self._accept(","):
                    break
        self._expect(".")
        return Rule(head, tuple(body[False]), tuple(body[True]), self.line, tuple(self.variables))

    def _atom(self) -> str:
        sign = "-" if self._accept("-") else ""
        name = self.tokens.pop()
        if is_variable(name) or name[0].isdigit() or name[0] == '"':
            if self.tokens[-1] in _REFUSED:
                raise self._unexpected(self.tokens[-1], "")
            cause = f"{name!r} is a {'variable' if is_variable(name) else 'value'}, where an atom should be"
            raise self.source.error(self.line, cause, "start the name of an atom with a lower-case letter")
        return sign + self._applied(name, 0)

    def _applied(self, name: str, depth: int) -> str:
        if name == "not" or not (name[0].isalpha() or name[0] == "_"):
            raise self._unexpected(name, "a name")
        if not self._accept("(") or self._accept(")"):
            return name
        if depth == MAX_TERM_DEPTH:
            raise self._refuse(f"a term nested over {MAX_TERM_DEPTH} deep")
        arguments = [self._term(depth + 1)]
        while self._accept(","):
            arguments.append(self._term(depth + 1))
        self._expect(")")
        return f"{name}({','.join(arguments)})"

    def _term(self, depth: int) -> str:
        token = self.tokens.pop()
        sign = ""
        if token == "-" and self.tokens[-1].isdecimal():
            sign, token = "-", self.tokens.pop()
        if token.isdecimal():
            return sign + digits if (digits := token.lstrip("0")) else "0"
        if token[0] == '"':
            return token
        if token == "(":
            raise self._refuse("a tuple")
        if not is_variable(token):
            return self._applied(token, depth)
        if depth > 1:
            raise self._refuse("a variable inside a function term, which makes the grounding infinite,")
        if token == "_":
            if self.negated:
                raise self._refuse("the anonymous variable under 'not'")
            token = f"_Any{len(self.variables)}'"
        self.variables[token] = None
        return token

    def _accept(self, token: str) -> bool:
        found = self.tokens[-1] == token
        if found:
            self.tokens.pop()
        return found

    def _expect(self, token: str) -> None:
        if not self._accept(token):
            raise self._unexpected(self.tokens[-1], repr(token))

    def _unexpected(self, token: str, wanted: str) -> Exception:
        if token[0] == "#" and len(token) > 1:
            return self._refuse(f"the directive or aggregate {token}")
        if construct := _REFUSED.get(token) or _REFUSED.get(token[0] if token[0] == "'" else ""):
            return self._refuse(f"{construct} ({token!r})")
        remedy = "a rule reads `c :- a, not b.` and a comment starts with %"
        return self.source.error(self.line, f"expected {wanted}, found {token!r}", remedy)

    def _refuse(self, construct: str) -> Exception:
        remedy = "rewrite it as normal rules and constraints, such as `c :- a, not b.`"
        return self.source.error(self.line, f"{construct} is not supported", remedy)

"""The `problog` package's parser and clause database, kept from running code and from raising its own errors."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

import problog
from problog.clausedb import ClauseDB
from problog.engine import DefaultEngine
from problog.errors import ProbLogError
from problog.program import DefaultPrologFactory, PrologString

from nesyformal.errors import InputError

_LIBRARY = Path(problog.library_paths[0]).resolve()
# The rest of ProbLog's Python libraries open databases and files.
_SAFE_MODULES = {_LIBRARY / f"{name}.py" for name in ("lists", "string", "assert", "record", "aproblog")}
_LONGEST_RANGE = 100_000
_RANGE_OR_SKIPPED = re.compile(
    r"""%.*|/\*(?s:.*?)\*/|'[^'\n]*'|"[^"\n]*"|\[((?: *-?\d{1,18} *,)+) *\.\.\. *, *(-?\d{1,18}) *\]"""
)
_PLACEHOLDER = re.compile(r"tensor\(\$input\((.*?)\)\)|tensor\(\$(decoded\(.*?\))\)")
_REMEDIES = {
    "ParseError": "mend the syntax; each clause ends with a full stop",
    "UnknownClause": "define the predicate, or check its spelling and number of arguments",
    "NegativeCycle": "no atom may depend on its own negation",
    "NonGroundProbabilisticClause": "bind its variables; only a prototype predicate generates its input",
    "NonGroundQuery": "bind the variable, or have every clause give it a value",
}


def readable(text: str) -> str:
    """With tensors by their variable's name, or as `decoded(network, prototype)`."""
    return _PLACEHOLDER.sub(r"\1\2", text)


class _Factory(DefaultPrologFactory):  # type: ignore[misc]
    def build_constant(self, value: Any, location: int | None = None) -> Any:
        constant = super().build_constant(value, location)
        # ProbLog rounds to 15 decimal places, which makes a rare event impossible.
        if isinstance(value, float) and abs(value) < 1e-6:
            constant.functor = value
        return constant


def parse(text: str, folder: Path | None = None) -> Any:
    """A `PrologString`, in which `[0,...,9]` is short for the whole list."""
    expanded = _RANGE_OR_SKIPPED.sub(_expand_range, text)
    return PrologString(expanded.rstrip(), factory=_Factory(), source_root=str(folder or "."))


def _expand_range(match: re.Match[str]) -> str:
    if match[1] is None:
        return match[0]
    written, last = [int(number) for number in match[1].split(",")[:-1]], int(match[2])
    values = range(written[0], last + 1)
    if not len(written) < len(values) <= _LONGEST_RANGE or written != list(values[: len(written)]):
        raise InputError(
            f"{match[0]} is not a run of up to {_LONGEST_RANGE:,} rising whole numbers",
            "write the list in full",
            line=match.string.count("\n", 0, match.start()) + 1,
        )
    return str(list(values))


class Database(ClauseDB):  # type: ignore[misc]
    """Loads no Python module of the user's, and other Prolog files only where `may_consult`."""

    def __init__(self, builtins: Any, parent: Any = None, may_consult: bool = False):
        self.may_consult = may_consult
        # As `:- unknown(fail).` sets it.
        self.unknown = parent.unknown if parent else DefaultEngine.UNKNOWN_ERROR
        self._engine_builtins = builtins
        super().__init__(builtins, parent)

    def extend(self) -> "Database":
        return Database(self._engine_builtins, self, self.may_consult)

    def load_external_module(self, filename: str) -> Any:
        if Path(filename).resolve() not in _SAFE_MODULES:
            raise InputError(
                f"the program loads the Python module {Path(filename).name}, and a program may run no code",
                "write its predicates in Prolog",
            )
        return super().load_external_module(filename)

    def consult(self, filename: Any, location: Any = None, my_scope: Any = None) -> Any:
        path = Path(str(self.resolve_filename(filename))).resolve()
        if not self.may_consult and path.parent != _LIBRARY:
            raise InputError(f"the program loads {filename}", "put its clauses into the program itself")
        if not path.is_file():
            cause = f"the program loads {path.name}, and there is no such file"
            raise InputError(cause, "give a path from the program's folder, or one of ProbLog's libraries")
        with problog_errors(str(path)):
            return super().consult(filename, location, my_scope)


@contextmanager
def problog_errors(file: str | None) -> Iterator[None]:
    """Turns what ProbLog raises into an `InputError`, and keeps a program's `write` out of our output."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except InputError as error:
        error.file = error.file or file
        raise
    except ProbLogError as error:
        placed = isinstance(error.location, tuple) and len(error.location) == 3
        other_file, line, _ = error.location if placed else (None, None, None)
        remedies = (_REMEDIES[kind.__name__] for kind in type(error).__mro__ if kind.__name__ in _REMEDIES)
        cause = readable(str(error.base_message).rstrip("."))
        raise InputError(cause, next(remedies, "mend the clause"), other_file or file, line) from None
    except RecursionError:
        raise InputError("a term or clause is nested too deeply", "split it up", file) from None
    except (AttributeError, TypeError, ValueError, IndexError, KeyError, ArithmeticError) as error:
        # ProbLog meets many malformed programs with one of Python's own exceptions.
        cause = f"ProbLog cannot run this program ({type(error).__name__}: {error})"
        raise InputError(cause, "check its syntax and the arguments of built-in predicates", file) from None

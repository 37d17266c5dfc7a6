"""The pytest plugin: each claim of a theory file is a test.

Unrelated test suites load this module too, so the checker is imported only once a theory file turns up.
"""

import re
from collections.abc import Iterator
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from nesyformal.theory import Claim, Theory

# The text is searched, not parsed, so that a theory with a syntax error fails instead of vanishing.
_SECTION = re.compile(
    rb"""^(?:\xef\xbb\xbf)?[ \t\[]*["']?(network|knowledge|claims?)["']?[ \t]*[\].=]""", re.M
)
_TELLING_KEY = re.compile(rb"""\b(?:kind|logic)["']?[ \t]*=""")
_KIND = re.compile(rb"""\bkind[ \t]*=[ \t]*["']([\w.-]+)""")
_NEURONS = re.compile(rb"^(?:\xef\xbb\xbf)?[ \t]*\[network\.neurons[\].]", re.M)
_NEURON_KEY = re.compile(rb"\b(?:bias|weights)[ \t]*=")


def pytest_addoption(parser: pytest.Parser) -> None:
    help_text = "seconds allowed for each claim of a theory file (default 300)"
    parser.getgroup("nesyformal").addoption(
        "--nesyformal-timeout", type=float, metavar="SECONDS", help=help_text
    )
    parser.addini("nesyformal_timeout", help_text, default="300")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "nesyformal: a claim of a theory file")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix.lower() != ".toml" or file_path.name == "pyproject.toml":
        return None
    try:
        content = file_path.read_bytes()
    except OSError:
        return None
    named = parent.session.isinitpath(file_path) and _SECTION.search(content)
    return TheoryFile.from_parent(parent, path=file_path) if named or looks_like_a_theory(content) else None


def looks_like_a_theory(content: bytes) -> bool:
    """Other tools have a [network] or [[claims]] too, so one of them alone is not enough."""
    sections = set(_SECTION.findall(content))
    if len(sections) > 1 and _TELLING_KEY.search(content):
        return True
    if sections == {b"claims"} and (kinds := _KIND.findall(content)):  # some claims need no network
        from nesyformal.catalogue import areas

        return any(kind.decode() in getattr(area, "KINDS", ()) for kind in kinds for area in areas().values())
    return bool(_NEURONS.search(content) and _NEURON_KEY.search(content))


class TheoryFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        from nesyformal.errors import InputError
        from nesyformal.formats.theory_file import load_theory

        try:
            theory = load_theory(self.path)
        except InputError as error:
            yield UnreadableTheory.from_parent(self, name="input", message=str(error))
            return
        names = [claim.name for claim in theory.claims]
        for position, claim in enumerate(theory.claims):
            name = claim.name if names.count(claim.name) == 1 else f"{claim.name}-{position + 1}"
            yield ClaimItem.from_parent(self, name=name, theory=theory, claim=claim)


class _TheoryItem(pytest.Item):
    line = 1

    def __init__(self, **arguments: Any):
        super().__init__(**arguments)
        self.add_marker("nesyformal")

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, pytest.fail.Exception):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.line - 1, f"{self.path.name}: {self.name}"


class UnreadableTheory(_TheoryItem):
    """A failing test, as an error in collection would stop all the others."""

    def __init__(self, *, message: str, **arguments: Any):
        super().__init__(**arguments)
        self.message = message

    def runtest(self) -> None:
        pytest.fail(self.message)


class ClaimItem(_TheoryItem):
    def __init__(self, *, theory: "Theory", claim: "Claim", **arguments: Any):
        super().__init__(**arguments)
        self.theory = copy(theory)
        self.theory.claims = [claim]
        self.line = claim.line or 1

    def runtest(self) -> None:
        from nesyformal.errors import InputError
        from nesyformal.runner.checking import check

        timeout = self.config.getoption("nesyformal_timeout")
        if timeout is None:
            timeout = float(self.config.getini("nesyformal_timeout"))
        try:
            (result,) = check(self.theory, timeout=timeout)
        except InputError as error:
            pytest.fail(str(error))
        if not result.as_expected:
            pytest.fail(str(result))
        self.add_report_section("call", "verdict", str(result))

"""Keeps docs/paper.md true. That each theory gives its expected verdicts is tested with the theories."""

import re
import tomllib
from fractions import Fraction
from pathlib import Path

import pytest

from nesyformal import check

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "paper.md").read_text(encoding="utf-8")
ROWS = re.findall(r"\]\((\.\./theories/\S+)\) \| (.+) \|$", PAGE, re.MULTILINE)
NUMBERED = {
    "Definition": "2.1 2.2 2.3 2.4 2.5 2.6 3.1 3.2 3.3 3.4 3.5 3.6 3.7 3.8 4.1",
    "Example": "2.1 2.2 2.3 3.1 3.2 3.3 3.4 3.5",
    "Lemma": "3.1 3.2",
    "Theorem": "3.3 3.4 4.1 4.6",
    "Corollary": "3.5",
    "Proposition": "4.2 4.3 4.4 4.5 4.7 4.8 4.9",
}


def test_every_numbered_item_has_a_theory():
    cells = re.findall(r"^\| ([^|]+) \|.*\.\./theories/", PAGE, re.MULTILINE)
    mapped = {item for cell in cells for item in cell.split(", ")}
    assert {f"{word} {number}" for word, listed in NUMBERED.items() for number in listed.split()} <= mapped
    assert len(ROWS) == PAGE.count("../theories/")


@pytest.mark.parametrize(("link", "cell"), ROWS, ids=[Path(link).stem for link, _ in ROWS])
def test_a_row_gives_the_verdicts_of_its_theory(link, cell):
    claims = tomllib.loads((DOCS / link).read_text(encoding="utf-8"))["claims"]
    for entry in cell.split(", "):
        kind, stated = re.fullmatch(r"`(\S+)` (.+)", entry).groups()
        if stated[0].isdigit():
            results = zip(claims, check(DOCS / link, jobs=1))
            assert {result.value for claim, result in results if claim["kind"] == kind} == {Fraction(stated)}
        else:
            expected = {claim.get("expect", "proved") for claim in claims if claim["kind"] == kind}
            assert expected == set(stated.split(" and "))

import json
import tomllib
from pathlib import Path

import pytest
from jsonschema import Draft7Validator

from nesyformal import InputError, load_theory, plugins
from nesyformal.commands import schema
from nesyformal.formats.table import Table
from nesyformal.logic.knowledge import Source

ROOT = Path(__file__).resolve().parents[2]
VALIDATOR = Draft7Validator(schema.theory_schema())
GOOD = """
[network]
steps = 2
[network.neurons]
a = { bias = "1/3", weights = { a = 1.5 }, hidden = false }
[knowledge]
logic = "propositional"
text = "a"
[encoding]
aggregation = "union"
[[claims]]
kind = "converges"
expect = "proved"
"""


def test_the_shipped_file_is_current():
    Draft7Validator.check_schema(VALIDATOR.schema)
    shipped = json.loads((ROOT / "docs" / "theory.schema.json").read_text())
    assert shipped == VALIDATOR.schema, "run: nesyformal schema -o docs/theory.schema.json"


def test_every_shipped_theory_is_valid():
    texts = {path.name: path.read_text(encoding="utf-8-sig") for path in (ROOT / "theories").rglob("*.toml")}
    for name, text in (texts | {"GOOD": GOOD}).items():
        assert [error.message for error in VALIDATOR.iter_errors(tomllib.loads(text))] == [], name


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("bias", "bais"),
        ('"1/3"', '"third"'),
        ("steps = 2", "steps = 0"),
        ("steps = 2", 'encoder = "core"'),
        ("steps = 2", 'type = "finite"\nband = 0.5'),
        ("hidden = false", 'hidden = "no"'),
        ("propositional", "propositonal"),
        ('text = "a"', 'text = "a"\nsemantics = "stable"'),
        ('text = "a"', ""),
        ("union", "both"),
        ("converges", "converge"),
        ('expect = "proved"', 'formula = "a"'),
        ("[[claims]]", "[[claim]]"),
    ],
)
def test_the_schema_and_the_reader_refuse_the_same_mistake(right, wrong, tmp_path):
    text = GOOD.replace(right, wrong)
    (tmp_path / "t.toml").write_text(text)
    assert not VALIDATOR.is_valid(tomllib.loads(text))
    with pytest.raises(InputError):
        load_theory(tmp_path / "t.toml")


class Asked(Exception):
    pass


class Spy(Table):
    def allow(self, *keys):
        raise Asked(*keys)


@pytest.mark.parametrize(
    ("package", "listed"),
    [("networks", schema.NETWORK_TYPES), ("logics", schema.LOGICS), ("encodings", schema.ENCODING_TYPES)],
)
def test_it_lists_the_keys_that_each_reader_takes(package, listed):
    for name in plugins.names(f"formats.{package}"):
        read = plugins.load(f"formats.{package}", name, "reader").read
        with pytest.raises(Asked) as asked:
            read(*[Source("")] * (package == "logics"), Spy({}, Source("")))
        assert set(asked.value.args) == set(listed.get(name, "").split()), (
            f"update commands/schema.py for {name}"
        )

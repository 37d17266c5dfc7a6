"""Every shipped theory with seeded damage to its text: it loads or gives a located error, never a traceback."""

import re
import shutil
from pathlib import Path
from random import Random

import pytest

from nesyformal import InputError, load_theory

THEORIES = Path(__file__).resolve().parents[2] / "theories"
TOKEN = re.compile(r"[\w.-]+|\s+|.", re.DOTALL)
VALUE = re.compile(r'(?<== )("[^"\n]*"|[-\w.]+|\[[^\[\]\n]*\]|\{[^{}\n]*\})')
ODD_TOKENS = [*"()[]{},.:~&|-=<>/*0é", "", "\n", "not ", "1e999999999", "inf", "-1", "forall x: ", "9" * 30]
ODD_VALUES = ['""', '"x"', "0", "-1", "0.5", "nan", "1e400", "true", "[]", "[[]]", '["x"]', "[1, 0]", "{}"]
ODD_VALUES += ["{ x = 1 }", "[{}]", "1979-05-27", "9" * 18]


def damaged(text, random):
    text = re.sub(r"(?m)^#.*\n", "", text)
    choice = random.random()
    if choice < 0.4:
        start, end = random.choice(list(VALUE.finditer(text))).span()
        return text[:start] + random.choice(ODD_VALUES) + text[end:]
    pieces = text.splitlines(keepends=True) if choice < 0.5 else TOKEN.findall(text)
    place = random.randrange(len(pieces))
    pieces[place] = random.choice([random.choice(ODD_TOKENS), random.choice(pieces), ""])
    return "".join(pieces)


@pytest.mark.parametrize("folder", sorted(THEORIES.glob("*/")), ids=lambda folder: folder.name)
def test_damage_gives_a_theory_or_a_located_error(folder, tmp_path):
    random = Random(0)
    for path in sorted(shutil.copytree(folder, tmp_path / "copy").glob("*.toml")):
        original = path.read_text(encoding="utf-8")
        for _ in range(20):
            path.unlink()  # overwriting waits for the disk
            path.write_text(damaged(original, random), encoding="utf-8")
            try:
                assert load_theory(path).claims
            except InputError as error:
                assert error.file and error.remedy, path.read_text(encoding="utf-8")

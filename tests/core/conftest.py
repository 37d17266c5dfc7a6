import subprocess
import sys

import pytest


@pytest.fixture
def cli(tmp_path):
    def run(*words, **options):
        command = [sys.executable, "-m", "nesyformal", *map(str, words)]
        return subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, timeout=120, **options)

    return run


@pytest.fixture
def pigeons(tmp_path):
    """Writes a theory whose one claim is true and, with enough holes, out of any SAT solver's reach."""

    def write(holes, name="pigeons.toml"):
        birds, places = range(holes + 1), range(holes)
        housed = ["(" + " | ".join(f"p{bird}_{hole}" for hole in places) + ")" for bird in birds]
        alone = [f"~(p{a}_{hole} & p{b}_{hole})" for hole in places for a in birds for b in range(a)]
        neurons = "".join(f"p{bird}_{hole} = {{ held = true }}\n" for bird in birds for hole in places)
        claim = f'[[claims]]\nkind = "entails"\nformula = "~({" & ".join(housed + alone)})"\n'
        (tmp_path / name).write_text(f"[network.neurons]\n{neurons}{claim}")
        return tmp_path / name

    return write

import re
from pathlib import Path

import pytest

from nesyformal import Claim, InputError, check, load_theory, save_theory
from nesyformal.claims.structures.classifier import judge
from nesyformal.context import Context
from nesyformal.engines.boolean import holds
from nesyformal.errors import InvalidArgument, confirm

THEORIES = Path(__file__).parents[2] / "theories"
GRAPHS, STRINGS = THEORIES / "graphs/mean_for_sum.toml", THEORIES / "strings/hard_attention.toml"


@pytest.mark.parametrize(
    "argument",
    [
        {"steps": [{}] * 3},
        {"steps": [{}] * 4},
        {"steps": [{"levels": 32}] * 4},
        {"steps": [{"levels": 0}] * 4},
        {"steps": [{}, {}, {}, {"levels": 32, "exceptions": [[1, 1, 1, 0, 0, 0, 1, 0, 0, 0]]}]},
        {"counterexamples": []},
        {"counterexamples": [[1, [1]]]},
        {"counterexamples": [[2, [1, 0, 2]]]},
        {"counterexamples": [[5, [1, 1, 1, 1, 0, 0, 0, 0, 1, *[0] * 6]]]},
    ],
)
def test_a_false_argument_is_rejected(argument):
    context = Context(load_theory(GRAPHS), lambda obligation: confirm(holds(obligation), "it is satisfiable"))
    with pytest.raises(InvalidArgument):
        judge(context, Claim("classifier", max_nodes=4), argument)


@pytest.mark.parametrize("path", [GRAPHS, STRINGS])
def test_a_saved_theory_gives_the_same_verdicts(path, tmp_path):
    save_theory(load_theory(path), tmp_path / "saved.toml")
    assert all(result.as_expected for result in check(tmp_path / "saved.toml", jobs=1))


@pytest.mark.parametrize(
    ("path", "old", "new", "message"),
    [
        (GRAPHS, "[[1]]", "[[1, 2]]", ":10: layer 1: in neighbours, a list has 2 numbers"),
        (GRAPHS, "max_nodes = 3", "", "sets no bound"),
        (GRAPHS, "E(x, y) & red(y)", "red(y)", ":16: exists y: red(y) is not graded modal logic"),
        (GRAPHS, '"classifier"', '"entails"\nformula = "exists x: alpha(x)"', "another output than its own"),
        (GRAPHS, '"classifier"\nmax_nodes = 3', '"candidate-map"', "cannot be claimed"),
        (STRINGS, '"leftmost"', '"softmax"', ":22: layer 2 head 1: attention is 'softmax'"),
        (STRINGS, "b(i + 1)", "c(i)", "'c' is no token"),
    ],
)
def test_bad_input_is_placed(path, old, new, message, tmp_path):
    (tmp_path / "bad.toml").write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=re.escape(message)):
        load_theory(tmp_path / "bad.toml")

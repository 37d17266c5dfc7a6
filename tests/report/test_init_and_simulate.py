import json
import re
from pathlib import Path

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

import nesyformal
from nesyformal.cli import main

NEURONS = {"a": {"held": True}, "b": {"held": True}, "c": {"bias": -2, "weights": {"a": 1, "b": 1}}}
FILES = {
    "and.json": json.dumps({"neurons": NEURONS}),
    "and.bnet": "targets, factors\nc, a & b\n",
    "blink.bnet": "x, !y\ny, x\n",
    "tanh.json": '{"neurons": {"x": {"activation": "tanh", "weights": {"x": 0.5}}}}',
    "rules.lp": "% c needs both.\nc :- a, b.\n",
    "rules.txt": "\ufeff# A formula.\r\nc <-> a & b\r\n",
    "typo.txt": "c <-> a & bb\n",
    "weights.txt": "2: a | b\n1: ~b\n",
    "graph.txt": "exists y: E(x, y) & red(y)\n",
    "all.txt": "forall x: P(x)\n",
    "all.bnet": '"P(a)", 1\n"P(b)", 1\n',
    "and.csv": "a,b,label\n1,1,1\n0,1,0\n",
    "model.pt": "",
    "bad.lp": "c :- a,, b.\n",
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text, encoding="utf-8", newline="")
    ports = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, size])]
        for name, size in (("x", 2), ("y", 1))
    ]
    weights = [
        numpy_helper.from_array(np.float32(value), name) for name, value in (("w", [[1], [1]]), ("b", [-1.5]))
    ]
    graph = helper.make_graph([helper.make_node("Gemm", ["x", "w", "b"], ["y"])], "and", *ports, weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    Path("and.onnx").write_bytes(model.SerializeToString())


@pytest.mark.parametrize(
    ("words", "claim"),
    [
        ("", "semantic-encoding"),
        ("and.json", "converges"),
        ("rules.lp", "one-step"),
        ("weights.txt", "neural-model"),
        ("graph.txt --logic foc2", "classifier"),
        ("all.txt all.bnet --domain a b", "neural-model"),
        ("and.csv and.json", "neural-model"),
        ("and.csv and.onnx --inputs a b", "neural-model"),
        ("rules.lp and.json", "semantic-encoding"),
        ("and.bnet rules.txt", "neural-model"),
        ("and.onnx rules.txt --inputs a,b --outputs c --threshold 0.25", "neural-model"),
    ],
)
def test_init_writes_a_theory_that_is_proved_and_suggests_valid_claims(words, claim):
    assert main(["init", *words.split(), "-o", "deep/er/t.toml"]) == 0
    results = nesyformal.check("deep/er/t.toml")
    assert results[0].claim == claim and all(results)
    path = Path("deep/er/t.toml")
    path.write_text(re.sub(r"(?m)^# (?=\[\[|\w+ = )", "", path.read_text()))
    assert len(nesyformal.load_theory(path).claims) == path.read_text().count("[[claims]]")


def test_init_points_out_names_that_do_not_match(capsys):
    assert main(["init", "and.bnet", "typo.txt"]) == 0
    assert "matches the atom 'bb'; did you mean 'b'?" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("bad.lp", "bad.lp:1:"),
        ("absent.lp", "no such file"),
        ("rules.txt --logic fuzzy", "no default encoder"),
        ("all.txt all.bnet", "--domain"),
        ("model.pt", "export it to ONNX"),
        ("and.onnx rules.txt", "--inputs and --outputs"),
        ("and.onnx --inputs a", "error: inputs names 1, but the model has 2"),
        ("and.json --inputs a b", "only for an .onnx model"),
        ("and.json and.bnet", "would be the network"),
        ("rules.lp -o and.json", "already exists"),
    ],
)
def test_init_writes_nothing_from_bad_input(words, message, capsys):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert main(["init", *words.split()]) == 2
    assert message in capsys.readouterr().err
    assert before == {path: path.read_bytes() for path in Path().iterdir()}


def simulated(capsys, *words):
    capsys.readouterr()
    assert main(["simulate", *words, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_simulate_stops_at_a_repeat(capsys):
    run = [{"a": 1, "b": 1, "c": 0}, {"a": 1, "b": 1, "c": 1}]
    assert simulated(capsys, "and.json", "a", "b=1") == {"states": run, "period": 1}
    assert simulated(capsys, "blink.bnet", "-n", "2", "--show", "x") == {
        "states": [{"x": 0}, {"x": 1}, {"x": 1}],
        "period": None,
    }
    assert main(["simulate", "blink.bnet"]) == 0
    assert capsys.readouterr().out.endswith("3  0  1\na cycle of 4 states from update 0\n")


def test_simulate_replays_a_counterexample(capsys):
    main(["init", "blink.bnet"])
    capsys.readouterr()
    assert main(["check", "theory.toml", "--json"]) == 1
    Path("out.json").write_text(output := capsys.readouterr().out)
    found = json.loads(output)["results"][0]["counterexample"]
    assert simulated(capsys, "theory.toml", "--start", "out.json") == {
        key: found[key] for key in ("states", "period")
    }


def test_simulate_runs_other_kinds_of_network(capsys):
    assert simulated(capsys, "tanh.json", "x=1", "-n", "1")["states"][1]["x"] == pytest.approx(np.tanh(0.5))
    main(["init", "and.onnx", "-o", "onnx.toml"])
    assert simulated(capsys, "onnx.toml", "x_0", "x_1")["states"] == [{"x_0": 1, "x_1": 1, "y": 0.5}]
    main(["init", "weights.txt", "-o", "hopfield.toml"])
    run = simulated(capsys, "hopfield.toml", "b", "-n", "60")["states"]
    assert (run[0], run[-1]) == ({"a": 0, "b": 1}, {"a": 1, "b": 0})


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("and.json aa", "did you mean 'a'"),
        ("and.json a=2", "it takes 0, 1"),
        ("and.json a=high", "not a number"),
        ("tanh.json x=3", "-1 to 1"),
        ("and.json --show d", "no neuron 'd'"),
    ],
)
def test_simulate_names_a_mistake(words, message, capsys):
    assert main(["simulate", *words.split()]) == 2
    assert message in capsys.readouterr().err


def test_every_shipped_network_is_simulated_or_refused_by_name(capsys):
    for path in (Path(__file__).resolve().parents[2] / "theories").rglob("*.toml"):
        code = main(["simulate", str(path), "-n", "2"])
        assert code == 0 or re.search("has no network|cannot be simulated", capsys.readouterr().err), path

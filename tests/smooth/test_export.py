from random import Random

import numpy as np
import pytest

from nesyformal import InputError, Network, Neuron, Program, Theory, encode, save_network
from nesyformal.cli import main
from nesyformal.formats.export_onnx import save_onnx
from tests.finite import oracle
from tests.smooth import reals
from tests.smooth.test_continuous import random_state, random_table

torch = pytest.importorskip("torch")
onnxruntime = pytest.importorskip("onnxruntime")


def both(network, rows, path, feedforward=False):
    from onnx import checker

    from nesyformal.formats.export_torch import to_torch

    plan, module = (
        save_onnx(network, path, feedforward=feedforward),
        to_torch(network, feedforward=feedforward),
    )
    checker.check_model(str(path), full_check=True)
    batch = np.array([[row[name] for name in plan.inputs] for row in rows], np.float32)
    outputs = onnxruntime.InferenceSession(str(path)).run(None, {"x": batch})[0]
    assert module(torch.from_numpy(batch)).detach().numpy() == pytest.approx(outputs, abs=1e-4)
    return [dict(zip(plan.outputs, row)) for row in outputs.tolist()]


def test_exports_follow_the_update(tmp_path):
    for seed in range(20):
        random = Random(seed)
        table = random_table(random, tuple(reals.ACTIVATIONS)) | {"slope": "0.7"}
        states = [random_state(random, table) for _ in range(5)]
        for state, after in zip(states, both(reals.network(table), states, tmp_path / "m.onnx")):
            assert reals.close(after, reals.run(table, state, table["steps"]), 1e-4)


@pytest.mark.parametrize(("method", "false"), [("core", 0), ("cilp", -1), ("kbann", 0)])
def test_feedforward_exports_follow_the_program(method, false, tmp_path):
    rules = [("c", ["a"], ["b"]), ("c", ["b"], ["a"]), ("d", ["c", "a"], []), ("e", [], [])]
    rules += [("d", ["d"], [])] * (method != "kbann")
    network = encode(method, Program(oracle.program_text(rules), inputs=["a", "b"]))
    models = oracle.interpretations("abcde")
    rows = [{atom: 1 if true else false for atom, true in model.items()} for model in models]
    for model, outputs in zip(models, both(network, rows, tmp_path / "m.onnx", feedforward=True)):
        for _ in range(3 if method == "kbann" else 1):
            model = oracle.consequences(rules, ["a", "b"], model)[0]
        assert {atom: value > 0.5 for atom, value in outputs.items()} == {atom: model[atom] for atom in "cde"}


def test_a_decimal_tie_survives_float32(tmp_path):
    neurons = {
        "a": Neuron(held=True),
        "b": Neuron(held=True),
        "c": Neuron("-0.9", {"a": "0.2", "b": "0.7"}, values=[-1, 1]),
    }
    rows = reals.grid("abc", (0, 1))
    assert [row["c"] for row in both(Network(neurons), rows, tmp_path / "m.onnx")] == [-1] * 6 + [1] * 2


@pytest.mark.parametrize("activation", ["step", "sigmoid"])
def test_training_revises_a_rule_and_the_checker_sees_it(activation):
    from nesyformal.formats.export_torch import to_torch

    network = encode("kbann", Program("c :- a.", inputs=["a", "b"]), activation=activation)
    module = to_torch(network, feedforward=True, dense=True)
    rows = torch.tensor([[0.0, 0], [0, 1], [1, 0], [1, 1]])
    for _ in range(300):
        module.zero_grad()
        (module(rows)[:, 0] - rows.prod(dim=1)).square().sum().backward()
        with torch.no_grad():
            for parameter in module.parameters():
                parameter -= 0.1 * parameter.grad.sign()
    trained = module.to_network()
    assert reals.verdict(Theory(trained, Program("c :- a, b.")), "semantic-encoding")
    assert reals.verdict(Theory(trained, Program("c :- a.")), "neural-model").verdict == "refuted"


def test_the_command_and_its_refusals(tmp_path, capsys):
    save_network(encode("kbann", Program("c :- a.", inputs=["a"])), tmp_path / "n.json")
    assert main(["export", str(tmp_path / "n.json"), "-o", str(tmp_path / "m.onnx"), "--feedforward"]) == 0
    assert capsys.readouterr().out == "inputs: a\noutputs: c\n"
    with pytest.raises(InputError, match="formula"):
        save_onnx(Network({"a": Neuron(formula="~a")}), tmp_path / "m.onnx")
    with pytest.raises(InputError, match="cycle of hidden"):
        save_onnx(
            Network({"a": Neuron(), "h": Neuron(0, {"h": 1}, hidden=True)}),
            tmp_path / "m.onnx",
            feedforward=True,
        )

import runpy
from pathlib import Path

import pytest

from nesyformal import Propositional, Theory
from nesyformal.networks.feedforward import FeedForward

torch = pytest.importorskip("torch")

from nesyformal.learning import SemanticLoss, train_until_proved  # noqa: E402


def test_the_example_starts_refuted_and_ends_with_certificates(tmp_path, capsys):
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "counterexample_training.py"))
    example["main"](tmp_path)
    lines = capsys.readouterr().out.splitlines()
    assert lines[0].startswith("round 1: refuted")
    assert lines[-4].startswith("neural-model: proved")
    assert lines[-2:] == ["certificate: checked"] * 2


def test_a_network_too_weak_for_its_rule_is_never_called_proved():
    torch.manual_seed(0)
    model, knowledge = torch.nn.Linear(2, 1), Propositional("y <-> (a ^ b)")
    loss = SemanticLoss(knowledge, ["a", "b", "y"])
    training = train_until_proved(
        lambda: Theory(FeedForward(model, ["a", "b"], ["y"]), knowledge, ["neural-model"]),
        lambda x: loss(torch.cat([(x - 0.5) * torch.inf, model(x)], dim=1)),
        torch.optim.SGD(model.parameters(), lr=0.1),
        torch.empty(0, 2),
        rounds=3,
        steps=5,
    )
    assert not training
    assert [result.verdict for (result,) in training.rounds] == ["refuted"] * 3
    assert len(training.inputs) >= 3 and set(training.inputs.flatten().tolist()) <= {0, 1}

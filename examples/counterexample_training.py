"""Trains a controller on its rules alone until the checker proves that it obeys them on all 65,536 inputs.

    python examples/counterexample_training.py [FOLDER]

FOLDER receives the model, its theory and the certificate; by default they go to a temporary folder.
"""

import json
import sys
import tempfile
from pathlib import Path

import torch

import nesyformal
from nesyformal.formats.torch_import import onnx_bytes
from nesyformal.learning import SemanticLoss, train_until_proved
from nesyformal.networks.feedforward import FeedForward

SENSORS = [f"{kind}{room}" for kind in ("smoke", "heat", "occupied", "door") for room in range(4)]
ACTIONS = ["alarm", "sprinkler", "evacuate"]
RULES = """
alarm <-> (smoke0 & heat0) | (smoke1 & heat1) | (smoke2 & heat2) | (smoke3 & heat3)
sprinkler -> alarm
alarm & ~occupied0 & ~occupied1 & ~occupied2 & ~occupied3 -> sprinkler
evacuate <-> alarm & (occupied0 | occupied1 | occupied2 | occupied3)
sprinkler & door0 & door1 -> ~evacuate
"""


def main(folder):
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(16, 32), torch.nn.ReLU(), torch.nn.Linear(32, 3))
    knowledge = nesyformal.Propositional(RULES)
    semantic_loss = SemanticLoss(knowledge, SENSORS + ACTIONS)

    def loss(readings):
        # The sensors are given, which infinite logits say.
        return semantic_loss(torch.cat([(readings - 0.5) * torch.inf, model(readings)], dim=1))

    def theory():
        claims = ["neural-model", "violations"]
        return nesyformal.Theory(FeedForward(model, SENSORS, ACTIONS), knowledge, claims)

    optimiser = torch.optim.AdamW(model.parameters(), lr=0.02, weight_decay=0.1)
    training = train_until_proved(theory, loss, optimiser, torch.randint(2, (64, 16)).float())
    for number, (obeys, count) in enumerate(training.rounds, 1):
        print(f"round {number}: {obeys.verdict}; {count.reason}")
    if not training:
        sys.exit("the rules are still not proved")

    folder.mkdir(parents=True, exist_ok=True)
    (folder / "controller.onnx").write_bytes(onnx_bytes(model, len(SENSORS)))
    (folder / "controller.toml").write_text(
        f'[network]\nfile = "controller.onnx"\ninputs = {json.dumps(SENSORS)}\noutputs = {json.dumps(ACTIONS)}\n\n'
        f'[knowledge]\nlogic = "propositional"\ntext = """{RULES}"""\n\n'
        '[[claims]]\nkind = "neural-model"\n\n'
        '[[claims]]\nkind = "fidelity"\noutputs = "logits"\nat_least = 0.95\n'
    )
    for result in nesyformal.check(folder / "controller.toml", proofs=folder / "proofs"):
        print(f"{result.claim}: {result.verdict}; {result.reason}")
    for outcome in nesyformal.recheck(folder / "proofs"):
        print(f"certificate: {outcome.status}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if len(sys.argv) > 1 else scratch))

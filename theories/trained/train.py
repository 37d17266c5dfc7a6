"""Trains the models that the theories in this folder are about: python theories/trained/train.py"""

from pathlib import Path

import torch
from torch import nn

from nesyformal.formats.torch_import import onnx_bytes

HERE = Path(__file__).parent


def fit(name, layers, x, wanted, steps):
    model = nn.Sequential(*layers)
    optimiser = torch.optim.Adam(model.parameters(), 0.03)
    for _ in range(steps):
        optimiser.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(model(x), wanted.float()).backward()
        optimiser.step()
    (HERE / f"{name}.onnx").write_bytes(onnx_bytes(model, x.shape[1]))


def alarm():
    x = torch.cartesian_prod(*[torch.tensor([False, True])] * 6)
    smoke, heat, motion, armed, test, _ = x.T
    wanted = ((smoke & heat | motion & armed) & ~test)[:, None]
    fit("alarm", [nn.Linear(6, 16), nn.ReLU(), nn.Linear(16, 1)], x.float(), wanted, 400)
    fit("alarm_tanh", [nn.Linear(6, 4), nn.Tanh(), nn.Linear(4, 1)], x.float(), wanted, 400)


def braking():
    """The data has no fast car on a dry road, so the model is free to be wrong there."""
    speed, gap, wet = torch.rand(400) * 4, torch.rand(400) * 4, torch.randint(2, (400,))
    x = torch.stack([speed, gap, wet], 1)[(speed < 2.5) | (wet == 1)]
    wanted = (x[:, 0] + x[:, 2] > x[:, 1]) | (x[:, 0] > 3)
    fit("braking", [nn.Linear(3, 12), nn.ReLU(), nn.Linear(12, 1)], x, wanted[:, None], 600)
    rows = [f"{a:.2f},{b:.2f},{c:.0f}\n" for a, b, c in x[:40].tolist()]
    (HERE / "braking.csv").write_text("speed,gap,wet\n" + "".join(rows))


if __name__ == "__main__":
    torch.manual_seed(0)
    alarm()
    braking()

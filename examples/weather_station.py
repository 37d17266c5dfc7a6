"""Learn sky conditions from sensor readings and "umbrella" reports alone, then check the model. No download.

    python examples/weather_station.py [--export DIR]

The readings are made up: humidity, pressure and light, each from 0 to 1. Nobody says what the sky was like.
"""

import argparse

import torch
from torch import nn

import nesyformal
from nesyformal import Claim, Theory
from nesyformal.learning import NeuralProgram, Prototypes, as_subject, export_subject

PROGRAM = """
nn(sensor, [R], S, [clear, cloudy, rainy]) :: sky(R, S).
t(0.5) :: forgetful.

% The report on a day with a morning and an evening reading.
day(M, E, [A, B]) :- sky(M, A), sky(E, B).
wet(M, E) :- day(M, E, Skies), member(rainy, Skies).
report(M, E, umbrella) :- wet(M, E), \\+ forgetful.
report(M, E, soaked) :- wet(M, E), forgetful.
report(M, E, sunglasses) :- day(M, E, [clear, clear]).
report(M, E, nothing) :- day(M, E, Skies), member(cloudy, Skies), \\+ member(rainy, Skies).
"""
TYPICAL = torch.tensor([[0.2, 0.8, 0.9], [0.5, 0.5, 0.4], [0.9, 0.2, 0.2]])
FORGETFUL = 0.2


def make_days(count):
    skies = torch.randint(3, (2, count))
    morning, evening = (TYPICAL[skies] + 0.06 * torch.randn(2, count, 3)).clamp(0, 1)
    reports = [
        ("nothing" if worst else "sunglasses") if worst < 2 else "soaked" if luck < FORGETFUL else "umbrella"
        for worst, luck in zip(skies.amax(0).tolist(), torch.rand(count).tolist())
    ]
    return {"M": morning, "E": evening, "Report": reports}


def train(steps=250):
    encoder = nn.Sequential(nn.Linear(3, 12), nn.ReLU(), nn.Linear(12, 4))
    decoder = nn.Sequential(nn.Linear(4, 12), nn.ReLU(), nn.Linear(12, 3), nn.Sigmoid())
    model = NeuralProgram(PROGRAM, {"sensor": Prototypes(encoder, decoder, count=3, latent_size=4)})
    optimiser = torch.optim.Adam(model.parameters(), lr=0.02)
    for _ in range(steps):
        optimiser.zero_grad()
        model.loss("report(M, E, Report)", **make_days(128)).backward()
        optimiser.step()
    return model


def main(argv=None):
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--export", metavar="DIR", help="write the model in the form that a theory file names"
    )
    options = parser.parse_args(argv)
    torch.manual_seed(0)
    model = train()
    print("learned:", model.learned_probabilities())
    print("?- sky(R, S).")
    for answer in model.query("sky(R, S)"):
        print(f"  {answer.probability:.3f}  {answer['S']:7} R = {answer['R'].numpy().round(2)}")
    print("?- report(M, E, umbrella).  % M is a clear morning")
    print(" ", model.query("report(M, E, umbrella)", M=TYPICAL[0])[0])
    if options.export:
        print("wrote", export_subject(model, options.export))

    query, day = "report(M, E, Report)", {"M": TYPICAL[:1], "E": TYPICAL[2:]}
    claims = [
        Claim("self-classified", radius=0.05),
        Claim("stable-answer", query=query, data=day, epsilon=0.05),
        Claim(
            "stable-answer", "far from the day", "refuted", query=query, data=day, epsilon=0.4, range=[0, 1]
        ),
        Claim("fidelity", query=query, data=make_days(500), at_least=0.75),
        Claim("no-shortcuts", query=query, inputs=["M", "E"]),
    ]
    results = nesyformal.check(Theory(as_subject(model), claims=claims))
    print(*results, sep="\n")
    return 0 if all(result.as_expected for result in results) else 1


if __name__ == "__main__":
    raise SystemExit(main())

"""Claims on trained models, each compared with what the torch model itself does."""

import copy
import shutil
from pathlib import Path

import numpy as np
import pytest

torch = pytest.importorskip("torch")
from torch import nn  # noqa: E402

import nesyformal  # noqa: E402
from examples import weather_station  # noqa: E402
from nesyformal import Claim, Theory  # noqa: E402
from nesyformal.cli import main  # noqa: E402
from nesyformal.errors import InputError  # noqa: E402
from nesyformal.learning import NeuralProgram, as_subject, export_subject  # noqa: E402

THEORIES = Path(__file__).parents[2] / "theories" / "prototypes"
REPORT = "report(M, E, Report)"


def check(subject, kind, **options):
    return nesyformal.check(Theory(subject, claims=[Claim(kind, **options)]), timeout=120)[0]


def test_a_box_around_the_prototypes_is_proved_or_refuted_on_the_model(weather):
    subject, net = as_subject(weather), weather.networks["sensor"]
    assert check(subject, "self-classified")
    near = check(subject, "self-classified", radius=0.05, arithmetic="real")
    assert near and len(near.parts) == 3 and "0.05" in near.bound and near.arithmetic == "real"
    far = check(subject, "self-classified", radius=1)
    assert far.verdict == "refuted"
    for index, part in enumerate(far.parts):
        latent = torch.tensor([part.counterexample.details["latent"]])
        assert (latent - net.latents()[index]).abs().max() <= 1 + 1e-6
        assert net(net.decoder(latent)).argmax() != index


def test_a_prototype_that_is_read_as_another_is_found(weather):
    broken = copy.deepcopy(weather)
    last = broken.networks["sensor"].decoder[2]
    last.weight.data *= 0
    last.bias.data = weather_station.TYPICAL[1].logit()
    result = check(as_subject(broken), "self-classified")
    assert [part.verdict for part in result.parts] == ["refuted", "proved", "refuted"]


@pytest.mark.parametrize(("epsilon", "verdict"), [(0.09, "proved"), (0.11, "refuted")])
def test_stability_is_of_the_answer_and_not_of_each_networks_choice(epsilon, verdict):
    # `any` is likelier than not while (1 − p)² < 1/2, though each network says "no" throughout.
    text = "nn(net, [X]) :: on(X). any(X, Y) :- on(X); on(Y)."
    model = NeuralProgram(text, {"net": nn.Sigmoid()})
    centre = torch.tensor([[1 - 0.5**0.5]]).logit() + 0.1
    data = {"X": centre, "Y": centre}
    result = check(
        as_subject(model, {"net": [1]}), "stable-answer", query="any(X, Y)", data=data, epsilon=epsilon
    )
    assert result.verdict == verdict
    if verdict == "refuted":
        inputs = {name: torch.tensor([row]) for name, row in result.counterexample.details["inputs"].items()}
        assert model.probability("any(X, Y)", **inputs) <= 0.5


def test_the_graph_of_a_query_computes_the_models_probabilities():
    from nesyformal.claims.prototypes.stable_answer import contests
    from nesyformal.context import Context
    from nesyformal.tensor.evaluate import evaluate

    class Part(nn.Sequential):
        def forward(self, inputs):
            return super().forward(inputs)[:, :2]

    text = """nn(net, [X], Y, [0,1,2]) :: digit(X, Y). nn(part, [X], Y, [0,1]) :: bit(X, Y).
              nn(embed, [X], E) :: embedding(X, E). t(0.3)::noisy. 0.2::guess(0); 0.7::guess(1).
              f(X, Y, Z) :- embedding(X, E), digit(E, A), bit(Y, B), \\+ noisy, Z is A + B.
              f(X, Y, Z) :- guess(Z), \\+ bit(Y, 0), \\+ bit(Y, 1)."""
    torch.manual_seed(0)
    net, part = (kind(nn.Linear(2, 3), nn.Softmax(1)) for kind in (nn.Sequential, Part))
    model = NeuralProgram(text, {"net": net, "part": part, "embed": nn.Linear(2, 2)})
    nn.init.normal_(model.learned.logits[0])
    x, y = torch.randn(2, 20, 2)
    values, table = model.distribution("f(X, Y, Z)", X=x, Y=y)
    expected = table.detach()[:, np.argsort([value["Z"] for value in values])]
    claim = Claim("stable-answer", query="f(X, Y, Z)", data={"X": x[:1], "Y": y[:1]}, epsilon=0)
    graph = contests(Context(Theory(as_subject(model)), print), claim)[0].problem.graph
    points = torch.cat([x, y], 1).numpy()
    np.testing.assert_allclose(evaluate(graph, points), expected, atol=1e-6)
    np.testing.assert_allclose(graph.original(points), expected, atol=1e-6)


def test_fidelity_is_the_mean_probability_of_the_labels(weather):
    torch.manual_seed(1)
    days, subject = weather_station.make_days(40), as_subject(weather)
    chances = weather.probability(REPORT, **days).detach()
    for needed, verdict in ((chances.mean() - 1e-4, "proved"), (chances.mean() + 1e-4, "refuted")):
        result = check(subject, "fidelity", query=REPORT, data=days, at_least=float(needed))
        assert (result.verdict, float(result.value)) == (
            verdict,
            pytest.approx(chances.mean().item(), abs=1e-6),
        )
    assert result.counterexample.states[0]["example"] == chances.argmin()


def test_fidelity_is_exact_at_its_threshold():
    text = "nn(net, [X], Y, [0,1,2]) :: digit(X, Y). 0.1::some(X) :- digit(X, _)."
    subject = as_subject(NeuralProgram(text, {"net": nn.Softmax(1)}), {"net": [3]})
    options = {"query": "some(X)", "data": {"X": [[0.3, 1.7, -2.1], [1.0, 0.1, 0.2]]}}
    result = check(subject, "fidelity", at_least="1/10", **options)
    assert result and (str(result.value), result.arithmetic) == ("1/10", "exact")
    assert not check(subject, "fidelity", at_least="0.10000000000000000001", **options)


def test_a_deepproblog_model_is_a_subject():
    pytest.importorskip("deepproblog.model")
    from deepproblog.model import Model
    from deepproblog.network import Network

    text = "nn(net, [X], Y, [0,1]) :: bit(X, Y). t(0.5) :: sure. one(X) :- bit(X, 1), sure."
    model = Model(text, [Network(nn.Softmax(0), "net")], load=False)
    model.parameters[0] = 0.75
    options = {"query": "one(X)", "data": {"X": [[0.0, 0.0]]}, "at_least": 0.3}
    assert float(check(as_subject(model, {"net": (2,)}), "fidelity", **options).value) == pytest.approx(3 / 8)
    with pytest.raises(InputError, match="give as_subject the shape"):
        check(as_subject(model), "fidelity", **options)


def test_the_shipped_theories_recheck_and_go_stale(tmp_path, weather):
    shutil.copytree(THEORIES, tmp_path / "theories")
    results = nesyformal.check(tmp_path / "theories", proofs=tmp_path / "proofs")
    assert len(results) == 8 and all(result.as_expected for result in results)
    # The evens and the odds each have one free digit, which can be 1 to 6.
    assert [result.value for result in results[:3]] == [0, 1, 6 * 6 - 1]
    assert main(["recheck", str(tmp_path / "proofs")]) == 0
    retrained = copy.deepcopy(weather)
    retrained.networks["sensor"].encoder[0].bias.data += 0.001
    export_subject(retrained, tmp_path / "retrained")
    shutil.copy(tmp_path / "retrained" / "network1.onnx", tmp_path / "theories" / "weather")
    assert main(["recheck", str(tmp_path / "proofs")]) == 1


def test_an_exported_model_and_an_archive_give_the_same_fidelity(tmp_path, weather):
    days = weather_station.make_days(20)
    np.savez(tmp_path / "days.npz", **{name: np.asarray(column) for name, column in days.items()})
    export_subject(weather, tmp_path / "model")
    (tmp_path / "theory.toml").write_text(
        f'network.file = "model/network.json"\n[[claims]]\nkind = "fidelity"\nquery = "{REPORT}"\n'
        'data = "days.npz"\nat_least = 0'
    )
    (result,) = nesyformal.check(tmp_path / "theory.toml")
    assert float(result.value) == pytest.approx(weather.probability(REPORT, **days).mean().item(), abs=1e-5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"epsilon": -1}, "negative"),
        ({"data": {"R": [[0.5, 0.5]]}}, "takes 3 numbers"),
        ({"data": {"R": [[0.5, 0.5, float("nan")]]}}, "NaN"),
        ({"data": {"r": [[0.5, 0.5, 0.5]]}}, "did you mean 'R'"),
        ({"range": [0.6, 1]}, "outside `range`"),
        ({"query": "sky(R"}, "cannot read the query"),
    ],
)
def test_mistakes_are_explained(weather, options, message):
    usual = {"query": "sky(R, S)", "data": {"R": [[0.5, 0.5, 0.5]]}, "epsilon": 0.01}
    with pytest.raises(InputError, match=message):
        check(as_subject(weather), "stable-answer", **(usual | options))


def test_a_theory_loads_no_other_prolog_file(tmp_path):
    (tmp_path / "more.pl").write_text("a.")
    (tmp_path / "main.pl").write_text(":- consult('more.pl').")
    (tmp_path / "theory.toml").write_text('[network]\ntype = "deepproblog"\nprogram = "main.pl"')
    with pytest.raises(InputError, match="put its clauses into the program"):
        nesyformal.load_theory(tmp_path / "theory.toml")

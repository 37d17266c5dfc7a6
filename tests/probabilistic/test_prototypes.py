"""One model, trained on one query, answers the others."""

import gzip
import http.server
import json
import threading
from functools import partial

import pytest

torch = pytest.importorskip("torch")
from torch import nn  # noqa: E402

from examples import mnist_addition, weather_station  # noqa: E402
from nesyformal.errors import InputError  # noqa: E402
from nesyformal.learning import NeuralProgram, Prototypes  # noqa: E402

SKIES = ["clear", "cloudy", "rainy"]
TYPICAL = weather_station.TYPICAL


def test_any_argument_may_be_unbound(weather):
    assert weather.query("sky(R, cloudy)", R=TYPICAL[1])[0].probability > 0.95
    assert weather.query("sky(R, S)", R=TYPICAL[2])[0]["S"] == "rainy"
    (generated,) = weather.query("sky(R, clear)")
    torch.testing.assert_close(generated["R"], TYPICAL[0], atol=0.05, rtol=0)
    every = weather.query("sky(R, S)")
    assert sorted(answer["S"] for answer in every) == SKIES
    for answer in every:
        given = weather.query("sky(R, S)", R=answer["R"], S=answer["S"])[0]
        assert given.probability == pytest.approx(answer.probability) and given.probability > 0.95
    assert dict(weather.learned_probabilities())["forgetful"] == pytest.approx(0.2, abs=0.05)


def test_groundings_are_ranked_and_sampled(weather):
    def sky(reading):
        return int(torch.cdist(reading[None], TYPICAL).argmin())

    pairs = {(sky(a["M"]), sky(a["E"])) for a in weather.query("report(M, E, nothing)")}
    assert pairs == {(0, 1), (1, 0), (1, 1)}
    ranked = weather.query("report(M, E, umbrella)", E=TYPICAL[0])
    assert sky(ranked[0]["M"]) == 2 and len(ranked) == 3 and ranked[1].probability < 0.05
    torch.manual_seed(0)
    drawn = torch.stack(
        [answer["M"] for answer in weather.sample("report(M, E, umbrella)", 20, E=TYPICAL[0])]
    )
    assert [*map(sky, drawn)] == [2] * 20 and len(drawn.unique(dim=0)) == 20
    assert weather.training


@pytest.mark.parametrize("custom", [False, True])
def test_the_probability_weighs_both_similarities(custom):
    def nearness(left, right):
        return 1 - torch.cdist(left, right)

    torch.manual_seed(0)
    options = {"latent_similarity": nearness, "instance_similarity": nearness} if custom else {}
    net, x = Prototypes(nn.Linear(5, 2), nn.Linear(2, 5), 3, 2, temperature=0.5, **options), torch.rand(4, 5)
    if custom:
        scores = nearness(net.encoder(x), net.positions) + nearness(x, net.decoder(net.positions))
    else:
        decoded = net.decoder(net.positions / net.positions.norm(dim=1, keepdim=True))
        scores = torch.cosine_similarity(net.encoder(x)[:, None], net.positions, dim=2)
        scores = scores + 1 - (x[:, None] - decoded).square().mean(2)
    torch.testing.assert_close(net(x), (scores / 0.5).softmax(1))
    torch.testing.assert_close(net.probabilities_and_penalty(x)[0], net(x))


def test_parts_that_do_not_fit_are_explained():
    with pytest.raises(InputError, match="has 2 prototypes"):
        NeuralProgram(weather_station.PROGRAM, {"sensor": Prototypes(nn.Linear(3, 4), nn.Linear(4, 3), 2, 4)})
    with pytest.raises(InputError, match="the latent size"):
        Prototypes(nn.Linear(3, 5), nn.Linear(4, 3), 2, 4)(TYPICAL)
    with pytest.raises(InputError, match="the decoder gives"):
        Prototypes(nn.Linear(3, 4), nn.Linear(4, 6), 2, 4)(TYPICAL)


@pytest.fixture
def tiny_mnist(tmp_path):
    folder = tmp_path / "mnist"
    folder.mkdir()
    for part, count in (("train", 48), ("t10k", 12)):
        pixels = torch.randint(256, (count * 784,), generator=torch.Generator().manual_seed(0))
        (folder / f"{part}-images-idx3-ubyte.gz").write_bytes(
            gzip.compress(bytes(16) + bytes(pixels.tolist()))
        )
        labels = bytes(k % 10 for k in range(count))
        (folder / f"{part}-labels-idx1-ubyte.gz").write_bytes(gzip.compress(bytes(8) + labels))
    return folder


@pytest.mark.parametrize("digits", ["1", "2"])
def test_the_mnist_example_runs(tiny_mnist, tmp_path, capsys, digits):
    picture = tmp_path / "digits.png"
    options = ["--digits", digits, "--json", "--epochs", "1", "--picture", str(picture)]
    mnist_addition.main(["--data", str(tiny_mnist), *options])
    printed = json.loads(capsys.readouterr().out)
    assert all(0 <= printed[f"{part}_accuracy"] <= 1 for part in ("digit", "sum", "generated"))
    assert printed["examples_per_second"] > 0 and picture.read_bytes()[1:4] == b"PNG"


def test_the_carry_program_gives_the_probability_of_the_whole_sum():
    torch.manual_seed(0)
    model = NeuralProgram(mnist_addition.PROGRAM, {"reader": nn.Identity(), "given": nn.Identity()})
    digits, beliefs = torch.randint(10, (6, 2, 2)), torch.rand(6, 2, 2, 10).softmax(3)
    numbers = (beliefs[:, :, 0, :, None] * beliefs[:, :, 1, None, :]).flatten(2)
    sums = (digits @ torch.tensor([10, 1])).sum(1)
    fits = torch.arange(100)[:, None] + torch.arange(100) == sums[:, None, None]
    expected = (numbers[:, 0, :, None] * numbers[:, 1, None, :] * fits).sum((1, 2))
    loss = mnist_addition.sum_loss(model, beliefs, mnist_addition.add_up(digits))
    torch.testing.assert_close(loss, -expected.log().mean() / 2)


def test_downloads_are_verified(tiny_mnist, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tiny_mnist)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        mirror, cache = f"http://127.0.0.1:{server.server_port}", tmp_path / "cache"
        try:
            with pytest.raises(InputError, match="wrong checksum"):
                mnist_addition.download(cache, mirror)
            assert not cache.exists()
            with pytest.raises(InputError, match="cannot download"):
                mnist_addition.download(cache, mirror + "/missing")
            sums = {path.name: mnist_addition.checksum(path.read_bytes()) for path in tiny_mnist.iterdir()}
            monkeypatch.setattr(mnist_addition, "SHA256", sums)
            mnist_addition.download(cache, mirror)
            (cache / "t10k-labels-idx1-ubyte.gz").write_bytes(b"damaged")
            assert len(mnist_addition.read_mnist(mnist_addition.download(cache, mirror), "t10k")[1]) == 12
        finally:
            server.shutdown()


def test_the_checksums_are_those_of_mnist(corpus):
    for name, expected in mnist_addition.SHA256.items():
        assert mnist_addition.checksum((corpus / "mnist" / name).read_bytes()) == expected

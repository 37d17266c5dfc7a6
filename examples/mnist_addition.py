"""Learn to read and to draw digits from the sums of handwritten numbers alone.

    python examples/mnist_addition.py [--data DIR] [--digits N] [--json]

No image is ever labelled. Afterwards the same model answers digit(image, D), digit(I, 3), digit(I, D) and
addition(I, J, 7). MNIST is by Yann LeCun, Corinna Cortes and Christopher Burges.
"""

import argparse
import gzip
import hashlib
import json
import struct
import sys
import time
import urllib.request
import zlib
from pathlib import Path

import numpy as np
import torch
from rich.console import Console
from rich.progress import track
from torch import nn
from torch.nn.functional import cross_entropy, one_hot, pad

from nesyformal.errors import InputError
from nesyformal.formats.files import read_bytes, write_atomically
from nesyformal.learning import NeuralProgram, Prototypes

PROGRAM = """
nn(reader, [X], Y, [0,...,9]) :: digit(X, Y).
addition(X, Y, Z) :- digit(X, A), digit(Y, B), Z is A + B.

% The digits of a long sum come in as one-hot inputs, so one circuit serves every sum of that length.
nn(given, [S], D, [0,...,9]) :: written(S, D).
long_addition([], [], [], 0).
long_addition([X|Xs], [Y|Ys], [S|Ss], Carry) :-
    long_addition(Xs, Ys, Ss, Carried), addition(X, Y, Z),
    D is (Z + Carried) mod 10, written(S, D), Carry is (Z + Carried) // 10.
"""

MIRROR = "https://ossci-datasets.s3.amazonaws.com/mnist"
# Of the unpacked files, as copies of MNIST are compressed in different ways.
SHA256 = {
    "t10k-images-idx3-ubyte.gz": "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
    "t10k-labels-idx1-ubyte.gz": "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2",
    "train-images-idx3-ubyte.gz": "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",
    "train-labels-idx1-ubyte.gz": "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
}
# These settings were chosen with the last 10,000 training images held out (--validate), not on the test set.
EPOCHS = 8
IMAGES_PER_STEP = 128
LATENT_SIZE = 16
SPREAD = 0.075
HELD_OUT = 10_000

console = Console(stderr=True)


def checksum(packed):
    try:
        return hashlib.sha256(zlib.decompressobj(wbits=31).decompress(packed, 50_000_000)).hexdigest()
    except zlib.error:
        return None


def download(folder, mirror):
    for name, expected in SHA256.items():
        path = folder / name
        if path.is_file() and checksum(path.read_bytes()) == expected:
            continue
        console.print(f"Downloading {name} to {folder}", markup=False)
        try:
            with urllib.request.urlopen(f"{mirror.rstrip('/')}/{name}", timeout=60) as response:
                content = response.read(20_000_000)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot download {name}: {error}", "pass --data DIR, or --mirror URL") from None
        if checksum(content) != expected:
            raise InputError(
                f"the download of {name} has the wrong checksum", "try again, or pass --mirror URL"
            )
        write_atomically(path, content)
    return folder


def read_mnist(folder, part):
    """Images in [0, 1], and their labels."""
    arrays = []
    for name, header, shape in (("images-idx3", 16, (-1, 1, 28, 28)), ("labels-idx1", 8, (-1,))):
        path = folder / f"{part}-{name}-ubyte.gz"
        content = read_bytes(path)
        try:
            arrays.append(
                torch.tensor(np.frombuffer(gzip.decompress(content), np.uint8, offset=header).reshape(shape))
            )
        except (OSError, EOFError, ValueError, zlib.error) as error:
            raise InputError(f"this is not an MNIST file: {error}", "download it again", str(path)) from None
    if len(arrays[0]) != len(arrays[1]):
        raise InputError(f"the {part} images and labels differ in number", "download them again", str(folder))
    return arrays[0] / 255, arrays[1].long()


class RandomShift(nn.Module):
    """By up to two pixels, in training. It sits in the encoder so that the decoder learns centred, sharp digits."""

    def forward(self, images):
        if not self.training:
            return images
        windows = pad(images, (2, 2, 2, 2)).unfold(2, 28, 1).unfold(3, 28, 1)
        down, right = torch.randint(5, (2, len(images)))
        return windows[torch.arange(len(images)), :, down, right]


def make_encoder(outputs=LATENT_SIZE):
    def activated(*layers):
        return [*layers, nn.BatchNorm2d(layers[0].out_channels), nn.ReLU(inplace=True)]

    return nn.Sequential(
        RandomShift(),
        *activated(nn.Conv2d(1, 16, 5, stride=2, padding=2, bias=False)),
        *activated(nn.Conv2d(16, 32, 3, padding=1, bias=False), nn.MaxPool2d(2)),
        *activated(nn.Conv2d(32, 64, 3, bias=False)),
        *activated(nn.Conv2d(64, 64, 3, bias=False)),
        nn.Flatten(),
        nn.Linear(64 * 3 * 3, outputs),
    ).to(memory_format=torch.channels_last)


def make_networks():
    decoder = nn.Sequential(
        nn.Linear(LATENT_SIZE, 256),
        nn.ReLU(),
        nn.Linear(256, 28 * 28),
        nn.Sigmoid(),
        nn.Unflatten(1, (1, 28, 28)),
    )
    return {
        "reader": Prototypes(make_encoder(), decoder, 10, LATENT_SIZE, spread=SPREAD),
        "given": nn.Identity(),
    }


def in_pairs(tensor, digits):
    """(examples, 2, digits, ...), with each image used once."""
    count = len(tensor) // (2 * digits)
    if not count:
        raise InputError(f"there are too few images for {digits}-digit sums", "lower --digits")
    return tensor[: count * 2 * digits].unflatten(0, (count, 2, digits))


def add_up(numbers):
    """The digits of each sum, the carry first."""
    columns = pad(numbers.sum(1), (1, 0))
    for place in range(columns.shape[1] - 1, 0, -1):
        columns[:, place - 1] += columns[:, place] // 10
    return columns % 10


def sum_loss(model, images, sums):
    if images.shape[2] == 1:
        return model.loss(
            "addition(X, Y, Z)", X=images[:, 0, 0], Y=images[:, 1, 0], Z=10 * sums[:, 0] + sums[:, 1]
        )
    return model.loss(
        "long_addition(Xs, Ys, Ss, Carry)",
        weight=1 / images.shape[2],
        Xs=images[:, 0].unbind(1),
        Ys=images[:, 1].unbind(1),
        Ss=one_hot(sums[:, 1:], 10).float().unbind(1),
        Carry=sums[:, 0],
    )


def digit_loss(model, images, labels):
    return model.loss("digit(X, D)", X=images, D=labels)


def train(model, loss, images, labels, epochs, description):
    """Returns the examples per second, the grounding and compiling of the query included."""
    size = max(1, IMAGES_PER_STEP * 28 * 28 // images[0].numel())
    batches = [batch for _ in range(epochs) for batch in torch.randperm(len(images)).split(size)]
    optimiser = torch.optim.AdamW(model.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=len(batches))
    start = time.perf_counter()
    for batch in track(batches, description, console=console):
        optimiser.zero_grad()
        loss(model, images[batch], labels[batch]).backward()
        optimiser.step()
        schedule.step()
    model.eval()
    return epochs * len(images) / (time.perf_counter() - start)


def train_judge(images, labels):
    """An ordinary classifier, of another shape and trained on labels, to read what the model draws."""
    judge = nn.Sequential(
        RandomShift(),
        *(nn.Conv2d(1, 12, 5), nn.MaxPool2d(2), nn.ReLU(), nn.Conv2d(12, 24, 5), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Flatten(), nn.Linear(24 * 4 * 4, 96), nn.ReLU(), nn.Linear(96, 10)),
    ).to(memory_format=torch.channels_last)
    train(
        judge, lambda net, x, y: cross_entropy(net(x), y), images, labels, 2, "Training a separate classifier"
    )
    return judge


def share(matches):
    return int(matches.sum()) / len(matches)


def variety(images, labels):
    """How far the pixels of an image stray from the mean image of its digit."""
    return float(torch.cat([images[labels == d] - images[labels == d].mean(0) for d in range(10)]).std())


@torch.no_grad()
def evaluate(model, judge, images, labels, digits):
    reader = model.networks["reader"]
    read = torch.tensor([d for part in images.split(256) for d in model.predict("digit(X, D)", X=part)])
    sums = add_up(in_pairs(labels, digits))
    if digits == 1:
        parts = in_pairs(images, 1).split(128)
        totals = [
            z for part in parts for z in model.predict("addition(X, Y, Z)", X=part[:, 0, 0], Y=part[:, 1, 0])
        ]
        right = torch.tensor(totals) == 10 * sums[:, 0] + sums[:, 1]
    else:
        # Long sums are too many to rank, so the answer is the sum of the likeliest digits.
        right = (add_up(in_pairs(read, digits)) == sums).all(1)
    samples = torch.cat([reader.sample(digit, 100) for digit in range(10)])
    intended = torch.arange(10).repeat_interleave(100)
    return {
        "digit_accuracy": share(read == labels),
        "sum_accuracy": share(right),
        "generated_accuracy": share(judge(samples).argmax(1) == intended),
        "generated_variety": variety(samples, intended) / variety(images, labels),
        "prototypes_read_as_themselves": int(
            (reader(reader.instances()).argmax(1) == torch.arange(10)).sum()
        ),
    }


def draw(model, path):
    """A greyscale PNG. The top row answers digit(I, D), as in the paper's Figure 1; samples follow."""
    top = torch.stack([answer["I"] for answer in sorted(model.query("digit(I, D)"), key=lambda a: a["D"])])
    samples = torch.stack([model.networks["reader"].sample(digit, 5) for digit in range(10)], 1)
    grid = torch.cat([top[None], samples])[:, :, 0].transpose(1, 2).reshape(-1, 280)
    pixels = (255 * grid).byte().repeat_interleave(3, 0).repeat_interleave(3, 1)
    header = struct.pack(">2I5B", *reversed(pixels.shape), 8, 0, 0, 0, 0)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(pad(pixels, (1, 0)).numpy().tobytes()), b"IEND")
    framed = [
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    ]
    write_atomically(path, b"\x89PNG\r\n\x1a\n" + b"".join(framed))


def positive(text):
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_arguments(argv):
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--data", type=Path, metavar="DIR", help="MNIST's four .gz files (default: download them)"
    )
    parser.add_argument(
        "--digits", type=positive, default=1, metavar="N", help="digits in each number (default 1)"
    )
    parser.add_argument("--json", action="store_true", help="print the results as one JSON object")
    parser.add_argument("--epochs", type=positive, default=EPOCHS, help=f"default {EPOCHS}")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--labels", action="store_true", help="train on digit labels instead of sums")
    parser.add_argument(
        "--validate", action="store_true", help="score held-out training images, not the test set"
    )
    parser.add_argument("--picture", type=Path, default=Path("digits.png"), help="default digits.png")
    parser.add_argument("--save", type=Path, metavar="FILE.npz", help="keep the trained model")
    parser.add_argument("--mirror", default=MIRROR, metavar="URL", help="where to download from")
    return parser.parse_args(argv)


def main(argv=None):
    options = parse_arguments(argv)
    folder = options.data or download(Path.home() / ".cache" / "nesyformal" / "mnist", options.mirror)
    images, labels = read_mnist(folder, "train")
    if options.validate:
        test = images[-HELD_OUT:], labels[-HELD_OUT:]
        images, labels = images[:-HELD_OUT], labels[:-HELD_OUT]
    else:
        test = read_mnist(folder, "t10k")
    in_pairs(test[1], options.digits)
    torch.manual_seed(options.seed)
    model = NeuralProgram(PROGRAM, make_networks())
    if options.labels:
        speed = train(model, digit_loss, images, labels, options.epochs, "Training on digit labels")
    else:
        order = in_pairs(torch.randperm(len(images)), options.digits)
        speed = train(
            model, sum_loss, images[order], add_up(labels[order]), options.epochs, "Training on sums"
        )
    if options.save:
        model.save(options.save)
    results = evaluate(model, train_judge(images, labels), *test, options.digits) | {
        "examples_per_second": speed
    }
    if options.json:
        print(json.dumps(results))
    else:
        print(*(f"{name}: {value:.4g}" for name, value in results.items()), sep="\n")
        print("?- addition(I, J, 7).", *model.query("addition(I, J, 7)"), sep="\n  ")
        best = model.query("addition(I, J, 8)", J=test[0][0])[:3]
        print(f"?- addition(I, J, 8).  % J is an image of a {test[1][0]}", *best, sep="\n  ")
    draw(model, options.picture)
    console.print(f"The generated digits are in {options.picture}", markup=False)


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)

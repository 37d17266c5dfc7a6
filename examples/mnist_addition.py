"""Learn to read and to draw digits from the sums of handwritten numbers alone.

    python examples/mnist_addition.py [--data DIR] [--digits N] [--json]

The model never sees the label of an image. Afterwards it answers digit(image, D), digit(I, 3), digit(I, D) and
addition(I, J, 7). MNIST is by Yann LeCun, Corinna Cortes and Christopher Burges.
"""

import argparse
import gzip
import hashlib
import io
import json
import sys
import time
import urllib.request
import zlib
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from rich.console import Console
from rich.progress import track
from torch import nn
from torch.nn.functional import cross_entropy, one_hot, pad

from nesyformal.errors import InputError
from nesyformal.formats.files import read_bytes, write_atomically
from nesyformal.learning import NeuralProgram, Prototypes

# These settings were chosen with the last 10,000 training images held out (--validate), not on the test set.
EPOCHS = 8
IMAGES_PER_STEP = 128
LEARNING_RATE = 4e-3
LATENT_SIZE = 16
SPREAD = 0.075
HELD_OUT = 10_000

console = Console(stderr=True, markup=False)

# --- The model: a program and its networks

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


class RandomShift(nn.Module):
    """By up to two pixels, in training. It sits in the encoder so that the decoder learns centred, sharp digits."""

    def forward(self, images):
        if not self.training:
            return images
        windows = pad(images, (2, 2, 2, 2)).unfold(2, 28, 1).unfold(3, 28, 1)
        down, right = torch.randint(5, (2, len(images)))
        return windows[torch.arange(len(images)), :, down, right]


def make_encoder(outputs=LATENT_SIZE):
    def activated(convolution, *pooling):
        return [convolution, *pooling, nn.BatchNorm2d(convolution.out_channels), nn.ReLU(inplace=True)]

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
    reader = Prototypes(make_encoder(), decoder, count=10, latent_size=LATENT_SIZE, spread=SPREAD)
    return {"reader": reader, "given": nn.Identity()}


# --- Training


def in_pairs(tensor, digits):
    """Pairs of numbers, shaped (examples, 2, digits, ...), with each image used once."""
    count = len(tensor) // (2 * digits)
    return tensor[: count * 2 * digits].unflatten(0, (count, 2, digits))


def add_up(pairs):
    """The digits of each sum, the carry first."""
    columns = pad(pairs.sum(1), (1, 0))
    for place in range(columns.shape[1] - 1, 0, -1):
        columns[:, place - 1] += columns[:, place] // 10
    return columns % 10


def sum_loss(model, pairs, sums):
    left, right = pairs[:, 0].unbind(1), pairs[:, 1].unbind(1)
    if len(left) == 1:
        return model.loss("addition(X, Y, Z)", X=left[0], Y=right[0], Z=10 * sums[:, 0] + sums[:, 1])
    written = one_hot(sums[:, 1:], 10).float().unbind(1)
    query = "long_addition(Xs, Ys, Ss, Carry)"
    return model.loss(query, weight=1 / len(left), Xs=left, Ys=right, Ss=written, Carry=sums[:, 0])


def digit_loss(model, images, labels):
    return model.loss("digit(X, D)", X=images, D=labels)


def train(model, loss, inputs, labels, epochs, description):
    """Returns the examples per second, the grounding and compiling of the query included."""
    size = max(1, IMAGES_PER_STEP * 28 * 28 // inputs[0].numel())
    batches = [batch for _ in range(epochs) for batch in torch.randperm(len(inputs)).split(size)]
    optimiser = torch.optim.AdamW(model.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, total_steps=len(batches))
    start = time.perf_counter()
    for batch in track(batches, description, console=console):
        optimiser.zero_grad()
        loss(model, inputs[batch], labels[batch]).backward()
        optimiser.step()
        schedule.step()
    model.eval()
    return epochs * len(inputs) / (time.perf_counter() - start)


# --- What the trained model can do


def reading_scores(model, images, labels, digits):
    read = torch.tensor([d for part in images.split(256) for d in model.predict("digit(X, D)", X=part)])
    sums = add_up(in_pairs(labels, digits))
    if digits == 1:
        parts = zip(images[0:-1:2].split(128), images[1::2].split(128))
        totals = [z for x, y in parts for z in model.predict("addition(X, Y, Z)", X=x, Y=y)]
        right = torch.tensor(totals) == 10 * sums[:, 0] + sums[:, 1]
    else:  # long sums are too many to rank, so the answer is the sum of the likeliest digits
        right = (add_up(in_pairs(read, digits)) == sums).all(1)
    return {"digit_accuracy": share(read == labels), "sum_accuracy": share(right)}


@torch.no_grad()
def drawing_scores(reader, judge, images, labels):
    intended = torch.arange(10).repeat_interleave(100)
    samples = torch.cat([reader.sample(digit, 100) for digit in range(10)])
    reread = reader(reader.instances()).argmax(1)
    return {
        "generated_accuracy": share(judge(samples).argmax(1) == intended),
        "generated_variety": variety(samples, intended) / variety(images, labels),
        "prototypes_read_as_themselves": int((reread == torch.arange(10)).sum()),
    }


def train_judge(images, labels):
    """An ordinary classifier, of another shape and trained on labels, to read what the model draws."""
    judge = nn.Sequential(
        RandomShift(),
        *(nn.Conv2d(1, 12, 5), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Conv2d(12, 24, 5), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Flatten(), nn.Linear(24 * 4 * 4, 96), nn.ReLU(), nn.Linear(96, 10)),
    ).to(memory_format=torch.channels_last)
    train(judge, lambda net, x, y: cross_entropy(net(x), y), images, labels, 2, "Training a separate judge")
    return judge


def share(matches):
    return int(matches.sum()) / len(matches)


def variety(images, labels):
    """How far the pixels of an image stray from the mean image of its digit."""
    return float(torch.cat([images[labels == d] - images[labels == d].mean(0) for d in range(10)]).std())


def show_queries(model, image, label):
    print("?- addition(I, J, 7).", *model.query("addition(I, J, 7)"), sep="\n  ")
    likeliest = model.query("addition(I, J, 8)", J=image)[:3]
    print(f"?- addition(I, J, 8).  % J is an image of a {label}", *likeliest, sep="\n  ")


def draw(model, path):
    """The top row answers digit(I, D), as in the paper's Figure 1. Five rows of samples follow."""
    answers = sorted(model.query("digit(I, D)"), key=lambda answer: answer["D"])
    columns = [[answer["I"], *model.networks["reader"].sample(answer["D"], 5)] for answer in answers]
    grid = np.block([[image[0].numpy() for image in row] for row in zip(*columns)])
    picture = Image.fromarray((255 * grid).astype(np.uint8).repeat(3, 0).repeat(3, 1))
    picture.save(content := io.BytesIO(), "PNG")
    write_atomically(path, content.getvalue())
    console.print(f"The generated digits are in {path}")


# --- MNIST

MIRROR = "https://ossci-datasets.s3.amazonaws.com/mnist"
# Of the unpacked files, as copies of MNIST are compressed in different ways.
SHA256 = {
    "t10k-images-idx3-ubyte.gz": "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
    "t10k-labels-idx1-ubyte.gz": "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2",
    "train-images-idx3-ubyte.gz": "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",
    "train-labels-idx1-ubyte.gz": "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
}
MOST_BYTES = 50_000_000


def checksum(packed):
    try:
        return hashlib.sha256(zlib.decompressobj(wbits=31).decompress(packed, MOST_BYTES)).hexdigest()
    except zlib.error:
        return None


def download(folder, mirror):
    for name, expected in SHA256.items():
        path = folder / name
        if path.is_file() and checksum(path.read_bytes()) == expected:
            continue
        console.print(f"Downloading {name} to {folder}")
        try:
            with urllib.request.urlopen(f"{mirror.rstrip('/')}/{name}", timeout=60) as response:
                content = response.read(MOST_BYTES)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot download {name}: {error}", "pass --data DIR, or --mirror URL") from None
        if checksum(content) != expected:
            raise InputError(f"the downloaded {name} has the wrong checksum", "retry, or pass --mirror URL")
        write_atomically(path, content)
    return folder


def read_idx(path, header, shape):
    packed = read_bytes(path)
    try:
        return torch.tensor(np.frombuffer(gzip.decompress(packed), np.uint8, offset=header).reshape(shape))
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise InputError(f"this is not an MNIST file: {error}", "download it again", str(path)) from None


def read_mnist(folder, part):
    """Images with pixels from 0 to 1, and their labels."""
    images = read_idx(folder / f"{part}-images-idx3-ubyte.gz", header=16, shape=(-1, 1, 28, 28))
    labels = read_idx(folder / f"{part}-labels-idx1-ubyte.gz", header=8, shape=(-1,))
    if len(images) != len(labels):
        raise InputError(f"the {part} images and labels differ in number", "download them again", str(folder))
    return images / 255, labels.long()


def training_and_test_sets(options):
    folder = options.data or download(Path.home() / ".cache" / "nesyformal" / "mnist", options.mirror)
    images, labels = read_mnist(folder, "train")
    if options.validate:
        return (images[:-HELD_OUT], labels[:-HELD_OUT]), (images[-HELD_OUT:], labels[-HELD_OUT:])
    return (images, labels), read_mnist(folder, "t10k")


# --- The command line


def positive(text):
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_arguments(argv):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    option = parser.add_argument
    option("--data", type=Path, metavar="DIR", help="MNIST's four .gz files (default: download them)")
    option("--digits", type=positive, default=1, metavar="N", help="digits in each number (default 1)")
    option("--json", action="store_true", help="print the results as one JSON object")
    option("--epochs", type=positive, default=EPOCHS, help=f"default {EPOCHS}")
    option("--seed", type=int, default=0, help="default 0")
    option("--labels", action="store_true", help="train on digit labels instead of sums")
    option("--validate", action="store_true", help="score held-out training images, not the test set")
    option("--picture", type=Path, default=Path("digits.png"), help="default digits.png")
    option("--save", type=Path, metavar="FILE.npz", help="keep the trained model")
    option("--mirror", default=MIRROR, metavar="URL", help="where to download from")
    return parser.parse_args(argv)


def main(argv=None):
    options = parse_arguments(argv)
    (images, labels), (test_images, test_labels) = training_and_test_sets(options)
    if min(len(images), len(test_images)) < 2 * options.digits:
        raise InputError(f"there are too few images for {options.digits}-digit sums", "lower --digits")

    torch.manual_seed(options.seed)
    model = NeuralProgram(PROGRAM, make_networks())
    if options.labels:
        speed = train(model, digit_loss, images, labels, options.epochs, "Training on digit labels")
    else:
        order = in_pairs(torch.randperm(len(images)), options.digits)
        sums = add_up(labels[order])
        speed = train(model, sum_loss, images[order], sums, options.epochs, "Training on sums")
    if options.save:
        model.save(options.save)

    results = {
        **reading_scores(model, test_images, test_labels, options.digits),
        **drawing_scores(model.networks["reader"], train_judge(images, labels), test_images, test_labels),
        "examples_per_second": speed,
    }
    if options.json:
        print(json.dumps(results))
    else:
        print(*(f"{name}: {value:.4g}" for name, value in results.items()), sep="\n")
        show_queries(model, test_images[0], test_labels[0])
    draw(model, options.picture)


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)

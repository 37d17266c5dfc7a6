"""Accuracy of the prototype model, from whole runs of examples/mnist_addition.py."""

import json
import sys
import tempfile
from pathlib import Path
from statistics import mean

from benchmarks.harness import CORPUS, ROOT, Row, run, seconds

TITLE = "MNIST addition with prototypes"
METHOD = """
Each run is `examples/mnist_addition.py` with its defaults: 8 epochs over the 60,000 training images, and scores on
all 10,000 test images (5,000 sums of one digit, 333 of 15 digits). The settings were chosen on held-out training
images. A run with N digits trains on N-digit sums alone, and answers with the sum of its likeliest digits. Samples
are read by a separately trained classifier; each is the best of 4 by the model's own reading. Peers' figures are
as published, with smaller networks and no augmentation, so the gain is not the logic engine's. Ratios compare
error rates. The topic makes seven training runs.
"""
SEEDS = (0, 1, 2)


def trained(*options):
    with tempfile.TemporaryDirectory() as folder:
        script = [sys.executable, ROOT / "examples" / "mnist_addition.py", "--data", CORPUS / "mnist"]
        outcome = run([*script, "--json", "--picture", Path(folder, "digits.png"), *options], timeout=3600)
    if outcome.code:
        raise RuntimeError(outcome.output)
    scores = json.loads(next(line for line in outcome.output.splitlines() if line.startswith("{")))
    return scores | {"megabytes": outcome.megabytes, "cpu": outcome.cpu_seconds}


def accuracy(work, runs, key, published, target=""):
    values = [scores[key] for scores in runs]
    each = f" ({', '.join(f'{100 * value:.2f}' for value in values)})" if len(runs) > 1 else ""
    peers = ", ".join(f"{name} {value:.1%}" for name, value in published.items())
    gain = f"{(1 - max(published.values())) / (1 - mean(values)):.1f}×" if published else ""
    return Row(work, f"{mean(values):.2%}{each}", peers, gain, target)


def rows():
    digit, addition = {"DeepProbLog": 0.978, "the paper": 0.955}, {"DeepProbLog": 0.956, "the paper": 0.876}
    runs = [trained("--seed", seed) for seed in SEEDS]
    yield accuracy("digits, trained on 30,000 sums; 3 seeds", runs, "digit_accuracy", digit, "≥ 99.3%")
    yield accuracy("sums (Table 1, addition); 3 seeds", runs, "sum_accuracy", addition, "≥ 98.7%")
    yield accuracy("1,000 samples read as intended; 3 seeds", runs, "generated_accuracy", {}, "≥ 99%")
    yield accuracy("their pixels' spread, as a share of real digits'", runs, "generated_variety", {})
    own = ", ".join(str(scores["prototypes_read_as_themselves"]) for scores in runs)
    yield Row("decoded prototypes read as themselves; 3 seeds", own, target="10")
    cost = (
        f"{max(r['megabytes'] for r in runs) / 1024:.1f} GB, {seconds(mean(r['cpu'] for r in runs))} of CPU"
    )
    yield Row("a whole run", cost, target="< 4 GB")
    yield accuracy(
        "digits, trained on labels (Table 1, digit)", [trained("--labels")], "digit_accuracy", digit
    )
    for digits, name, published in (
        (2, "DeepStochLog", 0.964),
        (4, "DeepStochLog", 0.927),
        (15, "A-NeSI", 0.759),
    ):
        runs = [trained("--digits", digits)]
        yield accuracy(f"{digits}-digit sums", runs, "sum_accuracy", {name: published}, f"> {published:.1%}")

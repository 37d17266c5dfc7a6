"""Encode the UCI promoter rules with KBANN, train on the sequences, and see which rules still hold.

    python examples/promoters.py promoters.theory promoters.data --out promoters/

Both files are from "Molecular Biology (Promoter Gene Sequences)" in the UCI Machine Learning Repository
(Harley, Reynolds and Noordewier). Each verdict covers all 4^57 sequences. The folder gets the trained model
and a theory file, so that `nesyformal check` repeats the verdicts.
"""

import argparse
import json
import re
import sys
from pathlib import Path

import torch

import nesyformal
from nesyformal import save_onnx, to_torch
from nesyformal.formats.files import read_source, write_atomically
from nesyformal.logic.knowledge import Source

POSITIONS = [*range(-50, 0), *range(1, 8)]
BASES = "acgt"
FOLDS = 5
RATE, PULL = 0.02, 0.3


def atom(position, base):
    return f"{'pm' if position < 0 else 'p'}{abs(position)}_{base}"


GROUPS = [[atom(position, base) for base in BASES] for position in POSITIONS]
INPUTS = [name for group in GROUPS for name in group]


def read_rules(path):
    """The UCI file writes "base c at position −37" as `p-37=c`, and in places leaves out the `=`."""
    source = read_source(path)
    text = re.sub(r"\bp(-?\d+)[= ]([acgt])\b", lambda match: atom(int(match[1]), match[2]), source.text)
    program = nesyformal.Program(Source(text, source.file), inputs=INPUTS)
    if "promoter" not in program.definitions:
        raise nesyformal.InputError("no rule defines `promoter`", "give the rules first, then the data", path)
    return program


def read_sequences(path):
    """A line has + or − and the 57 bases, as one field or as a field each."""
    source, rows, labels = read_source(path), [], []
    for number, line in source.lines():
        fields = [field.strip() for field in line.split(",")]
        bases = "".join(field for field in fields if re.fullmatch("[acgt]|[acgt]{57}", field))
        if len(bases) == len(POSITIONS) and ("+" in fields) != ("-" in fields):
            rows.append([float(base == each) for base in bases for each in BASES])
            labels.append(float("+" in fields))
        elif line.strip():
            raise source.error(number, "this is not a promoter example", "give + or - and 57 of a, c, g, t")
    if len(rows) < FOLDS:
        raise nesyformal.InputError(f"there are only {len(rows)} sequences", f"give at least {FOLDS}", path)
    return torch.tensor(rows), torch.tensor(labels)


def predictions(module, rows):
    columns = [INPUTS.index(name) for name in module.inputs]
    return module(rows[:, columns])[:, module.outputs.index("promoter")]


def trained(network, rows, labels, epochs):
    """Every weight may change and new ones may grow, but each step pulls them back towards the rules."""
    module = to_torch(network, feedforward=True, dense=True)
    initial = [parameter.detach().clone() for parameter in module.parameters()]
    optimiser = torch.optim.Adam(module.parameters(), lr=RATE)
    for _ in range(epochs):
        optimiser.zero_grad()
        torch.nn.functional.binary_cross_entropy(predictions(module, rows), labels).backward()
        optimiser.step()
        with torch.no_grad():
            for now, then in zip(module.parameters(), initial):
                now.copy_(then + torch.nn.functional.softshrink(now - then, PULL * RATE))
    return module


def accuracy(module, rows, labels):
    return ((predictions(module, rows) >= 0.5) == labels.bool()).float().mean().item()


def cross_validated(network, rows, labels, epochs):
    right = 0.0
    for fold in range(FOLDS):
        test = torch.arange(len(rows)) % FOLDS == fold
        module = trained(network, rows[~test], labels[~test], epochs)
        right += accuracy(module, rows[test], labels[test]) * int(test.sum())
    return right / len(rows)


def checked(network, program, folder, timeout):
    """Export the network, write the theory "it obeys the rules", and check it rule by rule."""
    plan = save_onnx(network, folder / "trained.onnx", feedforward=True)
    theory = f"""\
[network]
file = "trained.onnx"
inputs = {json.dumps(plan.inputs)}
outputs = {json.dumps(plan.outputs)}
one_hot = {json.dumps(GROUPS)}
threshold = 0.5

[knowledge]
logic = "program"
text = '''
{program}'''

[[claims]]
kind = "neural-model"
"""
    write_atomically(folder / "trained.toml", theory)
    (result,) = nesyformal.check(folder / "trained.toml", timeout=timeout)
    return result


def sequence(state):
    return "".join(base for group in GROUPS for name, base in zip(group, BASES) if state[name])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rules", help="the domain theory")
    parser.add_argument("data", help="the labelled sequences")
    parser.add_argument(
        "--out", type=Path, default=Path("promoters"), help="a folder for the model and its theory"
    )
    parser.add_argument("--epochs", type=int, default=100)
    parser.add_argument("--timeout", type=float, default=60, help="seconds for the check")
    arguments = parser.parse_args()

    program = read_rules(arguments.rules)
    rows, labels = read_sequences(arguments.data)
    sound = nesyformal.encode("kbann", program, activation="sigmoid")
    (proof,) = nesyformal.check(nesyformal.Theory(sound, program, "semantic-encoding"))
    print(f"With the weights that the encoder picks, semantic-encoding is {proof.verdict}.")
    # The customary ω = 4 saturates less and so learns better, but it promises nothing.
    network = nesyformal.encode("kbann", program, activation="sigmoid", omega=4)
    print(f"Accuracy of the rules alone: {accuracy(to_torch(sound, feedforward=True), rows, labels):.0%}")
    score = cross_validated(network, rows, labels, arguments.epochs)
    print(f"Accuracy after training, by {FOLDS}-fold cross-validation: {score:.0%}")

    learned = trained(network, rows, labels, arguments.epochs).to_network()
    after = checked(learned, program, arguments.out, arguments.timeout)
    print(f"After training on all {len(rows)} sequences, neural-model is {after.verdict}:")
    for part in after.parts or [after]:
        print(f"  {part.verdict:<8} {part.claim}")
        if not part:
            print(
                " " * 11 + (sequence(part.counterexample.states[0]) if part.counterexample else part.reason)
            )


if __name__ == "__main__":
    try:
        main()
    except nesyformal.InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)

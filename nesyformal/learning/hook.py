"""Makes a trained `NeuralProgram`, or a `deepproblog` model, a subject of claims."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from math import prod
from typing import Any

import torch
from torch import Tensor

from nesyformal.errors import InputError, suggest
from nesyformal.formats.files import FilePath, write_atomically
from nesyformal.formats.torch_import import from_torch, onnx_bytes
from nesyformal.learning.neural_program import NeuralProgram, OneAtATime
from nesyformal.learning.prototypes import Prototypes, evaluating
from nesyformal.probabilistic.subject import Generator, ProgramSubject

Shape = Sequence[int]
# For a network, the shape of one input without the batch, or a list of shapes if it takes several inputs.
Shapes = Mapping[str, Shape | Sequence[Shape]] | None


def as_subject(model: Any, shapes: Shapes = None) -> ProgramSubject:
    """What `Theory` takes as its network. The weights are copied, so further training does not change it.

    `shapes` is needed only for a network that has no prototypes and has not yet run in this `NeuralProgram`.
    """
    program = _neural_program(model)
    networks, generators = {}, {}
    for name, module, size, prototypes in _parts(program, shapes):
        networks[name] = from_torch(module, size)
        if prototypes is not None:
            latents = prototypes.latents().float().numpy(force=True).copy()
            generators[name] = Generator(from_torch(prototypes.decoder, latents.shape[1]), latents)
    learned = [Fraction(value) for _, value in program.learned_probabilities()]
    return ProgramSubject(program.program.text, networks, generators, learned, program.program.file)


def export_subject(model: Any, folder: FilePath, shapes: Shapes = None) -> str:
    """Writes the program and ONNX files, and returns the path of the `network.json` that a theory file names."""
    program = _neural_program(model)
    files: dict[str, str | bytes] = {"program.pl": program.program.text}
    networks: dict[str, dict[str, Any]] = {}
    for number, (name, module, size, prototypes) in enumerate(_parts(program, shapes), 1):
        files[f"network{number}.onnx"] = onnx_bytes(module, size)
        networks[name] = {"file": f"network{number}.onnx"}
        if prototypes is not None:
            latents = prototypes.latents().tolist()
            files[f"decoder{number}.onnx"] = onnx_bytes(prototypes.decoder, len(latents[0]))
            networks[name] |= {"decoder": f"decoder{number}.onnx", "prototypes": latents}
    learned = [value for _, value in program.learned_probabilities()]
    table = {"type": "deepproblog", "program": "program.pl", "learned": learned, "networks": networks}
    files["network.json"] = json.dumps(table) + "\n"
    for file, content in files.items():
        write_atomically(os.path.join(folder, file), content)
    return os.path.join(folder, "network.json")


def _neural_program(model: Any) -> NeuralProgram:
    if isinstance(model, NeuralProgram):
        return model
    if not all(hasattr(model, part) for part in ("program", "networks", "parameter_groups")):
        raise InputError(
            f"a {type(model).__name__} has no program", "give a NeuralProgram or a deepproblog Model"
        )
    return NeuralProgram.from_deepproblog(model)


def _parts(
    model: NeuralProgram, shapes: Shapes
) -> Iterator[tuple[str, torch.nn.Module, int, Prototypes | None]]:
    known: dict[str, Any] = dict(model.input_shapes)
    for name, shape in (shapes or {}).items():
        if name not in model.networks:
            raise InputError(f"there is no network {name!r}", suggest(name, model.networks))
        known[name] = [shape] if not shape or isinstance(shape[0], int) else shape
    for name in model.program.domains:
        network = model.networks[name]
        prototypes = network if isinstance(network, Prototypes) else None
        if prototypes is not None:
            network = _Frozen(prototypes)
            known[name] = [network.decoded.shape[1:]]
        if name in known:
            yield name, _Flat(network, known[name]), sum(map(prod, known[name])), prototypes


class _Frozen(torch.nn.Module):
    """Prototypes that have been decoded once and for all."""

    latents: Tensor
    decoded: Tensor

    def __init__(self, prototypes: Prototypes):
        super().__init__()
        self.prototypes = prototypes
        with evaluating(prototypes):
            self.register_buffer("latents", prototypes.latents().detach().clone())
            self.register_buffer("decoded", prototypes.instances())

    def forward(self, instances: Tensor) -> Tensor:
        encoded = self.prototypes.encoder(instances)
        return self.prototypes.scores(instances, encoded, self.latents, self.decoded)[0].softmax(1)


class _Flat(torch.nn.Module):
    """A network whose inputs, for one example, come as one vector."""

    def __init__(self, network: torch.nn.Module, shapes: Sequence[Shape]):
        super().__init__()
        self.batch = () if isinstance(network, OneAtATime) else (1,)
        self.network = network.module if isinstance(network, OneAtATime) else network
        self.shapes = [tuple(shape) for shape in shapes]

    def forward(self, vector: Tensor) -> Tensor:
        inputs, start = [], 0
        for shape in self.shapes:
            inputs.append(vector[:, start : (start := start + prod(shape))].reshape((*self.batch, *shape)))
        return self.network(*inputs).reshape(1, -1)  # type: ignore[no-any-return]

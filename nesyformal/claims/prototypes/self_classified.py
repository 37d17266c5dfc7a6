"""Each prototype, and every latent within `radius` of it, decodes to an instance that is classified as it."""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from nesyformal.claims.prototypes.answers import run
from nesyformal.claims.prototypes.boxes import Contest, judge_contests, overtaken
from nesyformal.claims.prototypes.options import distance, in_float32, subject_of
from nesyformal.context import Context
from nesyformal.errors import InputError, suggest
from nesyformal.results import Result
from nesyformal.tensor.builder import Builder
from nesyformal.tensor.graph import Array, Graph
from nesyformal.tensor.problem import Box
from nesyformal.theory import Claim, Theory


def validate(theory: Theory, claim: Claim) -> None:
    distance(claim, "radius")
    in_float32(claim)
    _networks(theory, claim)


def _networks(theory: Theory, claim: Claim) -> list[str]:
    names = sorted(subject_of(theory).generators)
    if not names:
        raise InputError("the model has no prototypes", "give a network its `decoder` and `prototypes`")
    if "network" not in claim.options:
        return names
    if (name := str(claim.options["network"])) not in names:
        raise InputError(f"there are no prototypes {name!r}", suggest(name, names))
    return [name]


def contests(context: Context, claim: Claim) -> list[Contest]:
    subject, radius = subject_of(context.theory), distance(claim, "radius")
    found = []
    for name in _networks(context.theory, claim):
        generator, classifier = subject.generators[name], subject.graph(name)
        build = Builder(generator.decoder.input_size)
        probabilities = build.embed(classifier, build.embed(generator.decoder, build.input))
        graph = build.finish(probabilities, original=partial(_reread, generator.decoder, classifier))
        labels = [repr(value) for value in subject.program.domains[name] or ()]
        for index, latent in enumerate(generator.prototypes.tolist()):
            box = Box.of([Fraction(x) - radius for x in latent], [Fraction(x) + radius for x in latent])
            problem = overtaken(graph, box, index, in_float32(claim))
            show = partial(_show, generator.decoder)
            found.append(Contest(f"prototype {labels[index]} of {name}", problem, labels, index, show))
    return found


def _reread(decoder: Graph, classifier: Graph, latents: Array) -> Array:
    return run(classifier, run(decoder, latents))


def _show(decoder: Graph, latent: list[float]) -> dict[str, Any]:
    return {"latent": latent, "instance": run(decoder, np.array([latent]))[0].tolist()}


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    boxes = context.once(claim, lambda: contests(context, claim))
    proved = f"each of the {len(boxes)} prototypes decodes to an instance that is classified as itself"
    radius = distance(claim, "radius")
    bound = f"every latent within {float(radius):g} of a prototype in each coordinate" if radius else None
    return replace(judge_contests(context, boxes, argument, proved), bound=bound)

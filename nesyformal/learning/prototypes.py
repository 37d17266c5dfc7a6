"""The prototype predicate of Declarative DeepProbLog ("Towards a Fully Declarative Neuro-Symbolic Language").

Clause (4) asks that an instance encode to a prototype and that the prototype decode to the instance. Neither
similarity is a probability, so each counts as exp(similarity / temperature), and their products are scaled to
sum to one over the prototypes.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor
from torch.nn.functional import normalize

from nesyformal.errors import InputError

# (n, size) and (m, size) -> (n, m); 1 means alike.
Similarity = Callable[[Tensor, Tensor], Tensor]


def cosine(latents: Tensor, prototypes: Tensor) -> Tensor:
    return normalize(latents) @ normalize(prototypes).T


def one_minus_mse(instances: Tensor, others: Tensor) -> Tensor:
    squares = instances.square().sum(1, keepdim=True) + others.square().sum(1)
    return 1 - (squares - 2 * instances @ others.T) / instances.shape[1]


@contextmanager
def evaluating(module: torch.nn.Module) -> Iterator[None]:
    """No gradients, dropout or batch statistics within the block; each part then gets its own mode back."""
    modes = [(part, part.training) for part in module.modules()]
    module.eval()
    try:
        with torch.no_grad():
            yield
    finally:
        for part, training in modes:
            part.training = training


class Prototypes(torch.nn.Module):
    """A network for `nn(...)` that classifies by `count` learned prototypes, and generates from them.

    `encoder` maps instances to (batch, latent_size), and `decoder` maps that back. With the cosine, latents and
    prototypes have unit length. `spread` is the standard deviation of the latent noise that varies a sample.
    The last three arguments weigh the terms of the penalty, which `NeuralProgram.loss` adds.
    """

    temperature: Tensor

    def __init__(
        self,
        encoder: torch.nn.Module,
        decoder: torch.nn.Module,
        count: int,
        latent_size: int,
        *,
        latent_similarity: Similarity = cosine,
        instance_similarity: Similarity = one_minus_mse,
        temperature: float = 0.1,
        spread: float = 0.05,
        reconstruction: float = 10.0,
        attraction: float = 0.5,
        rereading: float = 0.02,
    ):
        super().__init__()
        if count < 2 or latent_size < 1 or not temperature > 0 or not spread >= 0:
            raise InputError(
                "a setting of the prototypes is out of range",
                "give count >= 2, latent_size >= 1, temperature > 0 and spread >= 0",
            )
        self.encoder = encoder
        self.decoder = decoder
        self.latent_similarity = latent_similarity
        self.instance_similarity = instance_similarity
        self.spread = spread
        self.reconstruction = reconstruction
        self.attraction = attraction
        self.rereading = rereading
        # Close together, so that the first guesses are unsure. Sure and random ones can lock training on sums
        # into reading each even digit one too high and each odd digit one too low.
        directions = torch.nn.init.orthogonal_(torch.empty(count, latent_size))
        self.positions = torch.nn.Parameter(normalize(directions.sum(0), dim=0) + 0.1 * directions)
        self.register_buffer("temperature", torch.tensor(float(temperature)))

    def __len__(self) -> int:
        return len(self.positions)

    def latents(self) -> Tensor:
        """The prototypes: (count, latent_size)."""
        return self._project(self.positions)

    def instances(self) -> Tensor:
        """What the prototypes decode to."""
        return self.decoder(self.latents())  # type: ignore[no-any-return]

    def encode(self, instances: Tensor) -> Tensor:
        return self._project(self._encoded(instances))

    def _encoded(self, instances: Tensor) -> Tensor:
        latents = self.encoder(instances)
        if latents.shape != (len(instances), self.positions.shape[1]):
            raise InputError(
                f"the encoder gave the shape {tuple(latents.shape)} for {len(instances)} instances",
                f"it must give {self.positions.shape[1]} numbers, the latent size, for each",
            )
        return latents  # type: ignore[no-any-return]

    def forward(self, instances: Tensor) -> Tensor:
        """(batch, count) probabilities."""
        decoded = self.instances()
        self._require_alike(instances, decoded)
        return self.scores(instances, self._encoded(instances), self.latents(), decoded)[0].softmax(1)

    def probabilities_and_penalty(self, instances: Tensor) -> tuple[Tensor, Tensor]:
        """The penalty needs no labels. It teaches the decoder, and ties it to the prototypes."""
        batch, count = len(instances), len(self)
        prototypes = self.latents()
        decoded = self.decoder(torch.cat([prototypes, self._around(prototypes.detach(), self.spread)]))
        self._require_alike(instances, decoded)
        # Generated instances are unlike real ones, so the encoder must practise on them to read them well.
        # They are detached, or the decoder would learn to fool it.
        shown = torch.cat([instances, decoded[count:].detach().view(count, *instances.shape[1:])])
        latents = self.encode(shown)
        scores, closeness = self.scores(shown, latents, prototypes, decoded[:count])
        probabilities = scores[:batch].softmax(1)
        rebuilt = self.decoder(latents[:batch])
        penalty = (
            self.reconstruction * torch.nn.functional.mse_loss(rebuilt.flatten(1), instances.flatten(1))
            + self.attraction * (probabilities.detach() * (1 - closeness[:batch])).sum(1).mean()
            - self.rereading * scores[batch:].log_softmax(1).diagonal().mean()
        )
        return probabilities, penalty

    def sample(
        self, index: int, count: int = 1, *, spread: float | None = None, candidates: int = 4
    ) -> Tensor:
        """Varied instances of one prototype. Each is the one of `candidates` that is most surely read as it."""
        if not 0 <= index < len(self) or count < 0 or candidates < 1:
            raise InputError(
                f"cannot draw {count} samples of prototype {index}, each from {candidates} candidates",
                f"prototypes are numbered from 0 to {len(self) - 1}",
            )
        with evaluating(self):
            centres = self.latents()[index].expand(count * candidates, -1)
            drawn: Tensor = self.decoder(self._around(centres, self.spread if spread is None else spread))
            sureness = torch.cat([self(part)[:, index] for part in torch.split(drawn, 512)]).view(
                count, candidates
            )
            return torch.unflatten(drawn, 0, (count, candidates))[range(count), sureness.argmax(1)]

    def scores(
        self, instances: Tensor, latents: Tensor, prototypes: Tensor, decoded: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The logits, and the latent similarities within them."""
        closeness = self.latent_similarity(latents, prototypes)
        likeness = self.instance_similarity(instances.flatten(1), decoded.flatten(1))
        return (closeness + likeness) / self.temperature, closeness

    def _around(self, latents: Tensor, spread: float) -> Tensor:
        return self._project(latents + spread * torch.randn_like(latents))

    def _project(self, latents: Tensor) -> Tensor:
        return normalize(latents) if self.latent_similarity is cosine else latents

    @staticmethod
    def _require_alike(instances: Tensor, decoded: Tensor) -> None:
        if instances.shape[1:] != decoded.shape[1:]:
            raise InputError(
                f"an instance has the shape {tuple(instances.shape[1:])}, but the decoder gives "
                f"{tuple(decoded.shape[1:])}",
                "give `query` and `sample` one instance and other methods a batch, and end the decoder with "
                "torch.nn.Unflatten to an instance's shape",
            )

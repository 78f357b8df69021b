"""DGDI's self-learning: the final softmax learns from its own confident predictions."""

import torch
from torch import Tensor

from zsl_kit.analysis.pseudo_labels import Round
from zsl_kit.core.generative import Generative
from zsl_kit.core.settings import Count, Positive, Share
from zsl_kit.core.task import Task
from zsl_kit.methods.transductive.base import Transductive, labelling


class SelfLearning(Transductive):
    """Refit the final softmax with the pool's most confident predictions added (Xu et al., 2021, Fig. 5).

    Confidence is low entropy, as in LisGAN (Li et al., 2019). The networks do not change.

    Parameters
    ----------
    share : float
        The share of the pool that is kept.
    rounds : int
        How often to label and refit.
    anchor : float
        All generated samples of an unseen class together weigh as much as this many pool samples.
    """

    share: Share = 0.6
    rounds: Count = 3
    anchor: Positive = 10.0

    needs = (Generative, "a method that ends in the shared softmax, such as DGDI, IBVAE or Gaussian")

    def _adapt(self, model: Generative, task: Task, pool: Tensor) -> tuple[Generative, list[Round]]:
        model._move(model._device())
        examples = model._examples(*model._seen_points(*model._tensors(task)))
        pool_points = model._embed(model.scaler_(pool).to(model.A_.device))
        rounds = []
        for _ in range(self.rounds):
            p = self._probabilities(model, model.softmax_(pool_points), model.penalty_, model.temperature_)
            rank = torch.special.entr(p).sum(1).argsort(stable=True).argsort()
            kept = rank < round(self.share * len(pool))
            rounds.append(labelling(model, p, kept))
            refit_softmax(model, examples, pool_points[kept], p.argmax(1)[kept], self.anchor)
        return model, rounds


def refit_softmax(
    model: Generative, examples: tuple[Tensor, Tensor], kept: Tensor, guesses: Tensor, anchor: float
) -> None:
    """Fit the model's softmax to its usual points and labels, and to pool points with their pseudo-labels."""
    points, labels = examples
    seen = torch.from_numpy(model.seen_).to(points.device)
    weights = torch.cat(
        [points.new_ones(len(points)), torch.where(seen[guesses], 1.0, model.unseen_samples / anchor)]
    )
    model._fit_softmax(torch.cat([points, kept]), torch.cat([labels, guesses]), weights)

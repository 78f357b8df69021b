"""DGDI's self-learning: the final softmax learns from its own confident predictions."""

from typing import Any, Self

import torch
from torch import Tensor

from zsl_kit.analysis.pseudo_labels import Round
from zsl_kit.core.generative import Examples, Generative
from zsl_kit.core.settings import Count, Positive, Share
from zsl_kit.core.task import Task
from zsl_kit.methods.generative.dgdi import DGDI
from zsl_kit.methods.transductive.base import Pool, Transductive, labelling


class SelfLearning(Transductive):
    """Refit the final softmax with the pool's most confident predictions added (Xu et al., 2021, Fig. 5).

    Confidence is low entropy, as in LisGAN (Li et al., 2019). The networks do not change. The defaults add
    rounds, ``anchor`` and caution to the paper's method; :meth:`from_paper` leaves them out.

    Parameters
    ----------
    share : float
        The share of the pool that is kept.
    rounds : int
        How often to label and refit.
    anchor : float or None
        All generated samples of an unseen class together weigh as much as this many pool samples. With None, a
        pool sample weighs as much as one generated sample.
    """

    share: Share = 0.6
    rounds: Count = 3
    anchor: Positive | None = 10.0

    needs = (Generative, "a method that ends in the shared softmax, such as DGDI, IBVAE or Gaussian")

    @classmethod
    def from_paper(cls, dataset: str, **overrides: Any) -> Self:
        """Return the published method around the published DGDI. Keywords, ``model`` among them, override it."""
        return cls(DGDI.from_paper(dataset), rounds=1, anchor=None, cautious=False).set_params(**overrides)

    def _adapt(self, model: Any, task: Task, pool: Pool) -> tuple[Any, list[Round]]:
        method, rounds = model.method, []
        with method.on_device():
            examples = method.examples(*method.training_tensors(task))
            for _ in range(self.rounds):
                p = pool.probabilities(model)
                rank = torch.special.entr(p).sum(1).argsort(stable=True).argsort()
                kept = rank < round(self.share * len(p))
                rounds.append(labelling(model, p, kept))
                guesses = pseudo_examples(method, pool, p, kept, self.anchor)
                method.fit_softmax(examples.joined(guesses))
        return model, rounds


def pseudo_examples(
    method: Generative, pool: Pool, p: Tensor, kept: Tensor, anchor: float | None
) -> Examples:
    """Return the kept samples of the pool, under their likeliest classes, as examples for the softmax."""
    points, labels = torch.from_numpy(method.transform(pool.X))[kept], p.argmax(1)[kept]
    unseen_weight = 1.0 if anchor is None else method.unseen_samples / anchor
    weights = torch.where(torch.from_numpy(method.seen_)[labels], 1.0, unseen_weight)
    return Examples(*(each.to(method.A_.device) for each in (points, labels, weights)))

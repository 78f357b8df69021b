"""Soft k-means on the pool, anchored at the predicted prototypes."""

from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from zsl_kit.analysis.pseudo_labels import Round
from zsl_kit.core.predictor import padded
from zsl_kit.core.preprocessing import FeatureScaler
from zsl_kit.core.regression import KernelRidge
from zsl_kit.core.settings import Count, Positive
from zsl_kit.core.statistics import class_means
from zsl_kit.core.task import Task
from zsl_kit.methods.generative.gaussian import Gaussian
from zsl_kit.methods.transductive.base import Pool, Transductive, labelling
from zsl_kit.methods.transductive.evidence import left_out_likelihoods, log_likelihoods
from zsl_kit.nn.losses import squared_distances

TEMPERATURE = 1.5
# A share of the variance within classes. Held-out samples stay below 0.002, and a new font is above 0.01.
MAX_DRIFT = 0.005


class Clusters(Gaussian):
    """Gaussians at given centres, in whitened features: what :class:`AnchoredClustering` predicts with."""

    @classmethod
    def of_seen_classes(cls, method: Any, task: Task, whitener: FeatureScaler) -> Self:
        """Return clusters at the seen classes' means. ``method`` lends its seed and its preprocessed attributes."""
        clusters = cls(calibrate=False, random_state=method.seed_)
        clusters._note_task(task)
        clusters.seed_, clusters.chosen_, clusters.scaler_ = method.seed_, method.chosen_, whitener
        clusters.attribute_scaler_, clusters.A_ = method.attribute_scaler_, method.A_
        clusters._choose_and_fit(whitener(task.X), task.labels, None, ())
        return clusters

    def _score_all_classes(self, X: Tensor, y: Tensor) -> None:
        self._describe_classes(X, y)
        self.centres_, self.counts_ = super()._prototypes(self.A_), X.new_ones(len(self.A_))
        self.centres_[self.seen_], self.counts_[self.seen_] = self.means_, y.bincount().float()

    def _score_new_classes(self, old: np.ndarray) -> None:
        self.centres_, self.counts_ = (
            torch.from_numpy(padded(v.numpy(), old)) for v in (self.centres_, self.counts_)
        )
        self.centres_[~old], self.counts_[~old] = super()._prototypes(self.A_[~old]), 1

    def _prototypes(self, A: Tensor) -> Tensor:
        """Return the centre of each known class, and a prediction for other attributes."""
        if A is self.A_:
            return self.centres_
        gap, nearest = torch.cdist(A, self.A_, p=1).min(1)
        return torch.where(gap[:, None] < 1e-4, self.centres_[nearest], super()._prototypes(A))

    def _scores(self, X: Tensor) -> Tensor:
        return log_likelihoods(squared_distances(X, self.centres_), self.counts_)


class AnchoredClustering(Transductive):
    r"""Move each unseen class's predicted centre to the cluster that it finds in the pool.

    Soft k-means runs on whitened features, where classes are roughly round. Seen centres stay at their real
    means. An unseen centre :math:`m_c` starts at the model's prediction :math:`\hat m_c`, and stays tied to it:

    .. math:: m_c = \frac{\kappa \hat m_c + \sum_i p_{ic} x_i}{\kappa + \sum_i p_{ic}}, \qquad
              p_{ic} \propto \hat p_{ic} \exp \frac{-\|x_i - m_c\|^2}{3 (1 + 1 / n_c)}

    Here :math:`\hat p` are the model's own probabilities, and :math:`n_c` counts the samples behind a centre.
    Each sample is compared with centres made without it, or it would never leave its first cluster. No
    cluster sizes are assumed. Prototypes in another space are carried over by kernel ridge regression.

    If the whole pool has drifted from the training data, as with a new font or camera, fixed seen centres
    would lose their samples to the free ones. Then all anchors follow that drift, and seen centres move too.

    Parameters
    ----------
    rounds : int
    anchor : float
        :math:`\kappa`, the number of samples that a prediction counts as.
    """

    rounds: Count = 20
    anchor: Positive = 8.0

    def _adapt(self, model: Any, task: Task, pool: Pool) -> tuple[Clusters, list[Round]]:
        clusters = Clusters.of_seen_classes(model.method, task, pool.whitener)
        seen, points = torch.from_numpy(task.seen), clusters.preprocessed(pool.X)
        anchors = torch.from_numpy(model.prototypes())
        if not np.array_equal(model.transform(pool.X[:1]), clusters.transform(pool.X[:1])):  # another space
            anchors = KernelRidge.fit(anchors[seen], clusters.means_)(anchors)
        anchors[seen] = clusters.means_

        p, rounds = pool.probabilities(model), []
        log_prior = p.clamp_min(1e-9).log()
        drifted = drift(points, p.argmax(1), anchors, seen) > MAX_DRIFT * clusters.spread_.square().sum()
        free = ~seen | drifted
        for _ in range(self.rounds):
            rounds.append(labelling(model, p))
            ties = anchors[free] + drifted * (points.mean(0) - p.mean(0) @ anchors)
            shares = p[:, free]
            clusters.counts_[free] = sizes = self.anchor + shares.sum(0)
            clusters.centres_[free] = (self.anchor * ties + shares.T @ points) / sizes[:, None]
            fits = left_out_likelihoods(points, clusters.centres_, clusters.counts_, p * free)
            p = pool.softmax(log_prior + fits / TEMPERATURE)
        # A rehearsal's pool lacks its rivals. Forgiving them an error would skew the calibration.
        clusters.counts_[~seen & ~torch.from_numpy(pool.classes)] = torch.inf
        return clusters, rounds


def drift(points: Tensor, labels: Tensor, centres: Tensor, seen: Tensor) -> Tensor:
    """Estimate the squared length of a shift that all seen classes share between training and the pool.

    It is the mean dot product of two different classes' offsets, in which each one's own noise cancels.
    """
    rows = seen[labels]
    if len(labels[rows].unique()) < 2:
        return torch.zeros(())
    offsets = class_means(points[rows] - centres[labels[rows]], labels[rows].unique(return_inverse=True)[1])
    return (offsets.sum(0).square().sum() - offsets.square().sum()) / (len(offsets) * (len(offsets) - 1))

"""Which unseen classes does a pool really hold?

A class that is absent still collects samples: odd ones of other classes, or a piece of a neighbour. A model
that learns from those forgets the class. So what it learnt is used only where the samples bear it out.
The constants were set on held-out seen classes, with pools that lacked known classes.
"""

import torch
from torch import Tensor
from torch.nn.functional import one_hot

from zsl_kit.core.statistics import class_means
from zsl_kit.nn.losses import squared_distances

MIN_SAMPLES, ENOUGH_SAMPLES = 4, 30
MAX_SCATTER = 1.5
THRESHOLD = 1.2


def log_likelihoods(distances: Tensor, counts: Tensor) -> Tensor:
    """Score squared distances to centres, allowing for the error of a mean of ``counts`` samples."""
    return distances / (-2 - 2 / counts)


def left_out_likelihoods(points: Tensor, centres: Tensor, counts: Tensor, shares: Tensor) -> Tensor:
    """Score each point against centres from which its own ``shares`` have been taken out."""
    others = (counts - shares).clamp_min(1e-3)
    return log_likelihoods(squared_distances(points, centres) * (counts / others).square(), others)


def evidence(points: Tensor, labels: Tensor, prior: Tensor, seen: Tensor, X: Tensor, y: Tensor) -> Tensor:
    """Return how strongly the pool points with each unseen label look like a class of their own.

    It is the product of their number (up to 30), how much better their own mean fits them than the best
    other one does (in units of the usual gap between neighbouring seen classes), and the mean probability
    that the inductive model gave them of having that label. It is 0 for a group that is tiny, or so scattered
    that it must be a mixture.

    Parameters
    ----------
    points, labels : Tensor
        The whitened pool, and its final pseudo-labels.
    prior : Tensor of shape (n_points, n_classes)
        The inductive model's probabilities.
    seen : bool Tensor of shape (n_classes,)
    X, y : Tensor
        The whitened training samples, and their positions among the seen classes.
    """
    members = one_hot(labels, len(seen)).float()
    n = members.sum(0)

    def group_mean(values: Tensor) -> Tensor:
        return members.T @ values / n.clamp_min(1)

    centres = members.T @ points / n.clamp_min(1)[:, None]
    errors = (points - centres[labels]).square().sum(1)
    scatter = members.T @ errors / (n - 1).clamp_min(1) / (errors.sum() / (n - 1).clamp_min(0).sum())

    counts = n.clone()
    centres[seen], counts[seen] = class_means(X, y), y.bincount().float()
    fits = left_out_likelihoods(points, centres, counts, members * ~seen)
    fits[:, ~seen & (n < MIN_SAMPLES)] = -1e9
    lead = (fits * members).sum(1) - fits.masked_fill(members > 0, -torch.inf).amax(1)
    gap = squared_distances(centres[seen], centres[seen]).fill_diagonal_(torch.inf).amin(1).median() / 2
    strength = n.clamp_max(ENOUGH_SAMPLES) * group_mean(lead) / gap * group_mean((prior * members).sum(1))
    return torch.where(~seen & (n >= MIN_SAMPLES) & (scatter < MAX_SCATTER), strength, 0)


def confirmed(strength: Tensor) -> Tensor:
    """Pick the unseen classes with enough evidence. The more of them have it, the less the rest need."""
    doubtful = (strength <= THRESHOLD).float().mean()
    return strength > THRESHOLD * (2 * doubtful).square()

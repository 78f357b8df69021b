"""Loss terms as pure functions. Each sums over dimensions and averages over the batch."""

import torch
from torch import Tensor
from torch.nn import functional as F

NEGLIGIBLE = 1e-20  # a gradient this small is lost beside the 1e-8 that Adam divides by


def cross_entropy(logits: Tensor, labels: Tensor, reduction: str = "mean") -> Tensor:
    """Return torch's cross-entropy, whose negligible gradients are set to zero on the CPU.

    Confident logits give wrong classes gradients near 1e-38. Products of those are denormal numbers, on
    which Intel's processors work so slowly that a whole fit takes twice as long.
    """
    if logits.requires_grad and logits.is_cpu:
        logits = logits.view_as(logits)  # leaves alone any other use of the caller's tensor
        logits.register_hook(lambda gradient: F.hardshrink(gradient, NEGLIGIBLE))
    return F.cross_entropy(logits, labels, reduction=reduction)


def reconstruction(output: Tensor, target: Tensor, kind: str) -> Tensor:
    r"""Return the error of a decoder's ``output``, of shape (n, d).

    ``"squared"`` is :math:`\frac12 \|\hat x - x\|^2`, ``"l1"`` is :math:`\|\hat x - x\|_1`, and ``"bce"``
    is the binary cross-entropy of :math:`\mathrm{sigmoid}(\hat x)`.

    >>> reconstruction(torch.zeros(1, 2), torch.tensor([[3.0, 4.0]]), "squared")
    tensor(12.5000)
    """
    if kind == "squared":
        return F.mse_loss(output, target, reduction="sum") / (2 * len(target))
    loss = {"l1": F.l1_loss, "bce": F.binary_cross_entropy_with_logits}[kind]
    return loss(output, target, reduction="sum") / len(target)  # type: ignore[operator]


def gaussian_kl(mean: Tensor, log_var: Tensor) -> Tensor:
    r"""Return the KL divergence from :math:`N(\mu, \sigma^2)` to :math:`N(0, I)`.

    .. math:: \tfrac12 \sum_j (\mu_j^2 + \sigma_j^2 - \log \sigma_j^2 - 1)

    For a prior :math:`N(m, I)`, pass :math:`\mu - m`.
    """
    return torch.addcmul(log_var.expm1() - log_var, mean, mean).sum() / (2 * len(mean))


def gaussian_wasserstein(mean: Tensor, log_var: Tensor, other_mean: Tensor, other_log_var: Tensor) -> Tensor:
    r"""Return the 2-Wasserstein distance between diagonal Gaussians.

    .. math:: \sqrt{\|\mu_1 - \mu_2\|^2 + \|\sigma_1 - \sigma_2\|^2}
    """
    spread = (0.5 * log_var).exp() - (0.5 * other_log_var).exp()
    return torch.cat([mean - other_mean, spread], 1).norm(dim=1).mean()


def squared_distances(points: Tensor, centres: Tensor) -> Tensor:
    """Return the (n, m) squared Euclidean distances, by one matrix product."""
    lengths = points.square().sum(1, keepdim=True) + centres.square().sum(1)
    return torch.addmm(lengths, points, centres.T, alpha=-2).clamp_min(1e-12)


def centre_calibration(mean: Tensor, centres: Tensor, target: Tensor, margin: float) -> Tensor:
    r"""Return a hinge that wants each latent nearer to its own class's centre than to any other.

    .. math:: \sum_{c \ne y} [\Delta + d(\mu, m_y) - d(\mu, m_c)]_+

    This is Eq. 10 of Zhou et al. (2022) as their text describes it; in print the distances are swapped.
    ``target`` holds one-hot rows, of shape (n, n_classes).
    """
    return ranking(-squared_distances(mean, centres).sqrt(), target, "sum", margin)


def ranking(scores: Tensor, target: Tensor, kind: str, margin: float = 1.0) -> Tensor:
    r"""Return a loss on the violations :math:`v_c = [\Delta + s_c - s_y]_+` by the wrong classes.

    ``"sum"`` adds them (DeViSE). ``"max"`` takes the worst (SJE). ``"weighted"`` (ALE) multiplies their sum
    by :math:`\frac1r \sum_{k=1}^r \frac1k`, where :math:`r` counts them, so that the top ranks matter most.
    ``scores`` and the one-hot ``target`` have shape (n, n_classes).
    """
    violations = (scores + (margin - (scores * target).sum(1, keepdim=True))).relu() * (1 - target)
    if kind == "max":
        return violations.amax(1).mean()
    total = violations.sum(1)
    if kind == "weighted":
        r = (violations > 0).sum(1).clamp_min(1)
        harmonic = torch.arange(1, scores.shape[1] + 1, device=scores.device).reciprocal().cumsum(0)
        total = total * harmonic[r - 1] / r
    return total.mean()


def generalized_cross_entropy(logits: Tensor, y: Tensor, q: float) -> Tensor:
    r"""Return a loss that discounts labels which the model finds unlikely (Zhang and Sabuncu, 2018).

    .. math:: \frac{1 - p_y^q}{q}

    ``q=0`` gives its limit, the cross-entropy; ``q=1`` gives :math:`1 - p_y`.

    >>> generalized_cross_entropy(torch.zeros(1, 2), torch.tensor([0]), q=1.0)
    tensor(0.5000)
    """
    surprise = cross_entropy(logits, y, reduction="none")
    return surprise.mean() if q == 0 else (-q * surprise).expm1().mean() / -q

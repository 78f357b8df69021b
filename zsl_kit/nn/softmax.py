"""The linear softmax classifier in which the generative methods end."""

import numpy as np
import torch
from torch import Tensor, nn

from zsl_kit.nn.networks import linear_from

NORM = 10.0
CHUNK = 2**20  # logits at a time, so that they stay in the CPU's cache


@torch.no_grad()
def fit_softmax(
    X: Tensor,
    y: Tensor,
    n_classes: int,
    l2: float,
    *,
    balanced: bool = True,
    weights: Tensor | None = None,
    fixed: tuple[np.ndarray, nn.Linear] | None = None,
) -> nn.Linear:
    r"""Minimise :math:`\sum_i v_i \, CE(W z_i + b, y_i) + \frac{w}{2} \|W\|^2` by L-BFGS.

    The inputs :math:`z` are ``X`` centred and scaled to a root-mean-square norm of 10, so that one
    ``l2`` weight :math:`w` suits any space. The :math:`v` follow ``weights`` (default: equal), scaled to sum to
    1 and, if ``balanced``, to the same in every class. The layer that is returned takes ``X`` as it is.
    ``fixed`` holds a mask of classes that are not trained, and a layer with the weights that they have.
    """
    v = torch.ones_like(y, dtype=X.dtype) if weights is None else weights
    if balanced:  # summed on the CPU, where the order of the additions is fixed
        v = v / torch.bincount(y.cpu(), v.cpu()).to(v.device)[y]
    v = v / v.sum()
    centre = X.mean(0)
    Z = X - centre
    scale = NORM * len(Z) ** 0.5 / Z.norm(dim=1).norm().clamp_min(1e-12)
    Z *= scale
    W, b = Z.new_zeros(n_classes, Z.shape[1]), Z.new_zeros(n_classes)
    rows = max(256, CHUNK * (64 if Z.is_cuda else 1) // n_classes)
    stretch = (1 + l2 * n_classes) ** 0.5  # gives b the curvature that the l2 term gives W
    free = torch.ones_like(b)
    if fixed:
        kept, layer = fixed
        W[kept], b[kept], free[kept] = layer.weight / scale, (layer.bias + layer.weight @ centre) / stretch, 0

    def objective() -> Tensor:
        loss, d_W, d_b = l2 / 2 * W.square().sum(), l2 * W, torch.zeros_like(b)
        for z, labels, shares in zip(Z.split(rows), y.split(rows), v.split(rows), strict=True):
            true = torch.arange(len(z), device=z.device), labels
            log_p = torch.addmm(stretch * b, z, W.T).log_softmax(1)
            loss -= shares @ log_p[true]
            error = log_p.exp_()
            error[true] -= 1
            error *= shares[:, None]
            d_W.addmm_(error.T, z)
            d_b += error.sum(0)
        W.grad, b.grad = free[:, None] * d_W, free * stretch * d_b
        return loss

    solver = torch.optim.LBFGS(
        [W, b], max_iter=200, tolerance_change=1e-5, history_size=10, line_search_fn="strong_wolfe"
    )
    solver.step(lambda: torch.no_grad()(objective)())
    return linear_from(scale * W, stretch * b - scale * W @ centre)

"""The critic of a conditional WGAN-GP: its loss, and that loss's gradient in closed form."""

import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu

from zsl_kit.nn.networks import LEAK
from zsl_kit.nn.precision import product, rounded


class Critic(nn.Module):
    r""":math:`D(x, a) = w \cdot \phi(h)`, where :math:`h = Wx + Va + b` and :math:`\phi` is LeakyReLU."""

    _W: Tensor  # W and its gradient, in the format that products run in
    _d_W: Tensor

    def __init__(self, n_features: int, n_attributes: int, hidden: int) -> None:
        super().__init__()
        self.W = nn.Linear(n_features, hidden, bias=False)
        self.V = nn.Linear(n_attributes, hidden)
        self.w = nn.Parameter(torch.randn(hidden) / hidden**0.5)

    def forward(self, x: Tensor, a: Tensor) -> Tensor:
        return leaky_relu(self.W(x) + self.V(a), LEAK) @ self.w

    @torch.no_grad()
    def set_gradients(
        self, real: Tensor, fake: Tensor, a: Tensor, share: Tensor, weight: Tensor
    ) -> tuple[Tensor, Tensor]:
        r"""Do the work of ``critic_loss(...).backward()``. Return the Wasserstein distance and the gradient penalty.

        With one hidden layer, :math:`\nabla_x D = (w \odot \phi'(h)) W`, and the :math:`h` of a blend of two samples
        is the blend of theirs. So the penalty needs no third pass and no double backward, which halves the work.
        """
        weights = self.W.weight
        if weights.grad is None or self._W.dtype != rounded(a).dtype:
            # These are kept from then on, since fresh memory of this size is slow to fill.
            weights.grad = torch.empty_like(weights)
            self._W, self._d_W = rounded(weights.detach()), rounded(weights.grad)
        n, W = len(real), self._W.copy_(weights)
        condition = self.V(a)
        h_real, h_fake = (h + condition for h in product(W, torch.cat([real, fake]).T).T.chunk(2))
        h_blend = torch.lerp(h_real, h_fake, share)
        d_h = _times_slope(self.w, torch.cat([h_real, h_fake, h_blend]))  # dD/dh
        d_real, d_fake, d_blend = d_h.chunk(3)

        gradient = product(d_blend, W)
        norm = gradient.norm(dim=1, keepdim=True)
        pull = gradient * (2 * weight * (norm - 1) / norm.clamp_min(1e-12))  # n dL/d(gradient)

        d_condition = (d_fake - d_real) / n
        gap = (leaky_relu(h_real, LEAK) - leaky_relu(h_fake, LEAK)).mean(0)
        self.V.weight.grad, self.V.bias.grad = product(d_condition.T, a), d_condition.sum(0)
        self.w.grad = _times_slope(product(W, pull.T).T, h_blend).mean(0) - gap
        torch.mm(rounded(d_h.T), rounded(torch.cat([-real, fake, pull]) / n), out=self._d_W)
        weights.grad.copy_(self._d_W)
        return gap @ self.w, (norm - 1).square().mean()


def critic_loss(
    D: nn.Module, real: Tensor, fake: Tensor, a: Tensor, share: Tensor, weight: Tensor | float
) -> Tensor:
    r"""Return what the critic minimises: the negative of Eq. 2 of Xu et al. (2021).

    .. math:: L = \overline{D(\tilde x, a)} - \overline{D(x, a)}
                  + \lambda \overline{(\|\nabla D(\hat x, a)\| - 1)^2}

    ``real`` and ``fake`` are :math:`x` and :math:`\tilde x`, and ``weight`` is :math:`\lambda`. ``share``, of shape
    (n, 1), is the fake's share in each blend :math:`\hat x`.
    """
    blend = torch.lerp(real, fake, share).requires_grad_()
    (gradient,) = torch.autograd.grad(D(blend, a).sum(), blend, create_graph=True)
    return D(fake, a).mean() - D(real, a).mean() + weight * (gradient.norm(dim=1) - 1).square().mean()


def _times_slope(values: Tensor, h: Tensor) -> Tensor:
    """Multiply by LeakyReLU's slope at ``h``: 1 where it is positive, 0.2 elsewhere."""
    return torch.ops.aten.leaky_relu_backward(values, h, LEAK, False)

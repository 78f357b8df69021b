"""The critic of a conditional WGAN-GP, with its gradients worked out by hand."""

import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu

from zsl_kit.nn.networks import LEAK, Linear


def _times_slope(values: Tensor, h: Tensor) -> Tensor:
    """Multiply by LeakyReLU's slope at ``h``: 1 where it is positive, 0.2 elsewhere."""
    return torch.ops.aten.leaky_relu_backward(values, h, LEAK, False)


class Critic(nn.Module):
    r""":math:`D(x, a) = w \cdot \phi(h)`, where :math:`h = Wx + Va + b` and :math:`\phi` is LeakyReLU.

    With one hidden layer, :math:`\nabla_x D = (w \odot \phi'(h)) W`, and the :math:`h` of a blend of two
    samples is the blend of theirs. So the gradient penalty needs no third pass and no double backward.
    """

    def __init__(self, n_features: int, n_attributes: int, hidden: int) -> None:
        super().__init__()
        self.W = Linear(n_features, hidden, bias=False)
        self.V = Linear(n_attributes, hidden)
        self.w = nn.Parameter(torch.randn(hidden) / hidden**0.5)

    def forward(self, x: Tensor, a: Tensor) -> Tensor:
        return leaky_relu(self.W(x) + self.V(a), LEAK) @ self.w

    @torch.no_grad()
    def set_gradients(
        self, real: Tensor, fake: Tensor, a: Tensor, share: Tensor, weight: Tensor
    ) -> tuple[Tensor, Tensor]:
        r"""Do the work of ``loss.backward()``, and return the Wasserstein distance and the raw penalty.

        .. math:: L = \overline{D(\tilde x, a)} - \overline{D(x, a)}
                      + \lambda \overline{(\|\nabla D(\hat x, a)\| - 1)^2}

        Parameters
        ----------
        real, fake : Tensor of shape (n, n_features)
            :math:`x` and :math:`\tilde x`.
        a : Tensor of shape (n, n_attributes)
        share : Tensor of shape (n, 1)
            The fake's share in each blend :math:`\hat x`.
        weight : Tensor of shape ()
            :math:`\lambda`.
        """
        n = len(real)
        condition = self.V(a)
        h_real, h_fake = (h + condition for h in self.W(torch.cat([real, fake])).chunk(2))
        h_blend = torch.lerp(h_real, h_fake, share)
        d_h = _times_slope(self.w[:, None], torch.cat([h_real.T, h_fake.T, h_blend.T], 1)).T  # dD/dh
        d_real, d_fake, d_blend = d_h.chunk(3)

        gradient = self.W.transposed(d_blend)
        norm = gradient.norm(dim=1, keepdim=True)
        excess = norm - 1
        pull = gradient * (2 * weight * excess / norm.clamp_min(1e-12))  # n dL/d(gradient)

        self.zero_grad()
        self.W.add_gradient(d_h, torch.cat([-real, fake, pull]).div_(n))
        d_condition = (d_fake - d_real).div_(n)
        self.V.add_gradient(d_condition, a)
        self.V.bias.grad = d_condition.sum(0)
        gap = (leaky_relu(h_real, LEAK) - leaky_relu(h_fake, LEAK)).mean(0)
        self.w.grad = _times_slope(self.W(pull), h_blend).mean(0) - gap
        return gap @ self.w, excess.square().mean()

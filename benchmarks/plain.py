"""Each paper's training step in ordinary PyTorch, as the baseline for timings.

Float32, eager, stock Adam and autograd throughout, with one network call for each use in the equations.
IB-VAE has no sleep on unseen classes and no AMSGrad here; the timed zsl_kit step switches both off too.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional as F

BATCH = 64


class Net(nn.Module):
    """One hidden layer, on the concatenation of its arguments."""

    def __init__(self, *widths: int, leak: float = 0.0) -> None:
        super().__init__()
        self.first, self.last = nn.Linear(*widths[:2]), nn.Linear(*widths[1:])
        self.activation = nn.LeakyReLU(leak) if leak else nn.ReLU()

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.last(self.activation(self.first(torch.cat(inputs, 1) if inputs[1:] else inputs[0])))


def noisy(mu: Tensor, log_var: Tensor) -> Tensor:
    return mu + (log_var / 2).exp() * torch.randn_like(mu)


def divergence(mu: Tensor, log_var: Tensor) -> Tensor:
    return (log_var.exp() + mu.square() - 1 - log_var).sum() / (2 * BATCH)


def update(optimiser: torch.optim.Optimizer, loss: Tensor) -> None:
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()


def dgdi_step(X: Tensor, y: Tensor, A: Tensor) -> Callable[[], None]:
    """Five critic updates, then one of the encoder and generator on the last of their batches."""
    d, k = X.shape[1], A.shape[1]
    with X.device:
        E, G, D = (
            Net(d + k, 4096, 2 * k, leak=0.2),
            Net(2 * k, 4096, d, leak=0.2),
            Net(d + k, 4096, 1, leak=0.2),
        )
        C = nn.Linear(d, len(A)).requires_grad_(False)
    for_d, for_eg = (
        torch.optim.Adam(nets.parameters(), lr=1e-4, betas=(0.5, 0.999))
        for nets in (D, nn.ModuleList([E, G]))
    )

    def step() -> None:
        for turn in range(5):
            rows = torch.randint(len(X), (BATCH,), device=X.device)
            x, labels = X[rows], y[rows]
            a = A[labels]
            with torch.set_grad_enabled(turn == 4):
                mu, log_var = E(x, a).chunk(2, 1)
                made = G(noisy(mu, log_var), a).sigmoid()
            fake = made.detach()
            blend = x.lerp(fake, torch.rand(BATCH, 1, device=X.device)).requires_grad_()
            gradient = torch.autograd.grad(D(blend, a).sum(), blend, create_graph=True)[0]
            update(
                for_d, D(fake, a).mean() - D(x, a).mean() + 10 * (gradient.norm(dim=1) - 1).square().mean()
            )
        D.requires_grad_(False)
        cvae = F.binary_cross_entropy(made, x, reduction="sum") / BATCH + divergence(mu, log_var)
        update(for_eg, cvae - 10 * D(made, a).mean() + F.cross_entropy(C(made), labels))
        D.requires_grad_(True)

    return step


def ibvae_step(X: Tensor, y: Tensor, A: Tensor) -> Callable[[], None]:
    """One update of the four networks on Eq. 15."""
    d, k = X.shape[1], A.shape[1]
    with X.device:
        nets = nn.ModuleList([Net(d, 1560, 512), Net(k, 1450, 256), Net(256, 665, k), Net(256, 1660, d)])
    E_v, E_a, D_a, D_v = nets
    optimiser = torch.optim.Adam(nets.parameters(), lr=1.5e-4)

    def step() -> None:
        rows = torch.randint(len(X), (BATCH,), device=X.device)
        x, labels, centres = X[rows], y[rows], E_a(A)
        a, mu_a = A[labels], centres[labels]
        mu_v, log_var = E_v(x).chunk(2, 1)
        s_v, s_a = noisy(mu_v, log_var), noisy(mu_a, log_var)
        a_v, a_a, x_v, x_a = D_a(s_v), D_a(s_a), D_v(s_v), D_v(s_a)
        pairs = (a_v, a), (a_a, a), (x_v, x), (x_a, x)
        vae = sum(F.l1_loss(*pair, reduction="sum") for pair in pairs) / BATCH
        vae = vae + 0.5 * divergence(mu_v - mu_a, log_var)
        ce = F.cross_entropy(a_v @ A.T, labels) + F.cross_entropy(x @ D_v(centres).T, labels)
        far = torch.cdist(mu_v, centres)
        cc = F.relu(1e-3 + far.gather(1, labels[:, None]) - far).sum() / BATCH
        ib = []
        for mu, spread in (mu_v, log_var), E_v(x_a.detach()).chunk(2, 1):
            blend = mu_a.lerp(mu, torch.rand(BATCH, 1, device=X.device))
            ib.append(
                F.cross_entropy(D_a(noisy(blend, spread)) @ A.T, labels) + 1e-5 * divergence(blend, spread)
            )
        update(optimiser, vae + ce + 0.1 * cc + ib[0] + 0.1 * ib[1])

    return step

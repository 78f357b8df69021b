"""Small networks, made of stock layers."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

LEAK = 0.2
MAX_LOG_VAR = 5.0  # its exponential would blow up on classes that lie very far apart
ACTIVATIONS: dict[str, Callable[[], nn.Module]] = {
    "relu": nn.ReLU,
    "leaky_relu": partial(nn.LeakyReLU, LEAK),
    "sigmoid": nn.Sigmoid,
    "softmax": partial(nn.Softmax, dim=-1),
}


def mlp(inputs: int, hidden: int, outputs: int, activation: str = "relu") -> nn.Sequential:
    """Return a network with one hidden layer, or a linear map if ``hidden`` is 0."""
    if not hidden:
        return nn.Sequential(nn.Linear(inputs, outputs))
    return nn.Sequential(nn.Linear(inputs, hidden), ACTIVATIONS[activation](), nn.Linear(hidden, outputs))


def linear_from(weight: Tensor, bias: Tensor | None = None) -> nn.Linear:
    """Return a frozen layer with these weights. No random number is drawn."""
    layer = nn.Linear(weight.shape[1], len(weight), bias is not None, device="meta")
    layer.load_state_dict({"weight": weight} | ({} if bias is None else {"bias": bias}), assign=True)
    return layer.requires_grad_(False)


def normal_init(network: nn.Module, std: float) -> None:
    """Draw the weights from N(0, std^2) and zero the biases."""
    for name, parameter in network.named_parameters():
        nn.init.zeros_(parameter) if name.endswith("bias") else nn.init.normal_(parameter, std=std)


def posterior(encoder: nn.Module, x: Tensor) -> tuple[Tensor, Tensor]:
    """Return the mean and the log variance of each row's latent, the two halves of the encoder's output."""
    mu, log_var = encoder(x).chunk(2, 1)
    return mu, log_var.clamp_max(MAX_LOG_VAR)


def draw(mean: Tensor, log_var: Tensor) -> Tensor:
    """Sample from a diagonal Gaussian in a way that gradients pass through."""
    return torch.addcmul(mean, torch.randn_like(mean), (0.5 * log_var).exp())


def one_hot(y: Tensor, n_classes: int) -> Tensor:
    """Return 0/1 rows. ``one_hot(y) @ M`` is ``M[y]`` with a gradient that is repeatable on a GPU."""
    return (y[:, None] == torch.arange(n_classes, device=y.device)).float()

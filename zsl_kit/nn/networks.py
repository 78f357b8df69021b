"""Small networks, on a linear layer whose matrix products the training loop can tune."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Self

import torch
from torch import Tensor, nn

LEAK = 0.2
CACHE_LINE, LARGE = 16, 500_000  # in floats
ACTIVATIONS: dict[str, Callable[[], nn.Module]] = {
    "relu": nn.ReLU,
    "leaky_relu": partial(nn.LeakyReLU, LEAK),
    "sigmoid": nn.Sigmoid,
    "softmax": partial(nn.Softmax, dim=-1),
}


class Linear(nn.Linear):
    """``nn.Linear``, made quicker inside :func:`tuned` in four ways.

    Its products can run in bfloat16, while weights and results stay float32. The weight stands on the left
    of each product, which BLAS libraries run up to 1.7 times quicker on a small batch. And the weight's
    gradient goes into one lasting buffer, since allocating it afresh costs a page fault for every 4 kB.
    Last, a large weight whose columns end on cache lines, but whose rows do not, is ``flipped``: stored
    transposed, which makes writing its gradient up to twice as quick. So do not read ``weight`` in a step.
    """

    product_dtype: torch.dtype | None = None
    gradient_buffer: Tensor | None = None
    flipped = False

    @classmethod
    def holding(cls, weight: Tensor, bias: Tensor | None = None) -> Self:
        """Return a frozen layer with these weights. No random number is drawn."""
        layer = cls(weight.shape[1], len(weight), bias is not None, device="meta")
        layer.load_state_dict({"weight": weight} | ({} if bias is None else {"bias": bias}), assign=True)
        return layer.requires_grad_(False)

    def forward(self, x: Tensor) -> Tensor:
        if self.product_dtype is None:
            return super().forward(x)
        product = _Product.apply(x, self.weight, self, False)
        return product if self.bias is None else product + self.bias

    def transposed(self, y: Tensor) -> Tensor:
        """Return ``y @ weight``: the layer run from its outputs to its inputs."""
        return y @ self.weight if self.product_dtype is None else _Product.apply(y, self.weight, self, True)

    def flip(self) -> None:
        """Store the weight the other way round."""
        self.weight.data, self.flipped = self.weight.data.T.contiguous(), not self.flipped

    def add_gradient(self, outputs: Tensor, inputs: Tensor) -> None:
        """Add ``outputs.T @ inputs`` to the weight's gradient."""
        if self.flipped:
            outputs, inputs = inputs, outputs
        left, right = outputs.T.to(self.product_dtype), inputs.to(self.product_dtype)
        if self.weight.grad is not None:
            if left.dtype == self.weight.dtype:
                self.weight.grad.addmm_(left, right)
            else:
                self.weight.grad += left @ right
            return
        if self.gradient_buffer is None:
            self.gradient_buffer = torch.empty_like(self.weight)
        if left.dtype == self.weight.dtype:
            self.weight.grad = torch.mm(left, right, out=self.gradient_buffer)
        else:
            self.weight.grad = self.gradient_buffer.copy_(left @ right)


def _times(matrix: Tensor, rows: Tensor) -> Tensor:
    return (matrix @ rows.to(matrix.dtype).T).T.to(rows.dtype)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, layer: Linear, transposed: bool) -> Tensor:
        matrix = (weight.T if transposed != layer.flipped else weight).to(layer.product_dtype)
        ctx.save_for_backward(x, matrix)
        ctx.layer, ctx.transposed = layer, transposed
        return _times(matrix, x)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, None, None, None]:
        x, matrix = ctx.saved_tensors
        if ctx.needs_input_grad[1]:
            ctx.layer.add_gradient(*((x, gradient) if ctx.transposed else (gradient, x)))
        return _times(matrix.T, gradient) if ctx.needs_input_grad[0] else None, None, None, None


@contextmanager
def tuned(networks: nn.Module, precision: str) -> Iterator[None]:
    """Run the networks' products in this precision, and free their gradients afterwards."""
    layers = [module for module in networks.modules() if isinstance(module, Linear)]
    previous = torch.backends.cuda.matmul.fp32_precision
    torch.backends.cuda.matmul.fp32_precision = "tf32" if precision == "tf32" else "ieee"
    for layer in layers:
        if precision == "bfloat16" or not layer.weight.is_cuda:  # a GPU gains nothing from the other two ways
            layer.product_dtype = torch.bfloat16 if precision == "bfloat16" else torch.float32
            ragged = layer.in_features % CACHE_LINE and not layer.out_features % CACHE_LINE
            if ragged and layer.weight.is_cpu and layer.weight.numel() > LARGE:
                layer.flip()
    try:
        yield
    finally:
        torch.backends.cuda.matmul.fp32_precision = previous
        networks.zero_grad()
        for layer in layers:
            layer.product_dtype = layer.gradient_buffer = None
            if layer.flipped:
                layer.flip()


def mlp(inputs: int, hidden: int, outputs: int, activation: str = "relu") -> nn.Sequential:
    """Return a network with one hidden layer, or a linear map if ``hidden`` is 0."""
    if not hidden:
        return nn.Sequential(Linear(inputs, outputs))
    return nn.Sequential(Linear(inputs, hidden), ACTIVATIONS[activation](), Linear(hidden, outputs))


def normal_init(network: nn.Module, std: float) -> None:
    """Draw the weights from N(0, std^2) and zero the biases."""
    for name, parameter in network.named_parameters():
        nn.init.zeros_(parameter) if name.endswith("bias") else nn.init.normal_(parameter, std=std)


def draw(mean: Tensor, log_var: Tensor) -> Tensor:
    """Sample from a diagonal Gaussian in a way that gradients pass through."""
    return torch.addcmul(mean, torch.randn_like(mean), (0.5 * log_var).exp())


def one_hot(y: Tensor, n_classes: int) -> Tensor:
    """Return 0/1 rows. ``one_hot(y) @ M`` is ``M[y]`` with a gradient that is repeatable on a GPU."""
    return (y[:, None] == torch.arange(n_classes, device=y.device)).float()

"""Run matrix products in a quicker number format, while weights, losses and all else stay float32."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from zsl_kit.errors import InputError

LARGE = 2**22  # values in a weight
_rounding: ContextVar[Callable[[Tensor], Tensor]] = ContextVar("rounding", default=Tensor.float)


def pick_precision(name: str, device: torch.device) -> str:
    """Resolve ``"auto"`` to the quickest format for matrix products that the device has in hardware."""
    if name == "tf32" and device.type != "cuda":
        raise InputError("precision='tf32' needs a CUDA GPU. Use 'auto' or 'float32'.")
    if name != "auto":
        return name
    if device.type == "cuda":
        return "tf32"
    return "bfloat16" if torch.cpu._is_avx512_bf16_supported() else "float32"


def rounded(values: Tensor) -> Tensor:
    """Return values in the format that products are running in."""
    return _rounding.get()(values)


def product(left: Tensor, right: Tensor) -> Tensor:
    """Return ``left @ right``, computed in that format and handed back as float32."""
    return (rounded(left) @ rounded(right)).float()


@contextmanager
def products_in(precision: str, networks: nn.Module) -> Iterator[None]:
    """Run :func:`product` and the networks' linear layers in this precision inside the block.

    A layer hands back float32. So the code around it, losses included, is the same on every machine.
    """
    in_bfloat16 = precision == "bfloat16"
    layers = [each for each in networks.modules() if in_bfloat16 and type(each).forward is nn.Linear.forward]
    previous = torch.backends.cuda.matmul.fp32_precision
    torch.backends.cuda.matmul.fp32_precision = "tf32" if precision == "tf32" else "ieee"
    for layer in layers:
        layer.forward = partial(_linear, layer)
    try:
        with _rounded_by(_to_bfloat16 if in_bfloat16 else Tensor.float):
            yield
    finally:
        torch.backends.cuda.matmul.fp32_precision = previous
        for layer in layers:
            del layer.forward


@contextmanager
def rounding_once() -> Iterator[None]:
    """Round each weight once, however often the block uses it. The block must not use a weight that it has changed."""
    afresh = _rounding.get()
    once = cache(torch.enable_grad()(afresh))
    with _rounded_by(lambda values: once(values) if isinstance(values, nn.Parameter) else afresh(values)):
        yield


@contextmanager
def _rounded_by(rounding: Callable[[Tensor], Tensor]) -> Iterator[None]:
    token = _rounding.set(rounding)
    try:
        yield
    finally:
        _rounding.reset(token)


def _to_bfloat16(values: Tensor) -> Tensor:
    return _LargeCast.apply(values) if values.numel() > LARGE and values.is_cpu else values.bfloat16()


class _LargeCast(torch.autograd.Function):
    """A cast to bfloat16 whose gradient NumPy allocates. It asks for huge pages, which are far quicker to fill."""

    @staticmethod
    def forward(context: Any, values: Tensor) -> Tensor:
        return values.bfloat16()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        return torch.from_numpy(np.empty(gradient.shape, np.float32)).copy_(gradient)


def _linear(layer: nn.Module, x: Tensor) -> Tensor:
    weights = (rounded(each) for each in (layer.weight, layer.bias) if isinstance(each, Tensor))
    return nn.functional.linear(rounded(x), *weights).float()

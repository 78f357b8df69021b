"""Choose the device and the number format, and keep a fit's random numbers apart from the caller's."""

import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from zsl_kit.errors import InputError

CPU = torch.device("cpu")


def pick_device(name: str) -> torch.device:
    """Resolve ``"auto"`` to CUDA if it works and else the CPU, and check that a named device exists."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() and _gpu_works() else "cpu"
    if not re.fullmatch(r"cpu|cuda(:\d+)?", name):
        raise InputError(f"device must be 'auto', 'cpu', 'cuda' or 'cuda:N', not {name!r}.")
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise InputError(
            f"device={name!r} was asked for, but torch {torch.__version__} finds "
            f"{torch.cuda.device_count()} CUDA GPUs. Use device='cpu' or 'auto'."
        )
    return device


@cache
def _gpu_works() -> bool:
    """A GPU that is too old or too new for this build of torch counts as available, but can run nothing."""
    try:
        torch.ones(1, device="cuda").add(1).item()
    except RuntimeError as error:
        cause = str(error).splitlines()[0]
        warnings.warn(
            f"Using the CPU, since torch {torch.__version__} cannot run on this GPU: {cause}", stacklevel=2
        )
        return False
    return True


def pick_precision(name: str, device: torch.device) -> str:
    """Resolve ``"auto"`` to the quickest format for matrix products that the device has in hardware."""
    if name == "tf32" and device.type != "cuda":
        raise InputError("precision='tf32' needs a CUDA GPU. Use 'auto' or 'float32'.")
    if name != "auto":
        return name
    if device.type == "cuda":
        return "tf32"
    return "bfloat16" if torch.cpu._is_avx512_bf16_supported() else "float32"


@contextmanager
def products_in(precision: str, networks: nn.Module) -> Iterator[None]:
    """Run the networks' matrix products in this precision inside the block.

    Autocast covers each linear layer alone, and the layer hands back float32. So the code around it, losses
    included, is the same on every machine.
    """
    layers = [each for each in networks.modules() if isinstance(each, nn.Linear) and precision == "bfloat16"]
    previous = torch.backends.cuda.matmul.fp32_precision
    torch.backends.cuda.matmul.fp32_precision = "tf32" if precision == "tf32" else "ieee"
    for layer in layers:
        layer.forward = _in_bfloat16(layer.forward)  # type: ignore[method-assign]
    try:
        yield
    finally:
        torch.backends.cuda.matmul.fp32_precision = previous
        for layer in layers:
            del layer.forward


def _in_bfloat16(forward: Callable[[Tensor], Tensor]) -> Any:
    def run(x: Tensor) -> Tensor:
        # A cache of the weights would go stale when they are updated within a step.
        with torch.autocast(x.device.type, torch.bfloat16, cache_enabled=False):
            return forward(x).float()

    return run


@contextmanager
def seeded(seed: int, device: torch.device = CPU) -> Iterator[None]:
    """Draw from ``seed`` inside the block, and hand the caller's random state back after it."""
    gpu = torch.cuda.current_device() if device.type == "cuda" and device.index is None else device.index
    with torch.random.fork_rng([] if gpu is None else [gpu]), torch.cuda.device(-1 if gpu is None else gpu):
        torch.default_generator.manual_seed(seed)
        if gpu is not None:
            torch.cuda.manual_seed(seed)
        yield

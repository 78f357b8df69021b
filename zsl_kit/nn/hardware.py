"""Choose the device and the number format, and keep a fit's random numbers apart from the caller's."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from zsl_kit.errors import InputError

CPU = torch.device("cpu")


def pick_device(name: str) -> torch.device:
    """Resolve ``"auto"`` to CUDA if present and else the CPU, and check that a named device exists."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if not re.fullmatch(r"cpu|cuda(:\d+)?", name):
        raise InputError(f"device must be 'auto', 'cpu', 'cuda' or 'cuda:N', not {name!r}.")
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise InputError(
            f"device={name!r} was asked for, but torch {torch.__version__} finds "
            f"{torch.cuda.device_count()} CUDA GPUs. Use device='cpu' or 'auto'."
        )
    return device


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
def seeded(seed: int, device: torch.device = CPU) -> Iterator[None]:
    """Draw from ``seed`` inside the block, and hand the caller's random state back after it."""
    gpu = torch.cuda.current_device() if device.type == "cuda" and device.index is None else device.index
    with torch.random.fork_rng([] if gpu is None else [gpu]), torch.cuda.device(-1 if gpu is None else gpu):
        torch.default_generator.manual_seed(seed)
        if gpu is not None:
            torch.cuda.manual_seed(seed)
        yield

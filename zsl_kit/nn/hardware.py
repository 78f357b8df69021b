"""Choose the device, and keep a fit's random numbers apart from the caller's."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch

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


@contextmanager
def seeded(seed: int, device: torch.device = CPU) -> Iterator[None]:
    """Draw from ``seed`` inside the block, and hand the caller's random state back after it."""
    gpu = torch.cuda.current_device() if device.type == "cuda" and device.index is None else device.index
    with torch.random.fork_rng([] if gpu is None else [gpu]), torch.cuda.device(-1 if gpu is None else gpu):
        torch.default_generator.manual_seed(seed)
        if gpu is not None:
            torch.cuda.manual_seed(seed)
        yield

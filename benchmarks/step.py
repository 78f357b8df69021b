"""Time each paper's training step, at the paper's sizes on CUB's shape, beside plain PyTorch.

python -m benchmarks.step [--device cuda] [--precision float32]
"""

import argparse
import statistics
import time
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.utils.flop_counter import FlopCounterMode

import zsl_kit as zk
from benchmarks import plain
from zsl_kit.core.neural import Neural
from zsl_kit.nn.loop import Plan, graphed
from zsl_kit.nn.precision import pick_precision, products_in

ROUNDS = 7


def cub_shaped(device: str) -> tuple[Tensor, Tensor, Tensor]:
    torch.manual_seed(0)
    X, y, A = torch.rand(4096, 2048), torch.randint(150, (4096,)), torch.rand(150, 312)
    return X.to(device), y.to(device), torch.nn.functional.normalize(A).to(device)


def plan_of(model: Neural, X: Tensor, y: Tensor, A: Tensor) -> Plan:
    """Return the very plan that ``fit`` would train on these preprocessed arrays."""
    model.A_, model.seen_ = A, np.ones(len(A), bool)
    return model._plan(X, y, A)


def seconds_each(steps: list[Callable[[], object]], repeats: int) -> list[float]:
    """Return each step's median time. They take turns, so that a busy machine slows them alike."""
    times: list[list[float]] = [[] for _ in steps]
    for _ in range(ROUNDS + 2):
        for step, record in zip(steps, times, strict=True):
            start = time.perf_counter()
            for _ in range(repeats):
                step()
            if torch.cuda.is_initialized():
                torch.cuda.synchronize()
            record.append((time.perf_counter() - start) / repeats)
    return [statistics.median(record[2:]) for record in times]


def gigaflops(step: Callable[[], object]) -> float:
    def in_place(total: object, left: tuple[int, int], right: tuple[int, int], **_: object) -> int:
        return 2 * left[0] * left[1] * right[1]

    with FlopCounterMode(display=False, custom_mapping={torch.ops.aten.addmm_: in_place}) as counter:
        step()
    return counter.get_total_flops() / 1e9


def compare(model: Neural, build: Callable[..., Callable[[], None]], repeats: int) -> None:
    arrays = cub_shaped(model.device)
    baseline, plan = build(*arrays), plan_of(model, *arrays)
    precision = pick_precision(model.precision, arrays[0].device)
    matmul = torch.backends.cuda.matmul
    stock = matmul.fp32_precision

    def at_stock_precision() -> None:
        ours, matmul.fp32_precision = matmul.fp32_precision, stock
        baseline()
        matmul.fp32_precision = ours

    with products_in(precision, plan.networks):
        slow, fast = seconds_each(
            [at_stock_precision, graphed(plan.step) if arrays[0].is_cuda else plan.step], repeats
        )
        work = "" if arrays[0].is_cuda else f", {(g := gigaflops(plan.step)):.1f} GFLOP at {g / fast:.0f}/s"
    print(
        f"{type(model).__name__:6} plain {plain.BATCH / slow:8.1f}  zsl_kit {plain.BATCH / fast:8.1f} samples/s  "
        f"{slow / fast:5.2f}x  ({precision}{work})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--precision", default="auto")
    options = vars(parser.parse_args()) | {"epochs": 1, "verbose": False}
    on_gpu = options["device"] != "cpu"
    print(torch.__version__, torch.cuda.get_device_name() if on_gpu else f"{torch.get_num_threads()} threads")
    compare(zk.DGDI.from_paper("CUB", **options), plain.dgdi_step, 50 if on_gpu else 1)
    ibvae = zk.IBVAE.from_paper("CUB", sleep_unseen=False, amsgrad=False, **options)
    compare(ibvae, plain.ibvae_step, 200 if on_gpu else 10)


if __name__ == "__main__":
    main()

"""The one training loop.

A method describes its training as a :class:`Plan`, whose ``step`` takes no arguments: it draws a batch,
updates the weights and returns its loss terms. Any PyTorch will do. But if all its optimisers come from
:func:`adam`, a GPU records the step once, as a CUDA graph, and replays that without Python. Such a step must do
the same work every time: fixed shapes, no ``.item()``, no ``if`` on a tensor's value, and whatever changes is
held in a tensor and changed in place.
"""

import math
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import pandas as pd
import torch
from torch import Tensor, nn

from zsl_kit.errors import DivergenceError
from zsl_kit.nn.precision import products_in
from zsl_kit.progress import progress

Terms = dict[str, Tensor]
WARM_UP_STEPS = 3
BLOW_UP = 1e6
FLUSH_STEPS, FAINT_MOMENTUM = 100, 1e-30  # at 0.9 a step, what is kept stays above 1e-38 until next time
# Whoever wants to follow along puts a function here. It gets the label and the history after every epoch.
watcher: ContextVar[Callable[[str, pd.DataFrame], None] | None] = ContextVar("watcher", default=None)


@dataclass
class Plan:
    """What to train and how. ``after_epoch`` gets the mean of each term, and may adjust tensors in place."""

    networks: nn.Module
    optimisers: list[torch.optim.Optimizer]
    step: Callable[[], Terms]
    after_epoch: Callable[[dict[str, float]], None] = lambda means: None


def adam(
    parameters: Iterable[Tensor],
    learning_rate: float,
    *,
    beta1: float = 0.9,
    amsgrad: bool = False,
    weight_decay: float = 0.0,
) -> torch.optim.Adam:
    """Return Adam in one fused pass, with its learning rate in a tensor that a CUDA graph can follow."""
    weights = list(parameters)
    rate = torch.tensor(learning_rate, dtype=torch.float32, device=weights[0].device)
    options = {"amsgrad": amsgrad, "fused": True, "capturable": rate.is_cuda}
    return torch.optim.Adam(weights, rate, (beta1, 0.999), 1e-8, weight_decay, **options)


def descend(optimiser: torch.optim.Optimizer, loss: Tensor) -> None:
    """Take one step down the loss."""
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()


def graphed(step: Callable[[], None]) -> Callable[[], None]:
    """Return a function that does what ``step`` does, from a CUDA graph after the first few calls."""
    stream, graph, calls = torch.cuda.Stream(), torch.cuda.CUDAGraph(), 0

    def run() -> None:
        nonlocal calls
        calls += 1
        if calls <= WARM_UP_STEPS:  # real steps, in which Adam and cuBLAS allocate their memory
            stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(stream):
                step()
            torch.cuda.current_stream().wait_stream(stream)
            return
        if calls == WARM_UP_STEPS + 1:
            with torch.cuda.graph(graph, stream=stream):
                step()  # recorded, not run
        graph.replay()

    return run


def train(
    plan: Plan,
    epochs: int,
    steps_per_epoch: int,
    *,
    cosine_decay: bool = True,
    precision: str = "float32",
    cuda_graphs: bool = True,
    label: str = "training",
    verbose: bool = False,
) -> pd.DataFrame:
    """Run the plan, and return each term's mean in each epoch. ``verbose`` shows a progress bar."""
    groups = [group for optimiser in plan.optimisers for group in optimiser.param_groups]
    peaks = [float(group["lr"]) for group in groups]
    names: list[str] = []
    totals = torch.zeros(0, device=groups[0]["params"][0].device)
    limit = math.inf

    def step() -> None:
        nonlocal limit
        terms = plan.step()
        values = torch.stack(
            [
                torch.as_tensor(term, dtype=totals.dtype, device=totals.device).detach()
                for term in terms.values()
            ]
        )
        if not names:  # the very first step tells what to log, and how large a sane loss is
            names.extend(terms)
            totals.resize_(len(names)).zero_()
            limit = BLOW_UP * (1 + values.abs().sum().item())
        totals.add_(values)

    recordable = totals.is_cuda and all(group.get("capturable") for group in groups)
    run = graphed(step) if cuda_graphs and recordable else step
    plan.networks.train()
    n_steps, history = epochs * steps_per_epoch, []
    bar = progress(range(n_steps), label, disable=not verbose, mininterval=0.5, unit="step")
    with products_in(precision, plan.networks), torch.enable_grad(), bar:
        for i in bar:
            if cosine_decay:
                _set_rates(groups, peaks, (1 + math.cos(math.pi * i / n_steps)) / 2)
            run()
            if totals.is_cpu and (i + 1) % FLUSH_STEPS == 0:
                _flush_momentum(plan.optimisers)
            if (i + 1) % steps_per_epoch == 0:
                history.append(dict(zip(names, (totals / steps_per_epoch).tolist(), strict=True)))
                totals.zero_()
                _check(history[-1], limit, len(history))
                plan.after_epoch(history[-1])
                if watch := watcher.get():
                    watch(label, _table(history))
    if cosine_decay:
        _set_rates(groups, peaks, 1.0)
    plan.networks.eval().zero_grad()
    return _table(history)


def _set_rates(groups: list[dict[str, Any]], peaks: list[float], share: float) -> None:
    for group, peak in zip(groups, peaks, strict=True):
        group["lr"] = group["lr"].fill_(share * peak) if isinstance(group["lr"], Tensor) else share * peak


def _flush_momentum(optimisers: list[torch.optim.Optimizer]) -> None:
    """Zero the momentum of dead units. It would decay to a denormal number, which is slow, and stay there."""
    for state in (state for optimiser in optimisers for state in optimiser.state.values()):
        if (momentum := state.get("exp_avg")) is not None:
            torch.hardshrink(momentum, FAINT_MOMENTUM, out=momentum)


def _table(history: list[dict[str, float]]) -> pd.DataFrame:
    return pd.DataFrame(history, pd.RangeIndex(1, len(history) + 1, name="epoch"))


def _check(means: dict[str, float], limit: float, epoch: int) -> None:
    for name, value in means.items():
        if not abs(value) < limit:  # true of NaN too
            raise DivergenceError(
                f"Training diverged: the {name} loss was {value:.3g} in epoch {epoch}. "
                "Lower learning_rate. If preprocess is None, the features may also need scaling."
            )

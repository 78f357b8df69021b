"""A loss chart that grows while a model trains."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd
from IPython.display import display

from zsl_kit.nn.loop import watcher
from zsl_kit.plots.theme import bundle, text
from zsl_kit.plots.training import loss_curves
from zsl_kit.progress import in_batch

INTERVAL = 1.0


@contextmanager
def live_loss() -> Iterator[None]:
    """Chart each loss term of every fit inside the block, about once a second: ``with live_loss(): ...``."""
    handle = display({"text/plain": "Waiting for the first epoch."}, raw=True, display_id=True)
    latest: list[tuple[str, pd.DataFrame]] = []
    drawn = -INTERVAL

    def draw() -> None:
        for stage, history in latest if handle else ():
            handle.update(
                bundle(loss_curves(history).update_layout(title=text(stage), margin_t=70)), raw=True
            )

    def watch(stage: str, history: pd.DataFrame) -> None:
        nonlocal drawn
        latest[:] = [(stage, history)]
        if time.monotonic() - drawn > INTERVAL and not in_batch():
            draw()
            drawn = time.monotonic()

    token = watcher.set(watch)
    try:
        yield
    finally:
        watcher.reset(token)
        draw()

"""Time each feature on made-up data, and again with ten times the samples, classes or features. Linux only.

python -m benchmarks.scaling
"""

import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import pandas as pd

import zsl_kit as zk
from benchmarks.shapes import made_up

SHAPES = ("base", "samples-x10", "classes-x10", "features-x10")


def features(data: zk.Dataset) -> dict[str, Callable[[], Any]]:
    """Return the calls to time, in order. The later ones use the model that the first one fits."""
    model = zk.Kriging()
    return {
        "fit": lambda: zk.fit_on(model, data),
        "fit with names": lambda: zk.fit_on(zk.WithText(zk.Kriging()), data),
        "evaluate": lambda: zk.evaluate(model, data),
        "familiarity": lambda: model.familiarity(data.test.X),
        "confusions": lambda: zk.confusions(model, data),
        "check_traits": lambda: zk.check_traits(data),
        "explore.classes": lambda: zk.explore.classes(model, data),
        "explore.latent": lambda: zk.explore.latent(model, data),
        "estimate": lambda: zk.estimate(model, data),
        "compare, 3 splits": lambda: zk.compare([model], data, splits=3),
    }


def measure(shape: str) -> dict[str, float]:
    """Return each call's seconds, and the most memory that the process has held."""
    warm_up = zk.load_dataset("hangul")  # so that no call pays for imports
    zk.explore.classes(zk.fit_on(zk.Kriging(), warm_up), warm_up)
    seconds = {}
    for name, call in features(made_up(shape)).items():
        start = time.perf_counter()
        call()
        seconds[name] = time.perf_counter() - start
    return seconds | {"peak GB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9}


def main() -> None:
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh_processes:
        table = pd.DataFrame(fresh_processes.map(measure, SHAPES), SHAPES).T
    print(
        table.round(2), table.div(table.base, axis=0).drop(columns="base").round(1), sep="\n\nAs multiples:\n"
    )


if __name__ == "__main__":
    main()

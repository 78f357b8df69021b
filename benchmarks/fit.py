"""Time default fits, tuning and calibration included, in steps of the plain DGDI baseline.

python -m benchmarks.fit path/to/CUB2010 [--methods dgdi eszsl] [--wrappers]
"""

import argparse
import time
from typing import Any

import zsl_kit as zk
from benchmarks import plain
from benchmarks.pools import STARTS
from benchmarks.step import cub_shaped, seconds_each
from zsl_kit.methods.build import build_model


def seconds(model: Any, data: zk.Dataset) -> float:
    start = time.perf_counter()
    zk.fit_on(model, data)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--methods", nargs="+", default=list(zk.METHODS))
    parser.add_argument(
        "--wrappers", action="store_true", help="also time each method's transductive wrappers"
    )
    options = parser.parse_args()
    data = zk.load_dataset(options.dataset)
    (step,) = seconds_each([plain.dgdi_step(*cub_shaped("cpu"))], 1)
    print(f"one plain step: {step:.2f} s")
    for method in options.methods:
        inductive = seconds(build_model(method), data)
        print(f"{method:20} {inductive:5.1f} s  {inductive / step:4.1f} steps", flush=True)
        for wrapper in (name for name, start in STARTS.items() if options.wrappers and start == method):
            total = seconds(build_model(method, transductive=wrapper), data)
            print(
                f"  {wrapper:18} {total:5.1f} s  {total / inductive:4.1f} times the inductive fit", flush=True
            )


if __name__ == "__main__":
    main()

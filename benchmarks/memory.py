"""Fit and evaluate one method on a made-up shape, and print the process's peak memory. Linux only.

python -m benchmarks.memory gaussian [limit]
"""

import argparse
import resource
import time

import zsl_kit as zk
from benchmarks.shapes import SHAPES, made_up


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("method", choices=zk.METHODS)
    parser.add_argument("shape", nargs="?", choices=SHAPES, default="limit")
    options = parser.parse_args()
    data, start = made_up(options.shape), time.perf_counter()
    scores = zk.evaluate(zk.fit_on(zk.METHODS[options.method](), data), data)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print(
        f"{options.method}: {time.perf_counter() - start:.0f} s, {peak:.1f} GB with the data, H {scores.h:.1f}"
    )


if __name__ == "__main__":
    main()

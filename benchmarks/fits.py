"""Time whole fits beside another version: python -m benchmarks.fits OLD_CHECKOUT DATA [--methods kriging dgdi]

DATA is hangul, a folder, or a made-up shape such as sun. The versions take turns, and each keeps its best time.
"""

import argparse
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.shapes import source_of

TIMER = """
import sys, time, zsl_kit as zk
data, model, call = zk.load_dataset(sys.argv[1]), zk.METHODS[sys.argv[2]](), getattr(zk, sys.argv[3])
start = time.perf_counter()
call(model, data)
print(time.perf_counter() - start)
"""


def seconds(checkout: Path, *arguments: str) -> float:
    """Time one call in a fresh interpreter, which imports zsl_kit from this checkout."""
    command = [sys.executable, "-c", TIMER, *arguments]
    return float(subprocess.run(command, cwd=checkout, capture_output=True, check=True).stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("beside", type=Path)
    parser.add_argument("data")
    parser.add_argument("--methods", nargs="+", default=["kriging"])
    parser.add_argument("--call", choices=["fit_on", "estimate"], default="fit_on")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    checkouts = options.beside, Path(__file__).parents[1]
    with TemporaryDirectory() as scratch:
        source = source_of(options.data, Path(scratch))
        for method in options.methods:
            turns = [
                [seconds(at, source, method, options.call) for at in checkouts]
                for _ in range(options.repeats)
            ]
            theirs, ours = np.min(turns, axis=0)
            print(f"{method:12}{theirs:8.1f} s, now {ours:.1f} s: {theirs / ours:.1f}x", flush=True)


if __name__ == "__main__":
    main()

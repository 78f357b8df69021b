"""Time whole fits beside another version: python -m benchmarks.fits OLD_CHECKOUT DATA [--methods kriging dgdi]"""

import argparse
import subprocess
import sys
from pathlib import Path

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
    parser.add_argument("data", type=Path)
    parser.add_argument("--methods", nargs="+", default=["kriging"])
    parser.add_argument("--call", choices=["fit_on", "estimate"], default="fit_on")
    options = parser.parse_args()
    source = str(options.data.resolve() if options.data.exists() else options.data)
    for method in options.methods:
        theirs, ours = (
            seconds(at, source, method, options.call) for at in (options.beside, Path(__file__).parents[1])
        )
        print(f"{method:12}{theirs:8.1f} s, now {ours:.1f} s: {theirs / ours:.1f}x", flush=True)


if __name__ == "__main__":
    main()

"""Time eight runs as a sweep with one job and with two, beside the same fits in Python.

python -m benchmarks.sweep [--method dgdi]
"""

import argparse
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import zsl_kit as zk
from benchmarks.__main__ import COMMAND


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--method", default="kriging")
    method, data, seconds = parser.parse_args().method, zk.load_dataset("hangul"), {}
    for _ in range(2):  # the second has no imports to wait for
        start = time.perf_counter()
        zk.fit_on(zk.METHODS[method](), data)
        fit = time.perf_counter() - start
    with TemporaryDirectory() as folder:
        Path(folder, "sweep.yaml").write_text(f"grid: {{method: {method}, seed: {list(range(8))}}}")
        for jobs in "12":
            start = time.perf_counter()
            arguments = ["sweep", "sweep.yaml", "--out", jobs, "--jobs", jobs]
            subprocess.run([*COMMAND, *arguments], cwd=folder, check=True, capture_output=True)
            seconds[jobs] = time.perf_counter() - start
    print(f"A fit takes {fit:.1f} s in Python, and {seconds['1'] / 8 - fit:.1f} s more in a sweep.")
    print(
        f"One job: {seconds['1']:.0f} s. Two: {seconds['2']:.0f} s, {seconds['1'] / seconds['2']:.2f} times sooner."
    )


if __name__ == "__main__":
    main()

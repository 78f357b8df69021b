"""Time eight runs as a sweep with one job and with two, beside the same fits in Python; and time ``predict``.

python -m benchmarks.sweep [--method dgdi] [--beside PATH]

With ``--beside``, the commands of the checkout at PATH are timed in turn with ours, to compare two versions.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import zsl_kit as zk

RUNS, REPEATS = 8, 10
COMMAND = "from zsl_kit.cli import app; app()"
# Prints the seconds of a second fit, which has no imports to wait for, and leaves the model for predict.
FIT = """
import sys, time, zsl_kit as zk
data = zk.load_dataset("hangul")
for _ in range(2):
    start = time.perf_counter()
    model = zk.fit_on(zk.METHODS[sys.argv[1]](), data)
print(time.perf_counter() - start)
model.save("model.safetensors")
"""


def python(checkout: Path, folder: Path, code: str, *arguments: str) -> tuple[float, str]:
    """Return the seconds and the output of a fresh interpreter, which imports zsl_kit from this checkout."""
    start, variables = time.perf_counter(), os.environ | {"PYTHONPATH": str(checkout.resolve())}
    command = [sys.executable, "-c", code, *arguments]
    done = subprocess.run(command, cwd=folder, env=variables, check=True, capture_output=True, text=True)
    return time.perf_counter() - start, done.stdout


def measure(checkouts: dict[str, Path], method: str, scratch: Path) -> pd.DataFrame:
    """Time each checkout's commands. They take turns, so that a busy machine slows them alike."""

    def each(code: str, *arguments: str) -> pd.DataFrame:
        results = {name: python(at, scratch / name, code, *arguments) for name, at in checkouts.items()}
        return pd.DataFrame(results.values(), list(results), ["seconds", "output"])

    rows = pd.DataFrame(zk.load_dataset("hangul").test.X[:1000]).add_prefix("pixel ")
    for name in checkouts:
        (folder := scratch / name).mkdir()
        (folder / "sweep.yaml").write_text(f"grid: {{method: {method}, seed: {list(range(RUNS))}}}")
        rows.to_csv(folder / "new.csv", index=False, float_format="%.3f")
    fit = each(FIT, method).output.astype(float)
    one, two = (each(COMMAND, "sweep", "sweep.yaml", "--out", n, "--jobs", n).seconds for n in "12")
    predict = ["predict", "model.safetensors", "new.csv", "--out", "names.csv", "--overwrite"]
    turns = pd.DataFrame([each(COMMAND, *predict).seconds for _ in range(REPEATS)])
    return pd.DataFrame(
        {
            "a fit in Python": fit,
            "a sweep's overhead for each run": one / RUNS - fit,
            "the sweep, one job": one,
            "the sweep, two jobs": two,
            "predict, 1,000 rows": turns.min(),
        }
    ).T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--method", default="kriging")
    parser.add_argument("--beside", type=Path)
    options = parser.parse_args()
    checkouts = {"seconds": Path(zk.__file__).parents[1]} | (
        {"beside": options.beside} if options.beside else {}
    )
    with TemporaryDirectory() as scratch:
        table = measure(checkouts, options.method, Path(scratch))
    if options.beside:
        table["times quicker"] = table.beside / table.seconds
    print(table.round(2).to_string())


if __name__ == "__main__":
    main()

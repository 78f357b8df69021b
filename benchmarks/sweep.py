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

RUNS, REPEATS = 8, 5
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


def measure(checkout: Path, method: str) -> dict[str, float]:
    """Return the seconds that the commands of one checkout take."""
    with TemporaryDirectory() as folder:

        def python(code: str, *arguments: str) -> tuple[float, str]:
            start, variables = time.perf_counter(), os.environ | {"PYTHONPATH": str(checkout.resolve())}
            command = [sys.executable, "-c", code, *arguments]
            done = subprocess.run(
                command, cwd=folder, env=variables, check=True, capture_output=True, text=True
            )
            return time.perf_counter() - start, done.stdout

        Path(folder, "sweep.yaml").write_text(f"grid: {{method: {method}, seed: {list(range(RUNS))}}}")
        rows = pd.DataFrame(zk.load_dataset("hangul").test.X[:1000]).add_prefix("pixel ")
        rows.to_csv(Path(folder, "new.csv"), index=False, float_format="%.3f")
        fit = float(python(FIT, method)[1])
        one, two = (python(COMMAND, "sweep", "sweep.yaml", "--out", n, "--jobs", n)[0] for n in "12")
        predict = ["predict", "model.safetensors", "new.csv", "--out", "names.csv", "--overwrite"]
        return {
            "a fit in Python": fit,
            "a sweep's overhead for each run": one / RUNS - fit,
            "the sweep, one job": one,
            "the sweep, two jobs": two,
            "predict, 1,000 rows": min(python(COMMAND, *predict)[0] for _ in range(REPEATS)),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--method", default="kriging")
    parser.add_argument("--beside", type=Path)
    options = parser.parse_args()
    table = pd.DataFrame({"seconds": measure(Path(zk.__file__).parents[1], options.method)})
    if options.beside:
        table["beside"] = pd.Series(measure(options.beside, options.method))
        table["times quicker"] = table.beside / table.seconds
    print(table.round(2).to_string())


if __name__ == "__main__":
    main()

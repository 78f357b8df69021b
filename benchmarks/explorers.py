"""Time each explorer in a real JupyterLab, from the call or the touch of a control to the redrawn page.

python -m benchmarks.explorers path/to/CUB2010
python -m benchmarks.explorers hangul --samples 100000
"""

import argparse
import statistics
import time
from pathlib import Path

from scripts.lab_driver import Lab, chromium, jupyter_lab

SETUP = """
import dataclasses, time, numpy as np, zsl_kit as zk
data = zk.load_dataset({dataset!r})
wrapper = zk.fit_on(zk.SelfLearning(zk.Gaussian(), rounds=2), data)
model = wrapper.inductive_
if repeats := {samples} // len(data.test):
    parts = [part.take(np.tile(np.arange(len(part)), repeats + 1)) for part in (data.test_seen, data.test_unseen)]
    data = dataclasses.replace(data, test_seen=parts[0], test_unseen=parts[1])
zk.explore

def kernel_seconds(control, value):
    start = time.perf_counter()
    control.value = value
    return time.perf_counter() - start
"""
EXPLORERS = {
    "latent(model, data)": ("colour", ["class", "right or wrong", "seen or unseen"]),
    "hubness(model, data)": ("k", [2, 5, 10]),
    "hubness()": ("dimension", [8, 256, 1024]),
    "calibration(model, data)": ("penalty", [0.1, 0.3, 0.5]),
    "generator(model, data)": ("blend", [0.25, 0.5, 1.0]),
    "pseudo_labels(wrapper, data)": ("r", [2, 3, 4]),
}


def answer(lab: Lab, control: str, value: object) -> tuple[float, float]:
    """Return the seconds in the kernel, and those until the chart has been drawn again."""
    lab.settle()
    lab.chart(
        "{ window.drawn = null; chart.once('plotly_afterplot', () => window.drawn = performance.now()) }"
    )
    start = lab.page.evaluate("performance.now()")
    kernel = lab.ask(f"kernel_seconds(e.{control}, {value!r})")
    return kernel, (lab.page.wait_for_function("window.drawn").json_value() - start) / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--samples", type=int, default=0, help="repeat the test set until it is this large")
    options = parser.parse_args()
    dataset = str(Path(options.dataset).resolve()) if Path(options.dataset).exists() else options.dataset
    with chromium() as browser, jupyter_lab(browser) as lab:
        lab.run(SETUP.format(dataset=dataset, samples=options.samples), charts=0)
        for call, (control, values) in EXPLORERS.items():
            lab.run("", charts=0)
            start = time.perf_counter()
            lab.run(f"t = time.perf_counter(); e = zk.explore.{call}; t = time.perf_counter() - t; e")
            first = time.perf_counter() - start
            kernel, page = map(
                statistics.median, zip(*(answer(lab, control, v) for v in values), strict=True)
            )
            print(
                f"{call:30} first view {first:.2f} s ({lab.ask('t'):.2f} in the kernel), "
                f"control {page:.2f} s ({kernel:.2f} in the kernel)"
            )


if __name__ == "__main__":
    main()

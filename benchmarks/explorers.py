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

def kernel_seconds(control, value):
    start = time.perf_counter()
    control.value = value
    return time.perf_counter() - start
"""
# Each call, with some of its controls and the values that they are given in turn, as code.
CLASSES = ["e.classes[1]", "e.classes[2]", "e.classes[3]"]
EXPLORERS = {
    "latent(model, data)": {"colour": ["'class'", "'right or wrong'", "'seen or unseen'"], "find": CLASSES},
    "classes(model, data)": {"ranking": CLASSES, "find": CLASSES},
    "hubness(model, data)": {"k": ["2", "5", "10"], "find": CLASSES},
    "hubness()": {"dimension": ["8", "256", "1024"]},
    "calibration(model, data)": {
        "penalty": [f"e.penalty.options[{i}][1]" for i in (9, 50, 90)],
        "find": CLASSES,
    },
    "generator(model, data)": {"blend": ["25", "50", "100"], "find": CLASSES},
    "pseudo_labels(wrapper, data)": {"r": ["2", "3", "4"], "find": CLASSES},
    "latent(wrapper, data)": {"space": ["'attribute'", "'input'", "'latent'"]},
}


def answer(lab: Lab, control: str, value: str) -> tuple[float, float]:
    """Return the seconds in the kernel, and those until the chart has been drawn again."""
    lab.settle()
    painted = "requestAnimationFrame(() => setTimeout(() => window.drawn = performance.now()))"
    lab.chart(f"{{ window.drawn = null; chart.once('plotly_afterplot', () => {painted}) }}")
    start = lab.page.evaluate("performance.now()")
    kernel = lab.ask(f"kernel_seconds(e.{control}, {value})")
    return kernel, (lab.page.wait_for_function("window.drawn").json_value() - start) / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--samples", type=int, default=0, help="repeat the test set until it is this large")
    options = parser.parse_args()
    dataset = str(Path(options.dataset).resolve()) if Path(options.dataset).exists() else options.dataset
    with chromium() as browser, jupyter_lab(browser) as lab:
        lab.run(SETUP.format(dataset=dataset, samples=options.samples), charts=0)
        for call, controls in EXPLORERS.items():
            lab.run("", charts=0)
            start = time.perf_counter()
            lab.run(f"t = time.perf_counter(); e = zk.explore.{call}; t = time.perf_counter() - t; e")
            lab.settle()
            print(
                f"{call:30} opens in {time.perf_counter() - start:.2f} s ({lab.ask('t'):.2f} in the kernel)"
            )
            for control, values in controls.items():
                times = [answer(lab, control, value) for value in values]
                kernel, page = map(statistics.median, zip(*times, strict=True))
                print(f"{control:>29}  answers in {page:.2f} s ({kernel:.2f} in the kernel)")


if __name__ == "__main__":
    main()

"""Time each explorer in a real JupyterLab, from the call or the touch of a control to the redrawn page.

Beside each wall-clock time stand the CPU times of the kernel and of the page's script, which other work on the
machine changes less. The rest is waiting, and drawing: in software, where there is no graphics card.

python -m benchmarks.explorers path/to/CUB2010
python -m benchmarks.explorers hangul --samples 100000
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from scripts.lab_driver import Lab, chromium, jupyter_lab

SETUP = """
import dataclasses, time, numpy as np, zsl_kit as zk
data = zk.load_dataset({dataset!r})
wrapper = zk.fit_on(zk.SelfLearning(zk.Gaussian(), rounds=2), data)
model = wrapper.inductive_
if repeats := {samples} // len(data.test):
    parts = [part.take(np.tile(np.arange(len(part)), repeats + 1)) for part in (data.test_seen, data.test_unseen)]
    data = dataclasses.replace(data, test_seen=parts[0], test_unseen=parts[1])
"""
PAINTED = "requestAnimationFrame(() => setTimeout(() => window.drawn = true))"
LINE = "{:30} {:.2f} s (CPU: kernel {:.2f}, page {:.2f})"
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
    "generator(model, data)": {"blend": ["100", "50", "25"], "find": CLASSES},
    "pseudo_labels(wrapper, data)": {"r": ["2", "3", "4"], "find": CLASSES},
    "latent(wrapper, data)": {"space": ["'attribute'", "'input'"]},
}


def timed(lab: Lab, action: Callable[[], None]) -> np.ndarray:
    """Return an action's seconds on the clock, of the kernel's CPU, and of the page's."""
    devtools = lab.page.context.new_cdp_session(lab.page)
    kernel = lab.ask("time.process_time()")
    devtools.send("Performance.enable", {"timeDomain": "threadTicks"})
    start = time.perf_counter()
    action()
    lab.page.wait_for_function("window.drawn", polling=10)
    clock = time.perf_counter() - start
    page = {each["name"]: each["value"] for each in devtools.send("Performance.getMetrics")["metrics"]}
    devtools.detach()
    return np.array([clock, lab.ask("time.process_time()") - kernel, page["TaskDuration"]])


def open_explorer(lab: Lab, call: str) -> None:
    lab.run(f"e = zk.explore.{call}; e")
    lab.wait_for_chart("!chart.ariaBusy")
    lab.page.evaluate(f"window.drawn = false; {PAINTED}")


def move_control(lab: Lab, control: str, value: str) -> None:
    lab.page.evaluate(
        f"""window.drawn = false;
        document.querySelector('.jp-OutputArea .js-plotly-plot').once('plotly_afterplot', () => {PAINTED}); 0"""
    )
    lab.ask(f"setattr(e.{control}, 'value', {value})")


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
            print(LINE.format(call, *timed(lab, partial(open_explorer, lab, call))))
            for control, values in controls.items():
                lab.settle()
                times = [timed(lab, partial(move_control, lab, control, value)) for value in values]
                print(LINE.format(f"    {control}", *np.median(times, axis=0)))


if __name__ == "__main__":
    main()

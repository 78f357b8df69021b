"""Time the whole product: python -m benchmarks [DATA ...] [--only methods tools commands lessons]

DATA is hangul, a folder, or a made-up shape: awa2, sun, cub-x10 or limit. Each time is also given in steps of
the plain DGDI baseline, measured in the same run, so that machines can be compared.
"""

import argparse
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
import pandas as pd

import zsl_kit as zk
from benchmarks import plain
from benchmarks.pools import STARTS
from benchmarks.shapes import source_of
from benchmarks.step import cub_shaped, seconds_each
from zsl_kit.batch.lessons import lessons
from zsl_kit.batch.notebook import execute
from zsl_kit.methods import WRAPPERS
from zsl_kit.methods.build import build_model

PARTS = ("methods", "tools", "commands", "lessons")
COMMAND = [sys.executable, "-c", "from zsl_kit.cli import app; app()"]


class Bench:
    """The timings of one data set, which is loaded from ``source`` as a user would load it."""

    def __init__(self, source: str, scratch: Path, step: float) -> None:
        self.source, self.scratch, self.step = source, scratch, step
        with self.timed("load"):
            self.data = zk.load_dataset(source)

    @contextmanager
    def timed(self, what: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        seconds = time.perf_counter() - start
        print(
            f"{Path(self.source).name:10}{what:48}{seconds:8.2f} s{seconds / self.step:8.2f} steps",
            flush=True,
        )

    def methods(self, names: list[str]) -> None:
        for name in names:
            model = build_model(STARTS[name], transductive=name) if name in WRAPPERS else build_model(name)
            with self.timed(f"fit {name}"):
                zk.fit_on(model, self.data)
            with self.timed(f"predict {name}"):
                model.predict(self.data.test.X)

    def tools(self) -> None:
        """Time the analyses, and the kernel's share of each explorer. benchmarks.explorers adds the browser's."""
        wrapper = zk.fit_on(zk.AnchoredClustering(zk.Kriging(calibrate=False), cautious=False), self.data)
        panels = [zk.explore.latent, zk.explore.hubness, zk.explore.calibration, zk.explore.generator]
        for tool in (zk.evaluate, zk.hubness, zk.domain_shift, *panels, zk.explore.pseudo_labels):
            with self.timed(f"{tool.__module__.split('.')[1]}: {tool.__name__}"):
                tool(wrapper if tool is zk.explore.pseudo_labels else wrapper.inductive_, self.data)

    def commands(self) -> None:
        pd.DataFrame(self.data.test.X[:1000]).to_csv(self.scratch / "new.csv", index=False)
        (self.scratch / "sweep.yaml").write_text("grid: {method: eszsl, seed: [0, 1]}")
        calls = {
            "--help": ["--help"],
            "lab": ["lab", "course", "--no-launch"],
            "run": ["run", "--dataset", self.source, "--out", "run"],
            "predict, 1,000 rows": ["predict", "run", "new.csv", "--out", "names.csv"],
            "sweep, two runs of eszsl": ["sweep", "sweep.yaml", "--dataset", self.source, "--jobs", "2"],
        }
        with self.timed("import zsl_kit"):
            subprocess.run([sys.executable, "-c", "import zsl_kit"], check=True)
        for name, arguments in calls.items():
            with self.timed(f"zsl-kit {name}"):
                subprocess.run([*COMMAND, *arguments], cwd=self.scratch, check=True, capture_output=True)

    def lessons(self) -> None:
        for lesson in lessons():
            if nbformat.read(lesson, 4).metadata.get("downloads"):  # these have their own photos
                continue
            with self.timed(f"lesson {lesson.stem}"):
                execute(lesson, self.scratch / lesson.name, {"dataset": self.source})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="*", default=["hangul", "awa2", "sun", "cub-x10"])
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--methods", nargs="+", default=[*zk.METHODS, *WRAPPERS])
    options = parser.parse_args()
    (step,) = seconds_each([plain.dgdi_step(*cub_shaped("cpu"))], 1)
    print(f"One plain step takes {step:.2f} s.")
    for name in options.data:
        with TemporaryDirectory() as scratch:
            bench = Bench(source_of(name, Path(scratch)), Path(scratch), step)
            for part in options.only:
                bench.methods(options.methods) if part == "methods" else getattr(bench, part)()


if __name__ == "__main__":
    main()

"""The learner's copy of the lessons."""

import ast
import os
from pathlib import Path
from typing import Any

import nbformat

from zsl_kit.batch.folder import check_free
from zsl_kit.batch.notebook import NOTEBOOKS
from zsl_kit.files import write_whole

BLANK = "    ...  # your code here"


def lessons() -> list[Path]:
    """Return the lessons, in order."""
    return sorted(NOTEBOOKS.glob("[0-9]*.ipynb"))


def without_solutions(notebook: Any) -> Any:
    """Empty each cell tagged ``solution``, which defines one function, down to its signature and docstring."""
    for cell in notebook.cells:
        if "solution" in cell.metadata.get("tags", []):
            function: Any = ast.parse(cell.source).body[0]
            cell.source = "\n".join([*cell.source.splitlines()[: function.body[0].end_lineno], BLANK])
            cell.metadata.tags = ["exercise"]
    return notebook


def write_course(folder: Path, solutions: bool = False) -> list[Path]:
    """Write the lessons that the folder lacks, and return them."""
    check_free(folder, ())
    missing = [lesson for lesson in lessons() if not os.path.lexists(folder / lesson.name)]
    for lesson in missing:
        notebook = nbformat.read(lesson, 4)
        write_whole(
            folder / lesson.name, nbformat.writes(notebook if solutions else without_solutions(notebook))
        )
    return [folder / lesson.name for lesson in missing]


def copy_experiment(folder: Path) -> Path:
    """Return the path of the experiment notebook in this folder, and put it there unless it exists."""
    target = folder / "experiment.ipynb"
    if not os.path.lexists(target):
        write_whole(target, (NOTEBOOKS / target.name).read_text(encoding="utf-8"))
    return target


def open_lab(folder: Path, options: list[str]) -> None:
    """Run JupyterLab in this process, so that its kernels have this package, until it is shut down."""
    from jupyterlab.labapp import LabApp

    os.chdir(folder)
    first = lessons()[0].name
    # Containers run as root. The server still listens on this machine alone, and asks for its token.
    LabApp.launch_instance([f"--LabApp.default_url=/lab/tree/{first}", "--allow-root", *options])

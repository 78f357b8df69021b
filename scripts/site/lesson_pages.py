"""A lesson as a page: executed with its solutions, and then shown without them."""

import json
from pathlib import Path
from typing import Any

import nbformat

from scripts.site.diagrams import as_pictures
from zsl_kit.batch.lessons import without_solutions
from zsl_kit.batch.notebook import execute
from zsl_kit.batch.record import MIME_TYPE as RECORD
from zsl_kit.errors import InputError
from zsl_kit.plots.theme import MIME_TYPE

HOW_TO_RUN = """
```{note}
This page shows a finished run. To do the exercises and work the explorers' controls,
[install zsl_kit](../docs/install.md) and run `zsl-kit lab`.
```
"""
NOT_RUN = """
```{warning}
This lesson was not run when the site was built, so the page shows no results. To see them,
[install zsl_kit](../docs/install.md) and run `zsl-kit lab`.
```
"""


def code_cells(notebook: Any) -> list[Any]:
    """Return the lesson's own code cells, without any that papermill added."""
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    return [cell for cell in cells if "injected-parameters" not in cell.metadata.get("tags", [])]


def results(lesson: Path, executed: Path, run: bool) -> list[Any] | None:
    """Return the lesson's executed code cells, or None if it was not run."""
    kept, code = executed / lesson.name, [cell.source for cell in code_cells(nbformat.read(lesson, 4))]
    if kept.exists() and [cell.source for cell in code_cells(nbformat.read(kept, 4))] == code:
        return code_cells(nbformat.read(kept, 4))
    if not run:
        return None
    print(f"Running {lesson.stem}", flush=True)
    executed.mkdir(parents=True, exist_ok=True)
    try:
        notebook = execute(lesson, kept.with_suffix(".partial.ipynb"), {})
    except InputError as error:
        if not nbformat.read(lesson, 4).metadata.get("downloads"):
            raise
        print(f"{lesson.stem} is shown without results. {error}", flush=True)
        return None
    kept.with_suffix(".partial.ipynb").replace(kept)
    return code_cells(notebook)


def for_the_web(outputs: list[Any]) -> list[Any]:
    """Return the outputs that a reader wants: no verdicts or progress bars, and charts that site.js can draw."""
    shown = []
    for output in outputs:
        data = output.get("data", {})
        if output.get("name") == "stderr":
            warnings = [line for line in output.text.splitlines() if line.startswith("Warning:")]
            shown += [nbformat.v4.new_output("stream", name="stderr", text=line) for line in warnings]
        elif MIME_TYPE in data:
            figure = json.dumps(data[MIME_TYPE]).replace("<", "\\u003c")
            height = data[MIME_TYPE]["layout"].get("height", 400)
            script = f'<script type="application/json">{figure}</script>'
            box = f'<div class="chart" style="height:{height}px">{script}</div>'
            shown.append(nbformat.v4.new_output("display_data", {"text/html": box}))
        elif RECORD not in data and "verdict" not in output.get("metadata", {}):
            shown.append(output)
    return shown


def write(lesson: Path, source: Path, executed: Path, run: bool) -> str:
    """Write a lesson's page among the site's sources, and return its name."""
    notebook, done = nbformat.read(lesson, 4), results(lesson, executed, run)
    for cell, finished in zip(code_cells(notebook), done or [], strict=False):
        cell.outputs = for_the_web(finished.outputs)
    notebook.cells[0].source += "\n" + (HOW_TO_RUN if done else NOT_RUN)

    page = source / "notebooks" / lesson.name
    page.parent.mkdir(exist_ok=True)
    for cell in without_solutions(notebook).cells:
        if cell.cell_type == "markdown":
            cell.source = as_pictures(cell.source, page.parent)
        elif "with check(" in cell.source:
            cell.metadata.tags = ["hide-input"]
            cell.metadata.mystnb = {
                "code_prompt_show": "Show the check",
                "code_prompt_hide": "Hide the check",
            }
    nbformat.write(notebook, page)
    return page.relative_to(source).as_posix()

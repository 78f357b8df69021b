"""One experiment, from its parameters to a folder of results."""

import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from pathlib import Path
from typing import Any

from zsl_kit.batch.folder import FAILED, MODEL, NOTEBOOK, REPORT, RESULT, workplace
from zsl_kit.batch.kernels import Kernel, Kernels
from zsl_kit.batch.notebook import NOTEBOOKS, NotebookFailed, execute
from zsl_kit.batch.record import recorded
from zsl_kit.errors import InputError
from zsl_kit.files import write_json


def run(out: Path, **parameters: Any) -> dict[str, Any]:
    """Execute the experiment notebook into ``out``, and return its result.

    A run that fails leaves the folder free for the next try, and keeps its notebook as ``failed.ipynb``
    unless it was the input that was wrong.
    """
    with workplace(out, (NOTEBOOK, REPORT, MODEL, RESULT)) as work:
        try:
            return _fill(work, parameters)
        except (NotebookFailed, InputError, OSError) as error:
            sentences = [str(error).replace(str(work), str(out))]
            if isinstance(error, OSError):
                sentences = [f"The run in {out} was stopped: {error}. The same command starts it again."]
            if isinstance(error, NotebookFailed):
                sentences.append(f"See {(work / NOTEBOOK).replace(work.parent / FAILED)}.")
            if (work / MODEL).exists():
                sentences.append(f"The trained model is kept in {work}.")
            raise type(error)(" ".join(sentences)) from None


def _fill(work: Path, parameters: dict[str, Any]) -> dict[str, Any]:
    def in_own_kernel() -> Any:
        given = parameters | {"out": str(work)}
        with closing(Kernel(group=kernels)) as kernel:
            return execute(NOTEBOOKS / NOTEBOOK, work / NOTEBOOK, given, sys.stderr, kernel)

    with ThreadPoolExecutor(1) as thread, Kernels() as kernels:
        execution = thread.submit(in_own_kernel)
        from zsl_kit.batch.report import exporter, write_report  # slow, so done while the kernel starts

        exporter()
        while not execution.done():
            wait([execution], timeout=0.2)  # on Windows, Ctrl-C cannot end a wait that has no timeout
        notebook = execution.result()
    result = recorded(notebook)
    write_json(work / RESULT, result)
    write_report(notebook, work / REPORT, f"{result['model']} on {Path(result['dataset']).resolve().name}")
    return result

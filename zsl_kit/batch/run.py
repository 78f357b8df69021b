"""One experiment, from its parameters to a folder of results."""

import sys
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

from zsl_kit.batch.notebook import NOTEBOOKS, Kernels, NotebookFailed, execute
from zsl_kit.batch.record import recorded
from zsl_kit.batch.results import MODEL, RESULT, check_free, write_json
from zsl_kit.errors import InputError

NOTEBOOK, REPORT, FAILED = "experiment.ipynb", "report.html", "failed.ipynb"


def run(out: Path, **parameters: Any) -> dict[str, Any]:
    """Execute the experiment notebook into ``out``, and return its result.

    A run that fails leaves the folder free for the next try, and keeps its notebook as ``failed.ipynb``
    unless it was the input that was wrong.
    """
    existed = out.expanduser().exists()
    out = check_free(out, (NOTEBOOK, REPORT, MODEL, RESULT))
    executed = out / NOTEBOOK
    try:
        executed.touch(exist_ok=False)  # claims the folder against a run that starts at the same moment
    except FileExistsError:
        raise InputError(f"Another run is writing to {out}. Choose another folder.") from None
    try:
        with ThreadPoolExecutor(1) as thread, Kernels() as kernels:
            parameters["out"] = str(out)
            work = thread.submit(
                execute, NOTEBOOKS / NOTEBOOK, executed, parameters, sys.stderr, kernels=kernels
            )
            from zsl_kit.batch.report import exporter, write_report  # slow, so done while the kernel starts

            exporter()
            while not work.done():
                wait([work], timeout=0.2)  # on Windows, Ctrl-C cannot end a wait that has no timeout
            notebook = work.result()
    except NotebookFailed as error:
        raise NotebookFailed(f"{error} See {executed.replace(out / FAILED)}.") from None
    except BaseException:
        executed.unlink()
        if not existed and not any(out.iterdir()):
            out.rmdir()
        raise
    result = recorded(notebook)
    write_json(out / RESULT, result)
    write_report(notebook, out / REPORT, f"{result['method']} on {result['dataset']}")
    return result

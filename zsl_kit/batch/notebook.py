"""Execute a notebook through papermill."""

import json
import logging
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from zsl_kit.errors import InputError

if TYPE_CHECKING:
    from zsl_kit.batch.kernels import Kernel

_PACKAGE = Path(__file__).resolve().parents[1]
NOTEBOOKS = _PACKAGE / "notebooks" if (_PACKAGE / "notebooks").is_dir() else _PACKAGE.parent / "notebooks"


class NotebookFailed(Exception):
    """A cell raised, or the kernel died. The partial notebook was kept."""


def execute(
    source: Path,
    target: Path,
    parameters: dict[str, Any],
    progress: TextIO | None = None,
    kernel: "Kernel | None" = None,
) -> Any:
    """Run ``source`` into ``target`` and return the executed notebook. Progress bars go to ``progress``.

    A ``kernel`` that is given is left running. Otherwise the notebook gets one of its own.
    """
    import papermill
    from nbclient.exceptions import DeadKernelError

    from zsl_kit.batch.kernels import Kernel

    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    with ExitStack() as cleanup:
        kernel = kernel or cleanup.enter_context(closing(Kernel()))
        try:
            return papermill.execute_notebook(
                _literal(source),
                _literal(target),
                parameters,
                kernel_name="python3",
                km=kernel,
                on_notebook_start=kernel.begin,
                progress_bar=False,
                language="python",
                stderr_file=progress,
            )
        except papermill.PapermillExecutionError as error:
            if error.ename in ("InputError", "DivergenceError"):
                raise InputError(error.evalue) from None
            raise NotebookFailed(f"Cell {error.exec_count} raised {error.ename}: {error.evalue}") from None
        except DeadKernelError:
            cell = last_cell(target)
            raise NotebookFailed(f"The kernel was stopped, or ran out of memory, in cell {cell}.") from None


def _literal(path: Path) -> str:
    """Spell a path for papermill, which fills in braces and takes a leading dash for standard output."""
    return str(path.absolute()).replace("{", "{{").replace("}", "}}")


def last_cell(executed: Path) -> int:
    """Return the execution count of the cell at which a notebook stopped."""
    cells = json.loads(executed.read_bytes())["cells"]
    started = [cell for cell in cells if cell["metadata"].get("papermill", {}).get("start_time")]
    return sum(cell["cell_type"] == "code" and bool("".join(cell["source"]).strip()) for cell in started)

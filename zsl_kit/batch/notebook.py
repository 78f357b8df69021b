"""Execute a notebook through papermill, under this very interpreter."""

import json
import logging
import os
import sys
from contextlib import ExitStack
from pathlib import Path
from subprocess import Popen
from tempfile import TemporaryDirectory
from typing import Any, Self, TextIO

from zsl_kit.errors import InputError

_PACKAGE = Path(__file__).resolve().parents[1]
NOTEBOOKS = _PACKAGE / "notebooks" if (_PACKAGE / "notebooks").is_dir() else _PACKAGE.parent / "notebooks"
LONGEST_SOCKET_FOLDER = 90  # bytes; macOS allows 103 for a socket's whole path


class NotebookFailed(Exception):
    """A cell raised, or the kernel died. The partial notebook was kept."""


class Kernels:
    """The kernels of notebooks that other threads execute. Leaving the block kills them, and any that come later.

    The main thread only waits, so that Ctrl-C never lands inside nbclient's event loop, whose unfinished
    tasks would go on to print tracebacks.
    """

    def __init__(self) -> None:
        self.stopped = False
        self._processes: list[Popen[bytes]] = []
        self._cleanup = ExitStack()

    def add(self, process: Popen[bytes]) -> None:
        """Take charge of a kernel that has just started."""
        self._processes.append(process)
        if self.stopped:
            process.kill()

    def __enter__(self) -> Self:
        from papermill.iorw import local_file_io_cwd

        # papermill keeps one folder for the whole process, and moves there to save. Each run sets it and puts
        # the old one back, so without this, runs that overlap would put back the folder of an earlier sweep.
        self._cleanup.enter_context(local_file_io_cwd())
        return self

    def __exit__(self, *error: object) -> None:
        self.stopped = True
        for process in self._processes:
            process.kill()
        self._cleanup.close()


def execute(
    source: Path,
    target: Path,
    parameters: dict[str, Any],
    progress: TextIO | None = None,
    environment: dict[str, str] | None = None,
    kernels: Kernels | None = None,
) -> Any:
    """Run ``source`` into ``target`` and return the executed notebook. Progress bars go to ``progress``.

    The kernel gets the extra variables in ``environment``, and is added to ``kernels``.
    """
    import papermill
    from jupyter_client.kernelspec import KernelSpec
    from jupyter_client.manager import AsyncKernelManager
    from nbclient.exceptions import DeadKernelError

    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    with TemporaryDirectory() as sockets:

        class OwnKernel(AsyncKernelManager):
            def __init__(self, **options: Any) -> None:
                # On ports, kernels that start together may pick the same ones.
                if os.name == "posix" and len(os.fsencode(sockets)) <= LONGEST_SOCKET_FOLDER:
                    options |= {"transport": "ipc", "ip": str(Path(sockets, "kernel"))}
                super().__init__(**options)

            async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
                await super().start_kernel(**options)
                if kernels is not None:
                    kernels.add(self.provisioner.process)  # type: ignore[union-attr]

            @property
            def kernel_spec(self) -> KernelSpec:
                argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
                return KernelSpec(argv=argv, env=environment or {})

        try:
            return papermill.execute_notebook(
                _literal(source),
                _literal(target),
                parameters,
                kernel_name="python3",
                kernel_manager_class=OwnKernel,
                shutdown_kernel="immediate",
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

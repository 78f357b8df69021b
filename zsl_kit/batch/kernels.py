"""Jupyter kernels that run under this very interpreter, and that end when their command does."""

import os
import sys
from contextlib import ExitStack
from pathlib import Path
from subprocess import Popen
from tempfile import TemporaryDirectory
from typing import Any, Self

from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import run_sync
from papermill.iorw import local_file_io_cwd

LONGEST_SOCKET_FOLDER = 90  # bytes; macOS allows 103 for a socket's whole path
# Leaving catch_warnings makes Python forget which warnings it has shown.
FORGET = """
with __import__("warnings").catch_warnings():
    get_ipython().reset(new_session=True)
"""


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
        # papermill keeps one folder for the whole process, and moves there to save. Each run sets it and puts
        # the old one back, so without this, runs that overlap would put back the folder of an earlier sweep.
        self._cleanup.enter_context(local_file_io_cwd())
        return self

    def __exit__(self, *error: object) -> None:
        self.stopped = True
        for process in self._processes:
            process.kill()
        self._cleanup.close()


class Kernel(AsyncKernelManager):
    """One kernel. It starts with its first notebook, and keeps its imports, but no variables, for the next.

    It gets the extra variables in ``environment``, and is added to ``group``.
    """

    def __init__(self, environment: dict[str, str] | None = None, group: Kernels | None = None) -> None:
        self._environment, self._group = environment or {}, group
        self._sockets = TemporaryDirectory()
        self._client: Any = None
        self._used = False
        options = {}
        # On ports, kernels that start together may pick the same ones.
        if os.name == "posix" and len(os.fsencode(self._sockets.name)) <= LONGEST_SOCKET_FOLDER:
            options = {"transport": "ipc", "ip": str(Path(self._sockets.name, "kernel"))}
        super().__init__(kernel_name="python3", **options)

    @property
    def kernel_spec(self) -> KernelSpec:
        argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        return KernelSpec(argv=argv, env=self._environment)

    async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
        await super().start_kernel(**options)
        if self._group is not None:
            self._group.add(self.provisioner.process)  # type: ignore[union-attr]

    def client(self, **options: Any) -> Any:
        """Return a connection for one notebook, in place of the last one's."""
        self._hang_up()
        self._client = super().client(**options)
        return self._client

    def begin(self, **_: Any) -> None:
        """Clear away what the last notebook left."""
        if self._used:
            self._client.execute(FORGET, silent=True)
        self._used = True

    def close(self) -> None:
        """End the kernel at once."""
        if self.has_kernel:
            run_sync(self.shutdown_kernel)(now=True)
        self._hang_up()
        self._sockets.cleanup()

    def _hang_up(self) -> None:
        if self._client is not None:
            self._client.stop_channels()
            self._client = None

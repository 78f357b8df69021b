"""Progress bars that suit whoever is watching."""

import html
import sys
from collections.abc import Iterable
from typing import Any
from uuid import uuid4

from tqdm import tqdm


def _kernel() -> Any:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return getattr(shell, "kernel", None)


def in_batch() -> bool:
    """Say whether no one is watching this kernel, as under papermill, whose requests allow no input."""
    return _kernel() is not None and not _kernel().get_parent()["content"].get("allow_stdin", True)


class _NotebookBar(tqdm):
    """A bar that is an ordinary output, emptied when it is done. A widget would leave an error in the saved file."""

    _display_id = ""

    def display(self, msg: str | None = None, pos: int | None = None) -> None:
        content = {}
        if msg != "":  # which is how tqdm asks for a bar to be wiped
            layout = {"bar_format": "{l_bar}{r_bar}" if self.total else None, "ncols": None}
            line = self.format_meter(**self.format_dict | layout).replace("||", ",")
            bar = f'<progress value="{self.n}" max="{self.total}">' if self.total else "<progress>"
            content = {"text/html": f"{bar}</progress> {html.escape(line)}", "text/plain": line}
        shown, self._display_id = bool(self._display_id), self._display_id or uuid4().hex
        _kernel().shell.display_pub.publish(content, transient={"display_id": self._display_id}, update=shown)


def progress(steps: Iterable[Any] | None, label: str, **options: Any) -> Any:
    """Return a bar that goes when it is done: drawn in a live notebook, and otherwise text after a second."""
    if _kernel() is None or in_batch():
        return tqdm(steps, label, leave=False, delay=1, **options)
    return _NotebookBar(steps, label, leave=False, **options)

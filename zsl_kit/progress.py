"""Progress bars that suit whoever is watching."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def _kernel() -> Any:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return getattr(shell, "kernel", None)


def in_batch() -> bool:
    """Say whether no one is watching this kernel, as under papermill, whose requests allow no input."""
    return _kernel() is not None and not _kernel().get_parent()["content"].get("allow_stdin", True)


def progress(steps: Iterable[Any] | None, label: str, **options: Any) -> Any:
    """Return a bar that goes when it is done: a widget in a live notebook, and otherwise text after a second."""
    if _kernel() is None or in_batch():
        return tqdm(steps, label, leave=False, delay=1, **options)
    from tqdm.notebook import tqdm as widget

    return widget(steps, label, leave=False, **options)

"""A folder for the files that a lesson writes."""

import atexit
import shutil
from pathlib import Path
from tempfile import mkdtemp

from zsl_kit.progress import in_batch


def workspace(name: str) -> Path:
    """Return a folder beside the lesson, where JupyterLab's file browser shows it.

    A batch run gets a temporary one instead, so that runs never share their files.
    """
    folder = Path(name)
    if in_batch():
        folder = Path(mkdtemp(prefix=f"{name}-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    folder.mkdir(exist_ok=True)
    return folder

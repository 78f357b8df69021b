"""A run's folder holds a whole run, or is free for another try, however the last one ended.

A run works in a subfolder of its own, which is renamed when every file is there. Only then do the files move
up. The lock is the operating system's, so it goes with the process, even one that is killed.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile, mkdtemp

from filelock import FileLock, Timeout

from zsl_kit.errors import InputError

NOTEBOOK, REPORT, MODEL, RESULT = "experiment.ipynb", "report.html", "model.safetensors", "result.json"
FAILED = "failed.ipynb"
LOCK, UNFINISHED, FINISHED = ".lock", "unfinished-run-", ".finished-run"


def check_free(out: str | Path, files: tuple[str, ...] = (MODEL, RESULT), room: int = 0) -> Path:
    """Make the folder, and raise InputError unless it can take these files, and ``room`` bytes, and lose nothing."""
    folder = Path(str(out)).expanduser()
    if RESULT in files and (folder / RESULT).exists():
        raise InputError(f"{folder} holds an earlier run ({RESULT}). Choose another folder, or remove it.")
    if taken := [name for name in files if (folder / name).exists()]:
        raise InputError(f"{folder} holds {taken[0]}, which would be replaced. Choose another folder.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryFile(dir=folder) as probe:  # free space alone would not tell of a quota
            probe.write(bytes(room))
    except OSError as error:
        what = f"about {room / 1e6:.0f} MB " * bool(room)
        raise InputError(
            f"Cannot write {what}to {folder} ({error.strerror}). Choose another folder."
        ) from None
    return folder


@contextmanager
def locked(folder: Path, holder: str) -> Iterator[None]:
    """Keep a folder to this process. ``holder`` is the word for whatever else may have it."""
    try:
        lock = FileLock(folder / LOCK).acquire(timeout=0)
    except Timeout:
        raise InputError(
            f"Another {holder} is writing to {folder} right now. Wait for it, or choose another folder."
        ) from None
    try:
        with lock:
            yield
    finally:
        with suppress(OSError):
            (folder / LOCK).unlink()


@contextmanager
def workplace(out: str | Path, files: tuple[str, ...]) -> Iterator[Path]:
    """Yield a folder whose ``files`` move to ``out`` together, if the block ends well.

    If it does not, the folder stays only if it holds a trained model, and only until a later try succeeds.
    """
    existed = Path(str(out)).expanduser().exists()
    folder = check_free(out, ())
    try:
        with locked(folder, "run"):
            _move_up(folder)  # for a run that was killed in its last moment
            check_free(folder, files)
            work = Path(mkdtemp(prefix=UNFINISHED, dir=folder))
            try:
                yield work
                check_free(folder, files)
            except BaseException:
                if not (work / MODEL).exists():
                    shutil.rmtree(work, ignore_errors=True)
                raise
            work.rename(folder / FINISHED)
            _move_up(folder)
    finally:
        if not existed:
            with suppress(OSError):
                folder.rmdir()  # only if it is empty


def _move_up(folder: Path) -> None:
    """Put a finished run's files in place, its result last, and clear away the tries before it."""
    if not (finished := folder / FINISHED).is_dir():
        return
    for earlier in folder.glob(f"{UNFINISHED}*"):
        shutil.rmtree(earlier, ignore_errors=True)
    for file in sorted(finished.iterdir(), key=lambda path: path.name == RESULT):
        file.replace(folder / file.name)
    finished.rmdir()

"""Fetch an archive from its published address, a mirror or a file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from zsl_kit.errors import InputError
from zsl_kit.files import cache_folder


@contextmanager
def fetched(source: str, file_name: str) -> Iterator[Path]:
    """Give the archive's path, downloading it into the cache unless it is there or ``source`` is a file.

    A download that the block finds wanting, such as a login page served in its place, is not kept.
    """
    import pooch

    cache_folder().mkdir(parents=True, exist_ok=True)
    if not source.startswith(("http://", "https://")):
        yield Path(source).expanduser()
        return
    try:
        download = Path(pooch.retrieve(source, None, file_name, cache_folder(), progressbar=True))
    except OSError as error:
        raise InputError(
            f"Could not download {source} ({type(error).__name__}). Fetch {file_name} another way, and give "
            "its path as archive= or in the variable ZSL_KIT_ARCHIVE."
        ) from None
    try:
        yield download
    except InputError:
        download.unlink(missing_ok=True)
        raise

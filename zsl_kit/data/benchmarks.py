"""Fetch the five published benchmarks (Xian et al., 2018) once, and keep them in a cache."""

import os
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import BadZipFile, ZipFile

from zsl_kit.data.xlsa17 import FILES
from zsl_kit.errors import InputError
from zsl_kit.files import cache_folder

BENCHMARKS = ("CUB", "AWA1", "AWA2", "SUN", "APY")
PUBLISHED = "http://datasets.d2.mpi-inf.mpg.de/xian/xlsa17.zip"


def benchmark_folder(name: str, archive: str | Path | None = None) -> Path:
    """Return the cached folder of a benchmark, unpacking it from the archive on first use."""
    import pooch

    cache = cache_folder()
    source = str(archive or os.environ.get("ZSL_KIT_ARCHIVE") or PUBLISHED)
    folder = cache / name
    if folder.is_dir():
        return folder
    cache.mkdir(parents=True, exist_ok=True)
    if not source.startswith(("http://", "https://")):
        return _unpack(Path(source).expanduser(), folder, source)
    try:
        download = Path(pooch.retrieve(source, None, "xlsa17.zip", cache, progressbar=True))
    except OSError as error:
        raise InputError(
            f"Could not download {source} ({type(error).__name__}). Fetch xlsa17.zip another way, and give "
            "its path as archive= or in the variable ZSL_KIT_ARCHIVE."
        ) from None
    try:
        return _unpack(download, folder, source)
    except InputError:
        download.unlink()  # such as a login page served in the archive's place
        raise


def _unpack(archive: Path, folder: Path, source: str) -> Path:
    """Copy one benchmark out of the archive. The folder appears whole or not at all."""
    with TemporaryDirectory(dir=folder.parent) as scratch:
        try:
            with ZipFile(archive) as zipped:
                for file in FILES:
                    unpacked = Path(zipped.extract(f"xlsa17/data/{folder.name}/{file}", scratch))
        except (FileNotFoundError, IsADirectoryError, BadZipFile, KeyError, zlib.error) as error:
            raise InputError(
                f"Could not take {folder.name} from {source}: {error}. Expected a whole copy of {PUBLISHED}."
            ) from None
        if not folder.exists():  # another process may have got there first
            unpacked.parent.rename(folder)
    return folder

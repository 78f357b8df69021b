"""Fetch the five published benchmarks (Xian et al., 2018) once, and keep them in a cache."""

import os
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import BadZipFile, ZipFile

from zsl_kit.data.downloads import fetched
from zsl_kit.data.xlsa17 import FILES
from zsl_kit.errors import InputError
from zsl_kit.files import cache_folder

BENCHMARKS = ("CUB", "AWA1", "AWA2", "SUN", "APY")
PUBLISHED = "https://datasets.d2.mpi-inf.mpg.de/xian/xlsa17.zip"


def benchmark_folder(name: str, archive: str | Path | None = None) -> Path:
    """Return the cached folder of a benchmark, unpacking it from the archive on first use."""
    folder = cache_folder() / name
    if folder.is_dir():
        return folder
    source = str(archive or os.environ.get("ZSL_KIT_ARCHIVE") or PUBLISHED)
    with fetched(source, "xlsa17.zip") as path:
        return _unpack(path, folder, source)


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

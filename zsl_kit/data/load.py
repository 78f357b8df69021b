"""One entry point for every kind of data set."""

from pathlib import Path

from zsl_kit.data.benchmarks import BENCHMARKS, benchmark_folder
from zsl_kit.data.dataset import Dataset
from zsl_kit.data.folder import LAYOUT, contents, load_folder
from zsl_kit.data.hangul import load_hangul
from zsl_kit.data.xlsa17 import FILES, load_xlsa17
from zsl_kit.errors import InputError, unknown


def known_name(source: str | Path) -> str | None:
    """Return "hangul" or a benchmark's name if that is what ``source`` means, and None for a path."""
    if (Path(source) / FILES[0]).exists() or (Path(source).is_dir() and contents(Path(source))["traits"]):
        return None
    return {name.lower(): name for name in ("hangul", *BENCHMARKS)}.get(str(source).lower())


def load_dataset(
    source: str | Path = "hangul", *, archive: str | Path | None = None, backbone: str | Path | None = None
) -> Dataset:
    """Load the embedded Hangul set, a published benchmark, or a folder.

    Parameters
    ----------
    source : str or Path
        ``"hangul"``; one of ``"CUB"``, ``"AWA1"``, ``"AWA2"``, ``"SUN"`` and ``"APY"``; a folder with
        ``traits.csv`` or ``traits.xlsx``, and ``photos/`` or ``features.csv``; or one with ``res101.mat`` and
        ``att_splits.mat``. Such a folder wins over a name that is spelt the same.
    archive : str or Path, optional
        For the benchmarks: your own copy of ``xlsa17.zip``, or its address on a mirror. Default: the
        variable ``ZSL_KIT_ARCHIVE``, else the published address.
    backbone : str or Path, optional
        For photos: a transformers model's hub name or folder, or ``"pixels"``. ``@N`` after it resizes the
        photos to N pixels. Default: ``"facebook/dinov2-small@154"``.

    Examples
    --------
    >>> load_dataset("hangul").attributes.shape
    (150, 22)
    """
    path, name = Path(source).expanduser(), str(source)
    if path.name in FILES and path.is_file():
        path = path.parent
    known = known_name(source)
    if not known and path.is_dir() and not any((path / file).exists() for file in FILES):
        if not any(contents(path).values()):
            raise InputError(
                f"{path} lacks {' and '.join(FILES)}, which Xian et al.'s xlsa17 layout has. {LAYOUT}"
            )
        return load_folder(path, backbone)
    if backbone is not None and (known or path.is_dir()):
        raise InputError(f"{name} has features already, so a backbone has nothing to do. Leave it out.")
    if known:
        return load_hangul() if known == "hangul" else load_xlsa17(benchmark_folder(known, archive))
    if path.is_dir():
        return load_xlsa17(path)
    if path.exists():
        raise InputError(
            f"{path} is a file. Give the folder that holds it. If it is xlsa17.zip, ask for a benchmark by name, "
            "such as CUB, and give the file as archive= or in the variable ZSL_KIT_ARCHIVE."
        )
    names = unknown("data set", name, ["hangul", *BENCHMARKS])
    raise InputError(f"{names} Or give a data set's folder; {path} does not exist.")

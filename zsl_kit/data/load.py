"""One entry point for every kind of data set."""

from collections.abc import Iterable
from pathlib import Path

from zsl_kit.data.benchmarks import BENCHMARKS, benchmark_folder
from zsl_kit.data.dataset import Dataset
from zsl_kit.data.folder import load_folder
from zsl_kit.data.grocery import load_grocery
from zsl_kit.data.hangul import load_hangul
from zsl_kit.data.layout import entries, tables
from zsl_kit.data.tables.columns import Choices
from zsl_kit.data.xlsa17 import FILES, load_xlsa17
from zsl_kit.errors import InputError, unknown

NAMES = ("hangul", "grocery", *BENCHMARKS)


def known_name(source: str | Path) -> str | None:
    """Return "hangul", "grocery" or a benchmark's name if that is what ``source`` means, and None for a path."""
    path = Path(source)
    if (path / FILES[0]).exists() or (path.is_dir() and tables(entries(path), "traits")):
        return None
    return {name.lower(): name for name in NAMES}.get(str(source).lower())


def load_dataset(
    source: str | Path = "hangul",
    *,
    archive: str | Path | None = None,
    backbone: str | Path | None = None,
    prompt: str | None = None,
    device: str = "auto",
    columns: str | Iterable[str] | None = None,
    drop: str | Iterable[str] | None = None,
    missing: str | float | Iterable[str | float] | None = None,
) -> Dataset:
    """Load the embedded Hangul set, the grocery photos, a published benchmark, or a folder.

    Parameters
    ----------
    source : str or Path
        ``"hangul"``; ``"grocery"``; one of ``"CUB"``, ``"AWA1"``, ``"AWA2"``, ``"SUN"`` and ``"APY"``; a folder
        with ``traits.csv`` or ``traits.xlsx``, and ``photos/`` or ``features.csv``; or one with ``res101.mat``
        and ``att_splits.mat``. Such a folder wins over a name that is spelt the same.
    archive : str or Path, optional
        For the groceries and the benchmarks: your own copy of the zip file, or its address on a mirror.
        Default: the variable ``ZSL_KIT_ARCHIVE``, else the published address.
    backbone : str or Path, optional
        For photos: a transformers model's hub name or folder, or ``"pixels"``. ``@N`` after it resizes the
        photos to N pixels. Default: ``"google/siglip-base-patch16-224"``, which reads class names too.
    prompt : str, optional
        The sentence in which the backbone reads each name, with ``{}`` for it. Default: ``"a photo of a {}."``.
    device : str
        Where the backbone runs: ``"auto"``, ``"cpu"``, ``"cuda"`` or ``"cuda:N"``.
    columns, drop : list of str, optional
        The only columns to use, and columns to leave out, of the trait table or the feature table.
    missing : list of str or numbers, optional
        Codes that mean "unknown", besides -999 and its like. An empty list says that no number is a code.
        Like ``columns`` and ``drop``, it may also be one string with commas between the items.

    Examples
    --------
    >>> load_dataset("hangul").attributes.shape
    (150, 22)
    """
    path, name = Path(source).expanduser(), str(source)
    if path.name in FILES and path.is_file():
        path = path.parent
    known = known_name(source)
    choices = Choices.given(columns, drop, missing)
    if not known and path.is_dir() and not any((path / file).exists() for file in FILES):
        return load_folder(path, choices, backbone, prompt, device)
    if (known or path.is_dir()) and (choices.columns or choices.drop or choices.missing):
        raise InputError(f"{name} has no trait table, so columns, drop and missing have nothing to do.")
    if known == "grocery":
        return load_grocery(archive, backbone, prompt, device)
    if (known or path.is_dir()) and not (backbone is None and prompt is None):
        raise InputError(
            f"{name} has features already, so a backbone or a prompt has nothing to do. Leave it out."
        )
    if known:
        return load_hangul() if known == "hangul" else load_xlsa17(benchmark_folder(known, archive))
    if path.is_dir():
        return load_xlsa17(path)
    if path.exists():
        raise InputError(
            f"{path} is a file. Give the folder that holds it. If it is xlsa17.zip, ask for a benchmark by name, "
            "such as CUB, and give the file as archive= or in the variable ZSL_KIT_ARCHIVE."
        )
    names = unknown("data set", name, NAMES)
    raise InputError(f"{names} Or give a data set's folder; {path} does not exist.")

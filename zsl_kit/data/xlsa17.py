"""Read a folder in the layout of Xian et al. (2018), which both papers use."""

import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from zsl_kit.data.checks import as_attributes, as_features
from zsl_kit.data.dataset import Dataset, Split
from zsl_kit.data.splits import HeldOutClasses
from zsl_kit.errors import InputError, listed

FILES = ("res101.mat", "att_splits.mat")


def load_xlsa17(folder: Path) -> Dataset:
    """Load features, ``att`` and the Proposed Split. No test row or unseen class reaches ``train``."""
    if missing := [file for file in FILES if not (folder / file).is_file()]:
        raise InputError(
            f"{folder} lacks {' and '.join(missing)}. A data set's folder holds {' and '.join(FILES)}, "
            "as xlsa17/data/CUB does in the xlsa17.zip of Xian et al."
        )
    meta = _read(folder / "att_splits.mat", "att")
    samples = _read(folder / "res101.mat", "features", "labels")

    att = np.atleast_2d(meta["att"]).T
    names = np.array(_class_names(folder, meta, len(att)))
    attributes = as_attributes(pd.DataFrame(att, names, _attribute_names(folder, att.shape[1])))
    y = names[_from_one(samples["labels"], len(names), f"labels in {folder / 'res101.mat'}")]
    X = as_features(np.transpose(samples.pop("features")), f"features in {folder / 'res101.mat'}")
    if len(X) != len(y):
        raise InputError(
            f"{folder / 'res101.mat'} has {len(y)} labels but features of shape {X.T.shape}. "
            "Save features with one column per sample."
        )
    files = np.ravel(samples.get("image_files", []))
    everything = Split(X, y, (files if len(files) == len(y) else np.arange(len(y))).astype(str))
    return Dataset(folder.resolve().name, attributes, *map(everything.take, _split_rows(folder, meta, y)))


def _read(path: Path, *required: str) -> dict[str, Any]:
    from pymatreader import read_mat  # not needed, and often not installed, for the other data sets

    try:
        contents = read_mat(path)
    except Exception as error:  # the readers under it raise a different kind for each place a file can end
        raise InputError(
            f"{path} is cut short or is not a MATLAB file ({error}). Copy or download it again."
        ) from None
    if missing := [key for key in required if key not in contents]:
        raise InputError(f"{path} lacks {listed(missing)}: it is cut short or not in the xlsa17 layout.")
    return contents


def _from_one(numbers: Any, size: int, what: str) -> np.ndarray:
    """Turn MATLAB's 1-based numbers, often uint16, into positions."""
    numbers = np.ravel(numbers)
    if not np.isin(numbers, np.arange(1, size + 1)).all():
        raise InputError(f"{what} must be whole numbers from 1 to {size}. Are both files from one data set?")
    return numbers.astype(np.int64) - 1


def _lines(path: Path) -> list[str]:
    if not path.is_file():
        return []
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    return [line.strip() for line in lines if line.strip()]


def _class_names(folder: Path, meta: dict[str, Any], n_classes: int) -> list[str]:
    """Prefer the names inside the split file, which are always in label order."""
    names = np.ravel(meta.get("allclasses_names", [])).tolist() or _lines(folder / "allclasses.txt")
    if names and len(names) != n_classes:
        raise InputError(
            f"{folder} names {len(names)} classes but att has {n_classes} columns. allclasses_names, or "
            "else allclasses.txt, must give one name for each column of att, in order and with no header."
        )
    return [str(name).strip() for name in names] or [f"class_{i + 1:03}" for i in range(n_classes)]


def _attribute_names(folder: Path, width: int) -> list[str]:
    lines = _lines(folder / "attributes.txt")
    if len(lines) != width:
        if lines:
            warnings.warn(f"Ignored attributes.txt: {len(lines)} lines for {width} attributes.", stacklevel=4)
        return [f"attribute_{i + 1}" for i in range(width)]
    return [re.sub(rf"^{i + 1}\s+", "", line) for i, line in enumerate(lines)]


def _split_rows(folder: Path, meta: dict[str, Any], y: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return the training, seen test and unseen test rows.

    ``train_loc`` and ``val_loc`` are never read: in the published files they contain test rows.
    """

    def rows(key: str) -> np.ndarray:
        return _from_one(meta.get(key, []), len(y), f"{key} in {folder / 'att_splits.mat'}")

    def say(message: str) -> None:
        warnings.warn(f"{folder / 'att_splits.mat'} {message}", stacklevel=5)

    test = np.concatenate([rows("test_seen_loc"), rows("test_unseen_loc")])
    if not len(test):
        say("has no test rows. Held out a fifth of the classes and of the other samples, with seed 0.")
        train, test = next(HeldOutClasses().split(y, y))
    else:
        clean = ~np.isin(y, y[rows("test_unseen_loc")])
        clean[test] = False
        train = rows("trainval_loc")
        if not len(train):
            say("has no trainval_loc. Training on all samples of seen classes that are not test samples.")
            train = np.flatnonzero(clean)
        if leaks := (~clean[train]).sum():
            say(f"has {leaks} test rows or samples of unseen classes in trainval_loc. They are left out.")
            train = train[clean[train]]
    seen = np.isin(y[test], y[train])
    return train, test[seen], test[~seen]

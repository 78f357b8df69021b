"""Files in, ranked class names out."""

import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from zsl_kit.core.predictor import Predictor
from zsl_kit.core.statistics import CHUNK
from zsl_kit.data.photos.backbones import recorded_backbone
from zsl_kit.data.photos.extraction import extract, skipped_note
from zsl_kit.data.photos.files import files_under
from zsl_kit.data.tables.cells import Marks
from zsl_kit.data.tables.features import FeatureTable
from zsl_kit.data.tables.table import SUFFIXES, Table
from zsl_kit.errors import InputError
from zsl_kit.methods.loading import load_model


def predict(
    model: Predictor | str | Path,
    paths: str | Path | Iterable[str | Path],
    *,
    top: int = 3,
    backbone: str | Path | None = None,
) -> pd.DataFrame:
    """Name photos, all the photos under folders, or the rows of feature tables.

    Parameters
    ----------
    model : a fitted model, or the path of its file
    paths : one path or several
    top : int
        How many classes to give for each sample.
    backbone : str or Path
        Where the model's backbone is now, if it has moved. It must be the same one.

    Returns
    -------
    DataFrame
        ``file``, ``prediction``, ``probability`` and whether that class was ``seen``; then ``prediction_2``,
        ``probability_2`` and so on.
    """
    model = load_model(model) if isinstance(model, str | Path) else model
    check_is_fitted(model)
    if not (isinstance(top, int) and top >= 1):
        raise InputError(f"top must be a whole number, 1 or more, not {top!r}.")
    given = [Path(path).expanduser() for path in ([paths] if isinstance(paths, str | Path) else paths)]
    for path in given:
        if not path.exists():
            raise InputError(f"{path} does not exist.")
    tables = [path for path in given if path.suffix.lower() in SUFFIXES and path.is_file()]
    origin = getattr(model, "origin_", {})
    if "extractor" in origin:
        if tables and len(tables) == len(given):
            raise InputError(
                f"This model was trained on photos, through {origin['extractor']['backbone']}. "
                "Give it photos: a table's features may have been made in another way."
            )
        X, names = _from_photos(given, recorded_backbone(origin["extractor"], backbone))
    elif not tables or len(tables) < len(given):
        raise InputError(
            "This model was trained on features that did not come from a photo folder, so it has no backbone "
            "for photos. Give it a CSV table of those same features."
        )
    else:
        parts = [_from_table(path, model.feature_names, origin.get("feature_marks")) for path in tables]
        X, names = map(np.concatenate, zip(*parts, strict=True))
    ranked = pd.concat(
        [_ranked(model, X[i : i + CHUNK], top) for i in range(0, len(X), CHUNK)], ignore_index=True
    )
    ranked.insert(0, "file", names)
    return ranked


def _from_photos(paths: list[Path], backbone: Any) -> tuple[np.ndarray, np.ndarray]:
    files = [file for path in paths for file in (files_under(path) if path.is_dir() else [path])]
    X, kept, skipped = extract(list(dict.fromkeys(files)), backbone)
    if not kept:
        raise InputError(f"Found no photo that can be read. {skipped_note(skipped) if skipped else ''}")
    if skipped:
        warnings.warn(skipped_note(skipped), stacklevel=3)
    return X, np.array(list(map(str, kept)))


def _from_table(path: Path, columns: list[str], marks: Marks | None) -> tuple[np.ndarray, np.ndarray]:
    table = FeatureTable(Table(path), columns, marks)
    X, _, ids = table.read(table.named(columns) if columns else table.numeric)
    for note in table.table.notes:
        warnings.warn(note, stacklevel=2)
    return X, ids


def _ranked(model: Predictor, X: np.ndarray, top: int) -> pd.DataFrame:
    probabilities = model.predict_proba(X)
    columns = {}
    for rank, classes in enumerate(np.argsort(-probabilities, axis=1, kind="stable")[:, :top].T, 1):
        suffix = f"_{rank}" if rank > 1 else ""
        columns[f"prediction{suffix}"] = model.classes_[classes]
        columns[f"probability{suffix}"] = probabilities[np.arange(len(X)), classes]
        columns.setdefault("seen", model.seen_[classes])
    return pd.DataFrame(columns)

"""Files in, ranked class names out."""

import os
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
from zsl_kit.data.tables.table import SUFFIXES, Table, key
from zsl_kit.errors import InputError, unknown
from zsl_kit.methods.loading import load_model

UNFAMILIAR = 0.05


def predict(
    model: Predictor | str | Path,
    paths: str | Path | Iterable[str | Path],
    *,
    top: int = 3,
    among: Any = None,
    backbone: str | Path | None = None,
    device: str = "auto",
) -> pd.DataFrame:
    """Name photos, all the photos under folders, or the rows of feature tables.

    Parameters
    ----------
    model : a fitted model, or the path of its file
    paths : one path or several
    top : int
        How many classes to give for each sample.
    among : str, Path or list
        The only classes to choose among: names, ``"seen"``, ``"unseen"``, or a file with a name on each line.
    backbone : str or Path
        Where the model's backbone is now, if it has moved. It must be the same one.
    device : str
        Where the backbone runs.

    Returns
    -------
    DataFrame
        ``file``, ``prediction``, ``probability`` and whether that class was ``seen``; then ``prediction_2``,
        ``probability_2`` and so on. Last come the ``familiarity``, which is the share of held-out samples
        that fitted their class worse, and ``unfamiliar``, which marks the samples where that is under 0.05.
    """
    model = load_model(model) if isinstance(model, str | Path) else model
    check_is_fitted(model)
    if not (isinstance(top, int) and top >= 1):
        raise InputError(f"top must be a whole number, 1 or more, not {top!r}.")
    allowed = None if among is None else _classes(among, model)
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
        X, names = _from_photos(given, recorded_backbone(origin["extractor"], backbone, device))
    elif not tables or len(tables) < len(given):
        raise InputError(
            "This model has no backbone for photos: it was given its features with no word of where they came "
            "from. Give it a CSV table of those same features. Or, if they came from a photo folder, fit it "
            "again with zk.fit_on(model, data), or with fit(..., origin=data.origin), which record the backbone."
        )
    else:
        parts = [_from_table(path, model.feature_names, origin.get("feature_marks")) for path in tables]
        X, names = map(np.concatenate, zip(*parts, strict=True))
    ranked = pd.concat(
        [_ranked(model, X[i : i + CHUNK], top, allowed) for i in range(0, len(X), CHUNK)], ignore_index=True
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


def _classes(among: Any, model: Predictor) -> list[Any]:
    """Return the classes that ``among`` stands for. A class's name wins over any other reading of the text."""
    groups = {"seen": model.classes_[model.seen_], "unseen": model.classes_[~model.seen_]}
    known = groups | {key(str(name)): [name] for name in model.classes_}
    names = []
    for item in map(str, among if np.iterable(among) and not isinstance(among, str) else [among]):
        if key(item) in known:
            names.append(item)
        elif os.path.isfile(file := os.path.expanduser(item)):  # noqa: PTH111, PTH113 (a long list is no error)
            names += Path(file).read_text("utf-8-sig", errors="replace").splitlines()
        else:
            names += item.split(",")
    classes = []
    for name in filter(str.strip, names):
        if key(name) not in known:
            raise unknown("class", name.strip(), model.classes_)
        classes += list(known[key(name)])
    if not classes:
        raise InputError("among holds no class. Name at least one, or leave it out to choose among all.")
    return list(dict.fromkeys(classes))


def _ranked(model: Predictor, X: np.ndarray, top: int, among: list[Any] | None) -> pd.DataFrame:
    allowed = (
        np.arange(len(model.classes_)) if among is None else np.flatnonzero(np.isin(model.classes_, among))
    )
    probabilities = model.predict_proba(X, among)
    ranking = allowed[np.argsort(-probabilities[:, allowed], axis=1, kind="stable")[:, :top]]
    columns = {}
    for rank, classes in enumerate(ranking.T, 1):
        suffix = f"_{rank}" if rank > 1 else ""
        columns[f"prediction{suffix}"] = model.classes_[classes]
        columns[f"probability{suffix}"] = probabilities[np.arange(len(X)), classes]
        columns.setdefault("seen", model.seen_[classes])
    familiarity = model.familiarity(X)
    return pd.DataFrame(columns | {"familiarity": familiarity, "unfamiliar": familiarity < UNFAMILIAR})


def tally(table: pd.DataFrame) -> str:
    """Count the rows of :func:`predict`'s table: all, those of unseen classes, and those that may be of none."""
    named = f"Named {len(table)} samples, {(~table.seen).sum()} of them as unseen classes."
    if table.familiarity.isna().all():
        return f"{named} This model cannot tell unfamiliar samples: fit it again, with calibration."
    return (
        f"{named} Marked {table.unfamiliar.sum()} as unfamiliar (familiarity under {UNFAMILIAR}): they may be of "
        f"no listed class, though about {UNFAMILIAR:.0%} of ordinary samples are marked too."
    )

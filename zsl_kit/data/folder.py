"""Load a folder with a trait table, and either ``photos/`` or ``features.csv``."""

import warnings
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from zsl_kit.data.checks import as_attributes, twins
from zsl_kit.data.dataset import Dataset, Split
from zsl_kit.data.photos.backbones import DEFAULT, load_backbone
from zsl_kit.data.photos.extraction import extract, skipped_note
from zsl_kit.data.photos.files import files_under, is_litter
from zsl_kit.data.tables.features import FeatureTable, counters
from zsl_kit.data.tables.rows import class_rows
from zsl_kit.data.tables.table import SUFFIXES, Table, key
from zsl_kit.data.tables.traits import describe, encode, learn_readings
from zsl_kit.errors import InputError, listed

LAYOUT = "Your own data is a folder with traits.csv or traits.xlsx, and photos/<class>/... or features.csv."


def contents(folder: Path) -> dict[str, list[Path]]:
    """Return the entries that may be the traits, and those that may be the samples, in any letter case."""
    entries = sorted(folder.iterdir())
    tables = [path for path in entries if path.suffix.lower() in SUFFIXES]
    photos = [path for path in entries if path.name.lower() == "photos" and path.is_dir()]
    return {
        "traits": [path for path in tables if path.stem.lower() == "traits"],
        "samples": photos + [path for path in tables if path.stem.lower() == "features"],
    }


def load_folder(folder: Path, backbone: str | Path | None = None) -> Dataset:
    """Read and check the traits and the names, and only then work on the photos. Every sample trains."""
    for what, paths in (found := contents(folder)).items():
        if not paths:
            raise InputError(f"{folder} lacks the {what}. {LAYOUT}")
        if len(paths) > 1:
            raise InputError(f"{folder} has the {what} twice, as {listed(p.name for p in paths)}. Keep one.")
    table, source = Table(found["traits"][0]), found["samples"][0]
    notes, origin = table.notes, dict[str, Any]()
    if source.is_dir():
        given = [path.name for path in sorted(source.iterdir()) if path.is_dir() and not is_litter(path.name)]
        if not given:
            raise InputError(f"{source} has no folders. Put each class's photos in a folder of its name.")
    elif backbone is not None:
        raise InputError(f"{folder} has features already, so a backbone has nothing to do. Leave it out.")
    else:
        train, origin = _features(source, table)
        given = np.unique(train.y).tolist()

    cells = class_rows(table, given)
    names = _joined(given, cells.index, source, table.path)
    origin["traits"] = readings = learn_readings(cells)
    origin |= {"trait_index": cells.attrs["index"], "trait_marks": {table.separator: cells.attrs["mark"]}}
    attributes = as_attributes(encode(cells, readings))
    report = describe(readings)
    if len(left := report[report.str.startswith("left out")]):
        notes.append(
            f"{table.path.name}: " + "; ".join(f"'{name}' is {how}" for name, how in left.items()) + "."
        )

    if source.is_dir():
        extractor = load_backbone(backbone or DEFAULT)
        train, origin["extractor"] = _photos(source, extractor, notes), extractor.record
        if empty := sorted(set(given) - set(train.y.tolist())):
            notes.append(f"No photo could be read for {listed(empty)}, so these count as unseen.")
    train = Split(train.X, np.array([names[name] for name in train.y]), train.ids, folder=train.folder)
    notes += filter(None, [twins(attributes, attributes.index.isin(train.y))])
    for note in notes:
        warnings.warn(note, stacklevel=3)
    nothing = train.take(np.arange(0))
    return Dataset(
        folder.resolve().name, attributes, train, nothing, nothing, traits=report.to_frame(), origin=origin
    )


def _features(path: Path, traits: Table) -> tuple[Split, dict[str, Any]]:
    features = FeatureTable(table := Table(path))
    label = features.class_column({key(cell) for _, row in traits.rows() for cell in row} - {""})
    traits.notes += table.notes
    X, y, ids = features.read(features.numeric, label)
    names, counting = np.array(table.header)[features.numeric], counters(X, y)
    if others := [table.header[i] for i in features.text if i != label] + names[counting].tolist():
        traits.notes.append(f"{path.name}: {listed(others)} hold text or identifiers, and are not features.")
    if counting.all():
        raise InputError(
            f"{path} has no features: {listed(names.tolist())} only number the rows or the classes."
        )
    origin = {"features": names[~counting].tolist(), "feature_marks": {table.separator: features.mark}}
    return Split(X.compress(~counting, axis=1) if counting.any() else X, y, ids), origin


def _photos(source: Path, backbone: Any, notes: list[str]) -> Split:
    files = files_under(source)
    X, kept, skipped = extract([path for path in files if path.parent != source], backbone)
    skipped |= {path: "not in a class's folder" for path in files if path.parent == source}
    if not kept:
        raise InputError(f"{source} holds no photo that can be read. {skipped_note(skipped)}")
    if skipped:
        notes.append(skipped_note({path.relative_to(source.parent): why for path, why in skipped.items()}))
    inside = [path.relative_to(source) for path in kept]
    y, ids = np.array([path.parts[0] for path in inside]), np.array([path.as_posix() for path in inside])
    return Split(X, y, ids, folder=source.resolve())


def _joined(given: Iterable[str], classes: pd.Index, source: Path, traits: Path) -> dict[str, str]:
    """Return the table's spelling of each name. One that it lacks is an error, so no typo makes a class unseen."""
    rows = {key(name): name for name in classes}
    free = sorted(rows.keys() - set(map(key, given)))
    problems = [
        f"'{name}'"
        + "".join(
            f" (did you mean '{rows[match]}'?)"
            for match in get_close_matches(key(name), free, 1) or get_close_matches(key(name), rows, 1)
        )
        for name in given
        if key(name) not in rows
    ]
    if problems:
        raise InputError(
            f"{source} has classes with no row in {traits.name}: {', '.join(problems[:10])}"
            f"{', ...' * (len(problems) > 10)}. Correct the spelling, or add the rows."
        )
    return {name: rows[key(name)] for name in given}

"""Load a user's folder: a table of classes, and photos or features to train on, to test on and to pool."""

import re
import warnings
from collections.abc import Iterable
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from zsl_kit.data.checks import as_attributes, twins
from zsl_kit.data.copies import row_signatures
from zsl_kit.data.dataset import Dataset, Split
from zsl_kit.data.layout import find_layout
from zsl_kit.data.photos.backbones import DEFAULT, Backbone, load_backbone
from zsl_kit.data.photos.text import checked_prompt, description_features, name_features
from zsl_kit.data.samples import FeatureSamples, PhotoSamples
from zsl_kit.data.tables.columns import Choices
from zsl_kit.data.tables.rows import class_rows
from zsl_kit.data.tables.sheet import key, unnumbered
from zsl_kit.data.tables.table import Table, likely_classes
from zsl_kit.data.tables.traits import (
    Reading,
    describe,
    encode,
    in_use,
    learn_readings,
    row_checksums,
    without_descriptions,
)
from zsl_kit.errors import InputError, listed


def load_folder(
    folder: Path,
    choices: Choices,
    backbone: str | Path | None = None,
    prompt: str | None = None,
    device: str = "auto",
) -> Dataset:
    """Read and check the tables and the names, and only then load the backbone and work on the photos."""
    layout = find_layout(folder)
    if layout.has_features and not (backbone is None and prompt is None):
        raise InputError(
            f"{folder} has features already, so a backbone or a prompt has nothing to do. Leave it out."
        )
    # The samples' classes show which column of the table names the classes, and the other way round.
    entries = likely_classes(layout.traits)
    samples = (
        FeatureSamples(layout, entries, choices)
        if layout.has_features
        else PhotoSamples(folder, layout, entries)
    )
    given = [*samples.train_classes, *samples.test_classes]
    table = Table(layout.traits, [*given, *map(unnumbered, given)])
    if len(set(given)) > 1 and table.classes.isdisjoint(
        key(unnumbered(c)) for c in [*entries, *table.header]
    ):
        raise InputError(
            f"No column of {table.path} names the samples' classes, such as {listed(given, 3)}. "
            "Add a column called 'class' that does."
        )
    cells = class_rows(table)
    choices.check([*table.header, *samples.header])
    names = _joined(given, cells.index, folder, table.path)
    seen = cells.index.isin([names[name] for name in samples.train_classes])
    readings, mark = learn_readings(cells, seen, table.separator, choices)

    extractor = None if layout.has_features else load_backbone(backbone or DEFAULT, device)
    origin: dict[str, Any] = {}
    text = None
    if extractor and (extractor.reads_text or prompt is not None):
        origin["prompt"] = checked_prompt(prompt, extractor)
        text = name_features(cells.index, origin["prompt"], extractor)
    else:
        readings = without_descriptions(readings)
    attributes = _attributes(cells, readings, mark, text, extractor, table)
    if in_use(readings):
        origin |= {
            "traits": readings,
            "trait_rows": row_checksums(attributes),
            "trait_marks": {table.separator: mark},
        }
    origin["trait_index"] = cells.index.name

    train, test, unlabeled = samples.read(extractor, text)
    train, test = (replace(part, y=np.array([names[name] for name in part.y], str)) for part in (train, test))
    notes = table.notes + samples.notes + _remarks(attributes, train, test)
    if unused := layout.unused + samples.unused:
        notes.append(
            f"{listed(path.name for path in unused)} in {folder} went unused, beside the other parts."
        )
    for note in notes:
        warnings.warn(note, stacklevel=3)
    of_seen = np.isin(test.y, train.y)
    return Dataset(
        folder.resolve().name,
        attributes,
        train,
        test.take(of_seen),
        test.take(~of_seen),
        traits=describe(readings).to_frame() if readings else None,
        text_features=text,
        unlabeled=unlabeled,
        origin=origin | samples.origin,
    )


def _attributes(
    cells: pd.DataFrame,
    readings: list[Reading],
    mark: str | None,
    text: pd.DataFrame | None,
    extractor: Backbone | None,
    table: Table,
) -> pd.DataFrame:
    """Return what describes the classes: their traits and descriptions, or failing those their names."""
    left = [
        f"'{r['column']}' is left out: {r['why']}" for r in readings if r.get("why", "as asked") != "as asked"
    ]
    if left:
        table.notes.append(f"{table.path.name}: {'; '.join(left)}. To choose for yourself, give columns=.")
    if codes := sorted({code for reading in readings for code in reading.get("codes found", ())}):
        table.notes.append(f"{table.path.name}: took {listed(codes)} to mean unknown.")
    if in_use(readings):
        return as_attributes(encode(cells, readings, mark, partial(description_features, backbone=extractor)))
    if text is None:
        raise InputError(
            f"No column of {table.path} holds traits that can be used: {'; '.join(left[:5]) or 'it has only names'}. "
            "Add traits. Names alone are enough only for photos, with a backbone that reads text, as the default does."
        )
    stems = {re.sub(r"[\W\d_]", "", key(name)) for name in cells.index}
    if cells.index.str.contains(r"\d").all() and (len(stems) == 1 or max(map(len, stems)) <= 2):
        table.notes.append(
            f"{table.path.name}: nothing describes the classes. Names such as {listed(cells.index[:2])} are only "
            "codes, so a class without photos cannot be recognised. Give real names, descriptions or traits."
        )
    return text.copy()


def _remarks(attributes: pd.DataFrame, train: Split, test: Split) -> list[str]:
    """Return what a user should know before trusting a score."""
    seen = attributes.index.isin(train.y)
    remarks = [twins(attributes, seen)] if seen.sum() > 1 else []
    if (
        len(test)
        and len(train)
        and (copies := np.isin(row_signatures(test.X), row_signatures(train.X))).any()
    ):
        remarks.append(
            f"{copies.sum()} test samples, such as {listed(test.ids[copies].tolist(), 1)}, are copies of training "
            "samples, which makes the scores too high. Remove them from one side."
        )
    return list(filter(None, remarks))


def _joined(given: Iterable[str], classes: pd.Index, source: Path, traits: Path) -> dict[str, str]:
    """Return the table's spelling of each name. One that it lacks is an error, so no typo makes a class unseen."""
    bare = pd.Series(classes, [key(unnumbered(name)) for name in classes])
    rows = bare[~bare.index.duplicated(keep=False)].to_dict() | {key(name): name for name in classes}
    names = {name: rows.get(key(name)) for name in given}
    for name in names:
        if not names[name] and (row := rows.get(key(unnumbered(name)))) and row == unnumbered(row):
            names[name] = row
    taken = set(names.values())
    free = sorted(spelling for spelling, row in rows.items() if row not in taken)
    problems = [
        f"'{name}'"
        + "".join(
            f" (did you mean '{rows[match]}'?)"
            for match in get_close_matches(key(name), free, 1) or get_close_matches(key(name), rows, 1)
        )
        for name in [name for name, row in names.items() if not row][:11]
    ]
    if problems:
        raise InputError(
            f"{source} has samples of classes with no row in {traits.name}: {', '.join(problems[:10])}"
            f"{', ...' * (len(problems) > 10)}. Correct the spelling, or add the rows."
        )
    return names

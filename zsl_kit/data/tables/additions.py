"""Read the classes that are added to a fitted model."""

import warnings
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from zsl_kit.data.checks import as_attributes, in_column_order
from zsl_kit.data.photos.backbones import Backbone, recorded_backbone
from zsl_kit.data.photos.text import description_features, name_features
from zsl_kit.data.tables.cells import Marks, decimal_mark, tidy
from zsl_kit.data.tables.columns import CLASS_COLUMNS
from zsl_kit.data.tables.rows import class_rows
from zsl_kit.data.tables.sheet import cell_text, key
from zsl_kit.data.tables.table import SUFFIXES, Table
from zsl_kit.data.tables.traits import Reading, encode, in_use, row_checksums
from zsl_kit.errors import InputError, listed


def new_classes(
    rows: Any,
    known: pd.DataFrame,
    origin: dict[str, Any],
    backbone: str | Path | None = None,
    device: str = "auto",
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """Return attributes like those in ``known``, and text features, from what :meth:`add_classes` takes.

    The attributes of a class that comes with a name alone are its text features if those of ``known`` are, and
    otherwise NaN. The text features are None unless ``origin`` has a backbone that reads text; ``backbone`` says
    where that is now, if it has moved.
    """
    table, separator = _as_table(rows, known, origin)
    if len(taken := table.index[table.index.map(key).isin(known.index.map(key))]):
        raise InputError(f"The model has {listed(taken)} already. Add only new classes, or fit again.")
    if (twice := table.index.map(key).duplicated()).any():
        raise InputError(f"rows names {listed(table.index[twice])} twice. Give each class once.")
    encoder = recorded_backbone(origin["extractor"], backbone, device) if "prompt" in origin else None
    text = name_features(table.index, origin["prompt"], encoder) if encoder else None
    readings = _readings_behind(known, origin)
    by_name = text is not None and not readings and text.columns.equals(known.columns)
    if text is not None and by_name and table.shape[1] != known.shape[1]:
        if len(table.columns):
            ignored = listed(table.columns)
            warnings.warn(f"The model knows classes by name alone, and ignores {ignored}.", stacklevel=3)
        return text.copy(), text
    if not len(table.columns):
        return pd.DataFrame(np.nan, table.index, known.columns), text

    typed = not isinstance(rows, pd.DataFrame | pd.Series)
    if readings and not _are_attributes(table, known, origin, typed=typed):
        table = _encoded(table, readings, origin.get("trait_marks", {}), separator, encoder)
    else:
        table = in_column_order(as_attributes(table), known.columns, "rows")
    if table.shape[1] != known.shape[1]:
        raise InputError(f"rows has {table.shape[1]} attributes, but the model has {known.shape[1]}.")
    return table.set_axis(known.columns, axis=1), text


def _encoded(
    traits: pd.DataFrame,
    readings: list[Reading],
    marks: Marks,
    separator: str | None,
    encoder: Backbone | None,
) -> pd.DataFrame:
    """Read traits as the first table's were read. ``separator`` is None for those typed in Python."""
    cells = traits.astype(object).map(cell_text).mask(traits.isna(), "")
    used = cells.loc[:, cells.columns.map(key).isin([key(each["column"]) for each in readings])]
    if separator is None:
        mark: str | None = next(iter(marks.values()), None) or "."
    else:
        mark = decimal_mark(used.to_numpy().ravel(), separator, marks)
    attributes = encode(cells, readings, mark, partial(description_features, backbone=encoder))
    # A row of blanks is a name alone, unless a blank says something, as it does among ticks.
    if encoder and not any(each.get("no") or each["kind"] == "description" for each in readings):
        attributes.loc[(used.map(tidy) == "").all(axis=1)] = np.nan
    return attributes


def _as_table(rows: Any, known: pd.DataFrame, origin: dict[str, Any]) -> tuple[pd.DataFrame, str | None]:
    """Return the rows indexed by class, and the separator of their file if they came from one."""
    separator = None
    if isinstance(rows, Path) or (isinstance(rows, str) and _is_path(rows)):
        if not (path := Path(rows).expanduser()).is_file():
            raise InputError(f"There is no trait table at {path}.")
        file = Table(path, known.index)
        rows, separator = class_rows(file, origin.get("trait_index")), file.separator
        rows = rows[~rows.index.map(key).isin(file.classes)]  # so that the first table, grown, will do
        for note in file.notes:
            warnings.warn(note, stacklevel=4)
    elif isinstance(rows, Mapping):
        rows = pd.DataFrame.from_dict(dict(rows), orient="index").reindex(list(rows))
    elif isinstance(rows, pd.Series) and rows.name is not None and rows.index.inferred_type == "string":
        rows = rows.to_frame().T
    elif np.iterable(rows) and not isinstance(rows, pd.DataFrame):
        names = [rows] if isinstance(rows, str) else list(rows)
        if all(isinstance(name, str) for name in names):
            rows = pd.DataFrame(index=[name.strip() for name in names])
        elif isinstance(rows, pd.Series):
            rows = rows.to_frame().T
    if not isinstance(rows, pd.DataFrame) or not len(rows) or "" in rows.index:
        raise InputError(
            "rows holds no new class. Give names, a table's path, a DataFrame indexed by class, or a dict."
        )
    titles = (key(origin.get("trait_index") or "class"), *CLASS_COLUMNS)
    if isinstance(rows.index, pd.RangeIndex) and (named := [c for c in rows if key(c) in titles]):
        rows = rows.set_index(named[0])
    return rows.rename_axis(None), separator


def _is_path(text: str) -> bool:
    return text.lower().endswith(SUFFIXES) or (len(text) < 255 and Path(text).expanduser().is_file())


def _readings_behind(known: pd.DataFrame, origin: dict[str, Any]) -> list[Reading]:
    """Return the readings that made the model's attributes: none, if those were changed before the fit."""
    first, now = set(origin.get("trait_rows", ())), set(row_checksums(known))
    if len(first & now) < min(len(first), len(now)) / 2:
        return []
    return in_use(origin.get("traits", []))


def _are_attributes(table: pd.DataFrame, known: pd.DataFrame, origin: dict[str, Any], *, typed: bool) -> bool:
    """Say whether these rows were cut from a data set's attributes, rather than being traits as first written."""
    if set(table.columns) != set(known.columns) or not all(map(pd.api.types.is_float_dtype, table.dtypes)):
        return False
    values, readings = table[known.columns], in_use(origin["traits"])
    if set(row_checksums(values)) <= set(origin.get("trait_rows", ())):
        return True
    ranges = [(each["low"], each["high"]) for each in readings if each["kind"] == "number"]
    if set(known.columns) == {each["column"] for each in readings}:
        traits_look_alike = all(low >= -1 and high <= 1 for low, high in ranges)
        if typed or traits_look_alike or not values.stack().between(0, 1).all():
            return False
    elif not ranges:  # no trait table has these columns, and nothing in them was scaled
        return True
    raise InputError(
        "These rows look like attributes that were scaled for another trait table, not like traits. "
        "Give the trait table's path instead, or a dict of the traits as they were written there."
    )

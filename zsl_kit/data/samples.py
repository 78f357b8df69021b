"""The samples in a user's folder. Their classes are known at once; the long work on photos waits for ``read``."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from zsl_kit.data.dataset import Split
from zsl_kit.data.layout import LAYOUT, Layout, Part, entries
from zsl_kit.data.photos.backbones import Backbone
from zsl_kit.data.photos.extraction import extract, skipped_note
from zsl_kit.data.photos.files import files_under
from zsl_kit.data.photos.labels import by_folder, by_table
from zsl_kit.data.tables.columns import Choices
from zsl_kit.data.tables.features import FeatureTable
from zsl_kit.data.tables.missing import require_measured
from zsl_kit.data.tables.sheet import key, unnumbered
from zsl_kit.data.tables.table import Table
from zsl_kit.errors import InputError, listed

Splits = tuple[Split, Split, Split | None]  # to train on, to test on, and the pool


class FeatureSamples:
    """Tables of features. ``classes`` holds the trait table's cells, among which are the names of the classes."""

    def __init__(self, layout: Layout, classes: Iterable[str], choices: Choices) -> None:
        assert layout.train.table
        features = FeatureTable(table := Table(layout.train.table, classes))
        samples, columns = features.training_samples(choices)
        marks = {table.separator: features.mark}
        self.notes, self.header, self.unused = table.notes, table.header, list[Path]()
        self.origin: dict[str, Any] = {"features": columns, "feature_marks": marks}

        def later(path: Path, *, labelled: bool) -> Split | None:
            other = FeatureTable(Table(path, classes), columns, marks)
            label = other.class_column() if labelled else None
            if labelled and label is None:
                self.notes.append(
                    f"{path} is no test set, since it has no column called 'class'. Add one, or rename the file "
                    "unlabeled.csv."
                )
                return None
            X, y, ids = other.read(other.named(columns), label)
            require_measured(X, columns, path, choices.missing)
            self.notes += other.table.notes
            return Split(X, y, ids)

        self.train = Split(*samples)
        test = later(layout.test.table, labelled=True) if layout.test.table else None
        self.test = test or self.train.take(np.arange(0))
        self.pool = later(layout.unlabeled.table, labelled=False) if layout.unlabeled.table else None
        self.train_classes, self.test_classes = (
            np.unique(part.y).tolist() for part in (self.train, self.test)
        )

    def read(self, backbone: Backbone | None, text: pd.DataFrame | None) -> Splits:
        """Return the samples."""
        return self.train, self.test, self.pool


class PhotoSamples:
    """Folders of photos. ``classes`` holds the trait table's cells, among which are the names of the classes."""

    def __init__(self, root: Path, layout: Layout, classes: Iterable[str]) -> None:
        keys, self.unused = set(map(key, classes)), list[Path]()

        def class_folders(folder: Path) -> list[str]:
            return [
                path.name for path in entries(folder) if path.is_dir() and key(unnumbered(path.name)) in keys
            ]

        if layout.train.table and layout.train.folder and class_folders(layout.train.folder):
            self.unused.append(layout.train.table)  # the folders say it all
            layout = replace(layout, train=Part(layout.train.folder))
        self.root, self.layout = root, layout
        self.notes, self.header, self.origin = list[str](), list[str](), dict[str, Any]()
        self.train, self.test = self._labels(layout.train, classes), self._labels(layout.test, classes)
        self.train_classes, self.test_classes = (
            sorted(set(part.values())) for part in (self.train, self.test)
        )
        if both := sorted(self.train.keys() & self.test.keys()):
            raise InputError(f"{listed(map(str, both), 2)} are listed both for training and for the test.")
        if self.train:
            return
        if layout.train.folder and files_under(layout.train.folder):
            raise InputError(
                f"{layout.train.folder} has no folders. Put each class's photos in a folder of its name, or list "
                "them in a labels.csv with the columns 'file' and 'class'."
            )
        if loose := class_folders(root):
            raise InputError(
                f"{root} holds folders of classes, {listed(loose)}. Move them into {root / 'photos'}."
            )
        self.notes.append(f"{root} has no photos to learn from, so every class is unseen. {LAYOUT}")

    def _labels(self, part: Part, classes: Iterable[str]) -> dict[Path, str]:
        if part.table:
            return by_table(part.table, part.folder or self.root, classes)
        labels = by_folder(part.folder) if part.folder else {}
        if part is self.layout.test and part.folder and not labels:
            self.notes.append(
                f"{part.folder} is no test set, since its photos have no classes. Sort them into folders, list them "
                "in a test.csv, or rename the folder 'unlabeled'."
            )
        return labels

    def read(self, backbone: Backbone | None, text: pd.DataFrame | None) -> Splits:
        """Return the photos' features. ``text`` shows their width, where there is no photo to show it."""
        assert backbone
        if not self.train and text is None:
            raise InputError(
                f"{self.root} has no photos to learn from, and {backbone.record['backbone']} reads no text, so it "
                f"cannot go by names. Leave the backbone out, or add photos. {LAYOUT}"
            )
        self.origin["extractor"] = backbone.record
        layout, pool = self.layout, None
        if self.train:
            train = self._split(self.train, layout.train, layout.train.folder or self.root, backbone)
        else:
            width = 0 if text is None else text.shape[1]
            train = Split(np.empty((0, width), np.float32), np.array([], str), np.array([], str))
        if empty := sorted(set(self.train_classes) - set(train.y.tolist())):
            self.notes.append(f"No photo could be read for {listed(empty)}, so these count as unseen.")
        test = (
            self._split(self.test, layout.test, self.root, backbone)
            if self.test
            else train.take(np.arange(0))
        )
        if layout.unlabeled.folder and (files := files_under(layout.unlabeled.folder)):
            pool = self._split(dict.fromkeys(files, ""), layout.unlabeled, self.root, backbone)
        return train, test, pool

    def _split(self, labels: dict[Path, str], part: Part, base: Path, backbone: Backbone) -> Split:
        """Return the photos that can be read, with their paths from ``base`` as their ids."""
        X, kept, skipped = extract(list(labels), backbone)
        if not kept:
            raise InputError(
                f"{part.folder or part.table} holds no photo that can be read. {skipped_note(skipped)}"
            )
        why = f"not in {part.table.name}" if part.table else "not in a class's folder"
        others = files_under(part.folder) if part.folder else []
        skipped |= {
            path: why
            for path in others
            if path not in labels and path not in self.test and path != part.table
        }
        if skipped:
            self.notes.append(
                skipped_note({path.relative_to(self.root): why for path, why in skipped.items()})
            )
        ids = np.array([path.relative_to(base).as_posix() for path in kept])
        return Split(X, np.array([labels[path] for path in kept]), ids, folder=base.resolve())

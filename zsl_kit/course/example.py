"""A data set written out as a user's own folder."""

import shutil
from pathlib import Path

import pandas as pd

from zsl_kit.data import Dataset, Split
from zsl_kit.inspection.sampling import within_classes

TRAINING, NEW = 15, 2  # samples of each class


def write_example(data: Dataset, folder: Path) -> Path:
    """Write a trait table and some training samples into a new folder, and return the path of samples to name.

    The samples are photos where the data has pictures, and otherwise a table of features.
    """
    folder.mkdir(parents=True)
    traits = data.attributes
    if data.name == "hangul":  # as a person would keep it: a word for each letter, and a remark
        traits = pd.from_dummies(traits.astype(int), sep=" ").assign(notes="see the chart")
    elif data.train.folder and traits.equals(data.text_features):  # the names are all that is known
        traits = traits[[]]
    traits.to_csv(folder / "traits.csv", index_label="class")
    train = data.train.take(within_classes(data.train.y, TRAINING * len(data.seen_classes)))
    new = data.test.take(within_classes(data.test.y, NEW * len(traits)))
    if train.image_shape or train.folder:
        _write_photos(train, folder / "photos")
        return _write_photos(new, folder / "to_identify")
    _write_table(train, folder / "features.csv")
    return _write_table(new, folder / "to_identify.csv")


def _write_photos(samples: Split, folder: Path) -> Path:
    for i, name in enumerate(samples.y):
        (folder / name).mkdir(parents=True, exist_ok=True)
        if samples.folder:  # a copy keeps the photo's content, by which its features are cached
            photo = samples.folder / samples.ids[i]
            shutil.copyfile(photo, folder / name / f"{i}{photo.suffix}")
        else:
            samples.image(i).save(folder / name / f"{i}.png")  # type: ignore[union-attr]
    return folder


def _write_table(samples: Split, path: Path) -> Path:
    pd.DataFrame(samples.X, samples.y).add_prefix("x").to_csv(path, index_label="class")
    return path

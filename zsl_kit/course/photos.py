"""The photos of the two lessons that download them."""

from pathlib import Path
from typing import Any

from zsl_kit.course.example import write_example
from zsl_kit.data import Dataset, load_dataset
from zsl_kit.errors import InputError
from zsl_kit.files import write_whole


def load_photos(source: Any, **options: Any) -> Dataset:
    """Call :func:`load_dataset`. If that fails, as it does offline, stop with a message and no traceback."""
    try:
        return load_dataset(source, **options)
    except InputError as error:
        message = (
            f"This lesson cannot go on without its photos. {error} Only lessons 9 and 11 need a download."
        )
        stop = InputError(message)
        stop._render_traceback_ = lambda: [message]  # type: ignore[attr-defined]  # IPython shows this instead
        raise stop from None


def write_folder(data: Dataset, folder: Path) -> Path:
    """Lay out a data set as a user's own folder, and return the path of its samples to identify.

    For real photos, the table gets the classes' names alone. Files that are there already are left as they are.
    """
    if data.train.folder is None:
        return next(folder.glob("to_identify*")) if folder.exists() else write_example(data, folder)
    for part, photos in (("photos", data.train), ("to_identify", data.test)):
        for name, file in zip(photos.y, photos.ids, strict=True):
            if not (target := folder / part / name / Path(file).name).exists():
                write_whole(target, (data.train.folder / file).read_bytes())
    if not (table := folder / "traits.csv").exists():
        write_whole(table, data.attributes[[]].to_csv(index_label="class"))
    return folder / "to_identify"

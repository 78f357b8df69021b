"""Find the parts of a user's folder, or say what it holds instead and what to do."""

from dataclasses import dataclass
from pathlib import Path

from zsl_kit.data.photos.files import is_litter
from zsl_kit.data.tables.table import SUFFIXES
from zsl_kit.errors import InputError, listed

LAYOUT = "Your own data is a folder with traits.csv or traits.xlsx, and photos/<class>/... or features.csv."
TRAINING = ("train", "training")
TESTING = (("test", "testing"), ("val", "valid", "validation"))  # the second serves if the first is absent
POOL = ("unlabeled", "unlabelled")
ARRAYS = (".npy", ".npz", ".mat", ".h5", ".pt", ".pkl", ".parquet")


def entries(folder: Path) -> list[Path]:
    """Return what a folder holds, less the files that systems leave behind."""
    return [path for path in sorted(folder.iterdir()) if not is_litter(path.name)]


def tables(paths: list[Path], *names: str) -> list[Path]:
    """Return the tables with these names, in any letter case. A .txt file counts only where it is alone."""
    found = [path for path in paths if path.stem.lower() in names and path.suffix.lower() in SUFFIXES]
    return [path for path in found if path.suffix.lower() != ".txt"] or found


def folders(paths: list[Path], *names: str) -> list[Path]:
    """Return the folders with these names, in any letter case."""
    return [path for path in paths if path.name.lower() in names and path.is_dir()]


@dataclass(frozen=True)
class Part:
    """Samples: a table of features; or a folder of photos, a table of their labels, or both."""

    folder: Path | None = None
    table: Path | None = None


@dataclass(frozen=True)
class Layout:
    """Where a data set's parts are. ``unused`` is what looks like a part, but has no place beside the others."""

    traits: Path
    has_features: bool
    train: Part
    test: Part
    unlabeled: Part
    unused: list[Path]


def find_layout(root: Path) -> Layout:
    """Return the parts of a folder. It may lack the samples, since classes can be told by their names alone."""

    def one(what: str, *options: list[Path]) -> Path | None:
        paths = next(filter(None, options), [])
        if len(paths) > 1:
            raise InputError(f"{root} has the {what} twice, as {listed(p.name for p in paths)}. Keep one.")
        return paths[0] if paths else None

    found = entries(root)
    if (traits := one("traits", tables(found, "traits"))) is None:
        raise _lacks(root, "the traits")
    named = folders(found, "photos") + tables(found, "features")
    source = one(
        "samples", named, folders(found, *TRAINING), folders(found, "images"), tables(found, *TRAINING)
    )
    if source and source.is_dir() and folders(inside := entries(source), *TRAINING):
        splits = folders(inside, *TRAINING, *TESTING[0], *TESTING[1], *POOL)
        if len(splits) == sum(path.is_dir() for path in inside):  # as in photos/train and photos/test
            found, source = found + inside, one("samples", folders(inside, *TRAINING))
    test_folder = one("test set", *(folders(found, *names) for names in TESTING))
    test_table = one("test set", *(tables(found, *names) for names in TESTING))
    has_features = source is not None and source.is_file()
    if has_features:
        parts = [Part(table=source), Part(table=test_table), Part(table=one("pool", tables(found, *POOL)))]
    else:
        photos, nearby = source, found + (entries(source) if source else [])
        labels = one("labels", tables(nearby, "labels"), tables(found, *TRAINING))
        if not (photos or labels) and any(
            p.suffix.lower() in ARRAYS or "feat" in p.name.lower() for p in found
        ):
            raise _lacks(root, "the samples")
        parts = [
            Part(photos, labels),
            Part(test_folder, test_table),
            Part(one("pool", folders(found, *POOL))),
        ]
    names = ("labels", *TRAINING, *TESTING[0], *TESTING[1], *POOL)
    used = {path for part in parts for path in (part.folder, part.table)}
    unused = [path for path in folders(found, *names) + tables(found, *names) if path not in used]
    return Layout(traits, has_features, parts[0], parts[1], parts[2], unused)


def _lacks(root: Path, what: str) -> InputError:
    """Return the error for a folder that is laid out in another way."""
    names = [path.name + "/" * path.is_dir() for path in entries(root)]
    if any(name.startswith("predicate") for name in names):
        advice = (
            "These are the text files of Animals with Attributes. To make traits.csv, take the numbers of a "
            "predicate-matrix file, with the names in classes.txt as its first column and those in predicates.txt "
            "as its header. Put the seen classes' folders in photos/, and those in testclasses.txt in test/."
        )
    elif any(name.lower().endswith(ARRAYS) for name in names):
        advice = (
            "Load arrays yourself, as with numpy.load, and give them to Dataset.from_arrays(X, y, attributes). "
            "For Xian et al.'s xlsa17 layout, it lacks res101.mat and att_splits.mat."
        )
    else:
        advice = "If one of these is it, rename it or save it as CSV. Otherwise it lacks res101.mat and att_splits.mat."
    return InputError(f"{root} lacks {what}; it holds {listed(names, 12) or 'nothing'}. {LAYOUT} {advice}")

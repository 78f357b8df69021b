"""The Grocery Store photos (Klasson, Zhang and Kjellström, 2019; MIT licence), cut down to a small task.

Each class gives ten training and ten test photos, evenly spaced in the published lists. The test photos are from
other shops. A fifth of the classes are unseen, and their training photos are not used.
"""

import hashlib
import io
import os
import sys
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from zsl_kit.data.dataset import Dataset, Split
from zsl_kit.data.downloads import fetched
from zsl_kit.data.photos.backbones import DEFAULT, load_backbone
from zsl_kit.data.photos.extraction import extract
from zsl_kit.data.photos.text import checked_prompt, name_features, spoken, text_features
from zsl_kit.errors import InputError
from zsl_kit.files import cache_folder, write_whole

COMMIT = "fc80ba90f803d79d0383df52c5a4ac5de99ff6fc"
PUBLISHED = f"https://github.com/marcusklasson/GroceryStoreDataset/archive/{COMMIT}.zip"
# Of the files that are used, not of the archive, whose bytes change whenever GitHub packs it anew.
CONTENT_HASH = "a7329727152853041541321d7db75ad16723f02be0127e05d9afb2e2f265e313"
PHOTOS_PER_CLASS = 10
DAMAGE = (OSError, ValueError, LookupError, zipfile.BadZipFile, zlib.error)


def load_grocery(
    archive: str | Path | None = None,
    backbone: str | Path | None = None,
    prompt: str | None = None,
    device: str = "auto",
) -> Dataset:
    """Return the data set. Its classes are described by their names, so the backbone must read text."""
    folder = grocery_folder(archive)
    extractor = load_backbone(backbone or DEFAULT, device)
    if not extractor.reads_text:
        raise InputError(
            f"The groceries have names and no traits, and {backbone} reads no text. Leave the backbone out, "
            "or choose one such as SigLIP or CLIP."
        )
    origin = {"extractor": extractor.record, "prompt": checked_prompt(prompt, extractor)}
    classes = pd.read_csv(folder / "dataset/classes.csv", index_col=1).sort_index()
    names, kinds = classes.iloc[:, 0], classes.iloc[:, 1]
    if prompt is None:
        texts = [
            f"a photo of {spoken(name)}, a kind of {spoken(kind)}."
            for name, kind in zip(names, kinds, strict=True)
        ]
        text = text_features(dict(zip(names, texts, strict=True)), extractor)
    else:
        text = name_features(names, prompt, extractor)

    def split(part: str) -> Split:
        photos = _chosen(folder, part)
        X, _, _ = extract([folder / "dataset" / file for file in photos.file], extractor)
        y = names[photos.label].to_numpy(str)
        return Split(X, y, photos.file.to_numpy(str), folder=folder / "dataset")

    train, test = split("train"), split("test")
    seen = np.isin(test.y, train.y)
    return Dataset(
        "grocery", text.copy(), train, test.take(seen), test.take(~seen), text_features=text, origin=origin
    )


def grocery_folder(archive: str | Path | None = None) -> Path:
    """Return the cached folder, unpacking it from the archive on first use, or if it has been damaged."""
    folder = cache_folder().resolve() / "grocery"
    with suppress(*DAMAGE):
        _checked_files(folder)
        return folder
    variable = os.environ.get("ZSL_KIT_ARCHIVE", "")  # which more often names the benchmarks' archive
    source = str(archive or (variable if "grocery" in variable.lower() else PUBLISHED))
    if source == PUBLISHED:
        print("Downloading the grocery photos, once: about 130 MB.", file=sys.stderr)
    with fetched(source, "grocery.zip") as path:
        try:
            with zipfile.ZipFile(path) as zipped:
                tops = [
                    top for top in zipfile.Path(zipped).iterdir() if (top / "dataset/classes.csv").exists()
                ]
                files = _checked_files(tops[0] if tops else zipfile.Path(zipped))
        except DAMAGE as error:
            raise InputError(
                f"Could not take the groceries from {source}: {error}. Expected a whole copy of {PUBLISHED}."
            ) from None
    for name, content in files.items():
        write_whole(folder / name, content)
    return folder


def _chosen(root: Path | zipfile.Path, part: str) -> pd.DataFrame:
    """Return the file and the label of each photo that is used from the "train" or the "test" list."""
    listing = io.BytesIO((root / f"dataset/{part}.txt").read_bytes())
    photos = pd.read_csv(listing, names=["file", "label", "kind"], dtype={"file": str, "label": int})
    if part == "train":
        photos = photos[photos.label % 5 != 2]
    steps = np.arange(PHOTOS_PER_CLASS)
    return pd.concat(rows.iloc[steps * len(rows) // PHOTOS_PER_CLASS] for _, rows in photos.groupby("label"))


def _used_files(root: Path | zipfile.Path) -> dict[str, bytes]:
    photos = [file for part in ("train", "test") for file in _chosen(root, part).file]
    names = ["LICENSE", *(f"dataset/{file}" for file in ["classes.csv", "train.txt", "test.txt", *photos])]
    return {name: (root / name).read_bytes() for name in names}


def _content_hash(files: dict[str, bytes]) -> str:
    return hashlib.sha256(
        b"".join(hashlib.sha256(content).digest() for content in files.values())
    ).hexdigest()


def _checked_files(root: Path | zipfile.Path) -> dict[str, bytes]:
    files = _used_files(root)
    if _content_hash(files) != CONTENT_HASH:
        raise ValueError("its content differs from the published one")
    return files

"""Features of photos, cached by their content."""

import hashlib
import sqlite3
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
from joblib import cpu_count

from zsl_kit.data.photos.backbones import Backbone
from zsl_kit.data.photos.files import Unreadable, open_photo
from zsl_kit.errors import InputError
from zsl_kit.files import cache_folder
from zsl_kit.progress import progress

BATCH = 32
DECODERS = 4  # at most, since each may hold a large photo in full


def extract(paths: Sequence[Path], backbone: Backbone) -> tuple[np.ndarray, list[Path], dict[Path, str]]:
    """Return the features, the photos that they are of, and the other files with the reason for each.

    Each batch is in the cache as soon as it is done, so an interrupted call loses one batch at most.
    """
    skipped: dict[Path, str] = {}

    def digest(path: Path) -> bytes | None:
        try:
            open_photo(path, 0, decode=False)
        except Unreadable as error:
            skipped[path] = str(error)
            return None
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()

    def prepare(path: Path) -> np.ndarray | None:
        try:
            return backbone.prepare(open_photo(path, backbone.side))
        except Unreadable as error:
            skipped[path] = str(error)
            return None

    X, kept = np.empty((0, 0), np.float32), list[Path]()
    bar = progress(None, "Features", total=len(paths), unit="photo")
    with closing(_open_cache(backbone)) as cache, ThreadPoolExecutor(min(DECODERS, cpu_count())) as pool, bar:
        for start in range(0, len(paths), BATCH):
            batch = paths[start : start + BATCH]
            keys = {path: key for path, key in zip(batch, pool.map(digest, batch), strict=True) if key}
            query = f"SELECT photo, vector FROM features WHERE photo IN ({','.join('?' * len(keys))})"
            found = dict(cache.execute(query, list(keys.values())))
            new = [path for path, key in keys.items() if key not in found]
            pixels = {keys[p]: x for p, x in zip(new, pool.map(prepare, new), strict=True) if x is not None}
            if pixels:
                vectors = dict(
                    zip(pixels, map(np.ndarray.tobytes, backbone(np.stack([*pixels.values()]))), strict=True)
                )
                with cache:
                    cache.executemany("INSERT OR REPLACE INTO features VALUES (?, ?)", vectors.items())
                found |= vectors
            for path, key in keys.items():
                if key in found:
                    vector = np.frombuffer(found[key], np.float32)
                    X = X if kept else np.empty((len(paths), len(vector)), np.float32)
                    X[len(kept)] = vector
                    kept.append(path)
            bar.update(len(batch))
    return X[: len(kept)], kept, dict(sorted(skipped.items()))


def skipped_note(skipped: dict[Path, str], limit: int = 20) -> str:
    """List the files that were passed over."""
    lines = [f"\n  {path} ({why})" for path, why in list(skipped.items())[:limit]]
    return f"Skipped {len(skipped)} file(s):{''.join(lines)}" + f"\n  and {len(skipped) - limit} more" * (
        len(skipped) > limit
    )


def _open_cache(backbone: Backbone) -> sqlite3.Connection:
    path = cache_folder() / "features" / f"{backbone.identity}.sqlite"
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        cache = sqlite3.connect(path, timeout=60)
        cache.execute("CREATE TABLE IF NOT EXISTS features (photo BLOB PRIMARY KEY, vector BLOB)")
    except sqlite3.Error as error:
        raise InputError(
            f"The cache {path} cannot be used ({error}). Delete it, or set ZSL_KIT_CACHE."
        ) from None
    return cache

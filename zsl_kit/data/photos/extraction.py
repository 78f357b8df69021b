"""Features of photos and of texts, cached by their content."""

import hashlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np
from joblib import cpu_count

from zsl_kit.data.photos.backbones import Backbone
from zsl_kit.data.photos.cache import FeatureCache
from zsl_kit.data.photos.files import Unreadable, open_photo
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

    def prepare(path: Path, side: int) -> Any:
        try:
            return backbone.prepare(open_photo(path, side))
        except Unreadable as error:
            skipped[path] = str(error)
            return None

    X, kept, cache = np.empty((0, 0), np.float32), list[Path](), FeatureCache(backbone.identity)
    bar = progress(None, "Features", total=len(paths), unit="photo")
    with ThreadPoolExecutor(min(DECODERS, cpu_count())) as pool, bar:
        for batch in batched(paths, BATCH):
            keys = {path: key for path, key in zip(batch, pool.map(digest, batch), strict=True) if key}
            found = cache.get(keys.values())
            if new := [path for path, key in keys.items() if key not in found]:
                prepared = pool.map(partial(prepare, side=backbone.side), new)
                inputs = {keys[path]: x for path, x in zip(new, prepared, strict=True) if x is not None}
                vectors = dict(zip(inputs, backbone(list(inputs.values())), strict=True)) if inputs else {}
                cache.put(vectors)
                found |= vectors
            for path, key in keys.items():
                if key in found:
                    X = X if kept else np.empty((len(paths), len(found[key])), np.float32)
                    X[len(kept)] = found[key]
                    kept.append(path)
            bar.update(len(batch))
    return X[: len(kept)], kept, dict(sorted(skipped.items()))


def extract_texts(texts: Sequence[str], backbone: Backbone) -> np.ndarray:
    """Return a row of features for each text."""
    keys = {text: b"text " + hashlib.sha256(text.encode(errors="replace")).digest() for text in texts}
    cache = FeatureCache(backbone.identity)
    found = cache.get(keys.values())
    if new := [text for text, key in keys.items() if key not in found]:
        for batch in progress(list(batched(new, BATCH)), "Texts", unit="batch"):
            vectors = dict(zip((keys[text] for text in batch), backbone.read(batch), strict=True))
            cache.put(vectors)
            found |= vectors
    return np.stack([found[keys[text]] for text in texts])


def skipped_note(skipped: dict[Path, str], limit: int = 20) -> str:
    """List the files that were passed over."""
    lines = [f"\n  {path} ({why})" for path, why in list(skipped.items())[:limit]]
    return f"Skipped {len(skipped)} file(s):{''.join(lines)}" + f"\n  and {len(skipped) - limit} more" * (
        len(skipped) > limit
    )

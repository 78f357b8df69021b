"""Features that were made before, kept under the hash of what they were made from."""

import hashlib
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import Any

import numpy as np

from zsl_kit.errors import InputError
from zsl_kit.files import cache_folder

CHECKSUM_BYTES = 8
NOT_DAMAGE = ("FULL", "READONLY", "CANTOPEN", "IOERR", "PERM", "BUSY", "LOCKED")  # among SQLite's errors


class FeatureCache:
    """One backbone's features. An entry that fails its checksum counts as absent, and so is made again."""

    def __init__(self, identity: str) -> None:
        self.path = cache_folder() / "features" / f"{identity}.sqlite"

    def get(self, keys: Iterable[bytes]) -> dict[bytes, np.ndarray]:
        """Return the sound entries among these."""
        rows = self._run("SELECT photo, vector FROM features WHERE photo = ?", [(key,) for key in keys])
        return {
            key: np.frombuffer(stored[CHECKSUM_BYTES:], np.float32)
            for key, stored in rows
            if isinstance(key, bytes) and isinstance(stored, bytes)
            if stored == _sealed(key, stored[CHECKSUM_BYTES:])
        }

    def put(self, vectors: dict[bytes, np.ndarray]) -> None:
        """Store float32 vectors: all of them, or none."""
        rows = [(key, _sealed(key, vector.tobytes())) for key, vector in vectors.items()]
        self._run("INSERT OR REPLACE INTO features VALUES (?, ?)", rows)

    def _run(self, statement: str, rows: Sequence[tuple[bytes, ...]]) -> list[Any]:
        try:
            try:
                return self._transaction(statement, rows)
            except (sqlite3.Error, UnicodeDecodeError) as error:
                if any(kind in getattr(error, "sqlite_errorname", "") for kind in NOT_DAMAGE):
                    raise
                self.path.unlink(missing_ok=True)
                return self._transaction(statement, rows)
        except (sqlite3.Error, OSError) as error:
            raise InputError(
                f"The cache {self.path} cannot be used ({error}). Make room on its disk, let it be written, "
                "or set ZSL_KIT_CACHE to another folder. Deleting it loses only time."
            ) from None

    def _transaction(self, statement: str, rows: Sequence[tuple[bytes, ...]]) -> list[Any]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.path, timeout=60)) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS features (photo BLOB PRIMARY KEY, vector BLOB)")
            return [found for row in rows for found in database.execute(statement, row)]


def _sealed(key: bytes, vector: bytes) -> bytes:
    return hashlib.sha256(key + vector).digest()[:CHECKSUM_BYTES] + vector

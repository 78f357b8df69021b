"""Where downloads are cached, and files that are never left half done."""

import json
import os
import re
import uuid
from pathlib import Path
from typing import Any


def cache_folder() -> Path:
    """Return the folder for downloads and for the features of photos."""
    import pooch  # not needed, and often not installed, where the data is already on disk

    return Path(os.environ.get("ZSL_KIT_CACHE") or pooch.os_cache("zsl_kit")).expanduser()


def write_whole(path: Path, content: str | bytes) -> None:
    """Write a file, and its folder if need be. What was at ``path`` is replaced only by a whole new file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        draft.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, content: Any) -> None:
    """Write JSON that people can read, whole or not at all."""
    write_whole(path, json.dumps(content, indent=2, ensure_ascii=False) + "\n")


def write_csv(path: Path, table: Any) -> None:
    """Write a DataFrame. Text that a spreadsheet would run as a formula gets an apostrophe in front."""

    def inert(value: Any) -> Any:
        return f"'{value}" if isinstance(value, str) and re.match(r"\s*[=+\-@]", value) else value

    write_whole(path, table.map(inert).rename(columns=inert).to_csv(index=False, lineterminator="\n"))

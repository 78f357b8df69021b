"""The files of a pretrained model: finding them, downloading them once, and telling whether they changed."""

import hashlib
import json
import sys
from fnmatch import fnmatch
from functools import cache
from pathlib import Path
from typing import Any

from zsl_kit.errors import InputError

NOT_INSTALLED = "Backbones need transformers: pip install 'zsl-kit[photos]'. Or use the backbone 'pixels'."
WEIGHTS = ("model*.safetensors*", "pytorch_model*.bin*")  # the first kind that a model has is taken
PROCESSOR = ("preprocessor_config.json", "processor_config.json")
VOCABULARY = ("tokenizer.json", "vocab.*", "*.model")
SMALL_FILES = ("*config.json", "*tokens*.json", "merges.txt", *VOCABULARY)


def weight_files(folder: Path) -> list[Path]:
    """Return the files that hold a model's weights."""
    return sorted(folder.glob("*.safetensors")) or sorted(folder.glob("pytorch_model*.bin"))


def settings(file: Path) -> dict[str, Any]:
    """Return what a JSON file holds, or nothing if there is no such file."""
    try:
        return json.loads(file.read_bytes()) if file.is_file() else {}
    except ValueError as error:
        raise InputError(f"{file} is damaged ({error}). Save or download the model again.") from None


def has_processor(folder: Path) -> bool:
    """Say whether a model's folder says how photos are sized and scaled. timm's models say it in their config."""
    own, joint, config = (settings(folder / file) for file in (*PROCESSOR, "config.json"))
    return bool(own) or "image_processor" in joint or "pretrained_cfg" in config


def has_tokenizer(folder: Path) -> bool:
    """Say whether a model's folder holds what turns text into tokens."""
    return any(any(folder.glob(pattern)) for pattern in VOCABULARY)


def content_hash(folder: Path, preprocessing: Any) -> str:
    """Return a hash of a model's weights and of the settings that go with them."""
    digest = hashlib.sha256(json.dumps(preprocessing).encode())
    for path in weight_files(folder):
        status = path.stat()
        digest.update(_file_hash(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return digest.hexdigest()[:16]


@cache
def _file_hash(path: Path, *version: int) -> bytes:
    """Hash a large file only once for each ``version`` of it."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def download(name: str, revision: str | None, *, tokenizer: bool = True) -> Path:
    """Return a hub model's folder. The network is used only if the model is not on this machine yet."""
    try:
        from huggingface_hub import snapshot_download, try_to_load_from_cache
    except ImportError:
        raise InputError(NOT_INSTALLED) from None
    try:
        config = try_to_load_from_cache(name, "config.json", revision=revision)
        if isinstance(config, str) and _is_whole(Path(config).parent, tokenizer):
            return Path(config).parent
        files = snapshot_download(name, revision=revision, dry_run=True)
        weights = WEIGHTS[0] if any(fnmatch(file.filename, WEIGHTS[0]) for file in files) else WEIGHTS[1]
        wanted = [file for file in files if any(fnmatch(file.filename, p) for p in (weights, *SMALL_FILES))]
        size = sum(file.file_size or 0 for file in wanted if file.will_download)
        folder = Path(snapshot_download(name, revision=revision, allow_patterns=["*config.json"]))
        if has_processor(folder):
            print(f"Downloading the backbone {name}, once: {size / 1e6:,.0f} MB.", file=sys.stderr)
            return Path(snapshot_download(name, revision=revision, allow_patterns=[weights, *SMALL_FILES]))
    except Exception as error:  # each HTTP client under the hub library has its own kinds
        raise InputError(
            f"Could not get the backbone {name}: it is no folder here, and the hub did not give it "
            f"({type(error).__name__}). Check the name, the connection and the free disk space; "
            "'pixels' needs no download."
        ) from None
    raise InputError(f"{name} has no image processor, so it is not a vision model. Choose another backbone.")


def _is_whole(folder: Path, tokenizer: bool) -> bool:
    """Say whether an earlier download, which may have been cut short or made by other code, has all we need."""
    shards = settings(folder / "model.safetensors.index.json").get("weight_map", {}).values()
    needs_tokenizer = tokenizer and "text_config" in settings(folder / "config.json")
    return (
        bool(weight_files(folder))
        and all((folder / shard).exists() for shard in shards)
        and has_processor(folder)
        and (has_tokenizer(folder) or not needs_tokenizer)
    )

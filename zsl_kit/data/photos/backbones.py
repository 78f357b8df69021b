"""What turns a photo into features: a pretrained network, or just its pixels."""

import hashlib
import inspect
import json
import re
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from zsl_kit.errors import InputError

# On held-out bird classes, DINOv2 scores the same on 154 pixels as on 224, in under half the time.
DEFAULT = "facebook/dinov2-small@154"
NOT_INSTALLED = "Backbones need transformers: pip install 'zsl-kit[photos]'. Or use the backbone 'pixels'."
PIXELS_SIDE = 24
RECIPE = 1  # stored with models: raise it if a photo's features ever change, and keep the old way for them


class Backbone:
    """The whole photo, resized to a square of ``side`` pixels. Here its features are those pixels, as ink."""

    def __init__(self, side: int | None = None) -> None:
        self.side = side or PIXELS_SIDE
        self.record: dict[str, Any] = {"backbone": "pixels", "side": self.side, "recipe": RECIPE}

    @property
    def identity(self) -> str:
        """A hash of all that decides the features."""
        facts = [self.record.get(name) for name in ("weights", "side", "recipe")]
        return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:16]

    def prepare(self, photo: Image.Image) -> np.ndarray:
        """Return a photo's bytes, of shape (side, side, 3)."""
        return np.asarray(photo.resize((self.side, self.side), Image.Resampling.BICUBIC, reducing_gap=3))

    def __call__(self, pixels: np.ndarray) -> np.ndarray:
        return 1 - pixels.reshape(len(pixels), -1).astype(np.float32) / 255


class Pretrained(Backbone):
    """A transformers vision model's pooled output. The network loads only when a photo is not in the cache."""

    def __init__(self, name: str, side: int | None = None, revision: str | None = None) -> None:
        local = Path(name).expanduser()
        self.folder = local.resolve() if local.is_dir() else _download(name, revision)
        if not (_weights(self.folder) and (self.folder / "config.json").is_file()):
            raise InputError(
                f"{name} holds no model. Give a folder that save_pretrained wrote, or a hub name."
            )
        file = self.folder / "preprocessor_config.json"
        settings = json.loads(file.read_bytes()) if file.is_file() else {}
        config = json.loads((self.folder / "config.json").read_bytes())
        size = settings.get("crop_size") or settings.get("size") or config.get("image_size", 224)
        self.side = side or int(min(filter(None, size.values())) if isinstance(size, dict) else np.min(size))
        self.record = {
            "backbone": str(self.folder) if local.is_dir() else name,
            "revision": None if local.is_dir() else self.folder.name,
            "side": self.side,
            "mean": settings.get("image_mean", [0.485, 0.456, 0.406]),
            "std": settings.get("image_std", [0.229, 0.224, 0.225]),
            "recipe": RECIPE,
        }
        digest = hashlib.sha256(json.dumps([self.record["mean"], self.record["std"]]).encode())
        for path in _weights(self.folder):
            with path.open("rb") as weights:
                digest.update(hashlib.file_digest(weights, "sha256").digest())
        self.record["weights"] = digest.hexdigest()[:16]

    @cached_property
    def network(self) -> Any:
        """The model, on the GPU if there is one."""
        import torch

        network, loading = _load(str(self.folder), self.record["backbone"])
        network = getattr(network, "vision_model", network)
        if "pixel_values" not in inspect.signature(network.forward).parameters:
            raise InputError(f"{self.record['backbone']} is not a vision model. Choose another backbone.")
        if any("pooler" in name for name in loading["missing_keys"]):  # as in ViT's classifiers: it is random
            network.pooler = None
        return network.eval().float().to("cuda" if torch.cuda.is_available() else "cpu")

    def __call__(self, pixels: np.ndarray) -> np.ndarray:
        import torch

        network = self.network
        resizable = "interpolate_pos_encoding" in inspect.signature(network.forward).parameters
        mean, std = (torch.tensor(self.record[name], device=network.device) for name in ("mean", "std"))
        vectors = []
        with torch.inference_mode():
            # Eight photos' activations stay in a CPU's cache.
            for batch in torch.from_numpy(pixels).to(network.device).split(8 if mean.is_cpu else len(pixels)):
                x = ((batch / 255 - mean) / std).permute(0, 3, 1, 2)
                output = network(pixel_values=x, **({"interpolate_pos_encoding": True} if resizable else {}))
                pooled = getattr(output, "pooler_output", None)
                vectors.append(output.last_hidden_state[:, 0] if pooled is None else pooled)
        return torch.cat(vectors).flatten(1).cpu().numpy()


def load_backbone(name: str | Path, revision: str | None = None) -> Backbone:
    """Return ``pixels``, a hub model or one in a folder. ``@N`` after the name resizes photos to N pixels."""
    name, size = re.fullmatch(r"(.*?)(?:@(\d+))?", str(name), re.DOTALL).groups()  # type: ignore[union-attr]
    side = None if size is None else int(size)
    if side is not None and not 8 <= side <= 1024:
        raise InputError(f"The photo size after @ must be from 8 to 1024 pixels, not {side}.")
    return Backbone(side) if name.lower() == "pixels" else Pretrained(name, side, revision)


def recorded_backbone(record: dict[str, Any], moved_to: str | Path | None = None) -> Backbone:
    """Return the very backbone that a model was trained with."""
    name = re.sub(r"@\d+$", "", str(moved_to or record["backbone"]))
    backbone = load_backbone(f"{name}@{record['side']}", None if moved_to else record.get("revision"))
    if any(backbone.record.get(fact) != record.get(fact) for fact in ("weights", "recipe")):
        raise InputError(
            f"{name} is not the backbone that this model was trained with, which was {record['backbone']} "
            "as it stood then. Name a copy of that one as the backbone, or train again."
        )
    return backbone


def _weights(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.safetensors")) or sorted(folder.glob("pytorch_model*.bin"))


def _load(source: str, name: str) -> Any:
    try:
        from transformers import AutoModel, logging
    except ImportError:
        raise InputError(NOT_INSTALLED) from None
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()  # it would list the classifier's weights, which go unused
    try:
        return AutoModel.from_pretrained(source, trust_remote_code=False, output_loading_info=True)
    except (OSError, ValueError, ImportError) as error:
        raise InputError(
            f"Could not load the backbone {name}: {str(error).strip().splitlines()[0]} "
            "Give a hub name or a model's folder; 'pixels' needs no download."
        ) from None
    finally:
        logging.set_verbosity(verbosity)


def _download(name: str, revision: str | None) -> Path:
    """Return a hub model's folder. The network is used only if the model is not on this machine yet."""
    try:
        from huggingface_hub import snapshot_download, try_to_load_from_cache
    except ImportError:
        raise InputError(NOT_INSTALLED) from None
    try:
        settings = try_to_load_from_cache(name, "preprocessor_config.json", revision=revision)
        if (
            isinstance(settings, str)
            and _weights(folder := Path(settings).parent)
            and (folder / "config.json").exists()
        ):
            return folder
        folder = Path(
            snapshot_download(name, revision=revision, allow_patterns=["*config.json", "model*.safetensors*"])
        )
        if not _weights(folder):
            snapshot_download(name, revision=folder.name, allow_patterns=["pytorch_model*.bin*"])
    except Exception as error:  # each HTTP client under the hub library has its own kinds
        raise InputError(
            f"Could not get the backbone {name}: it is no folder here, and the hub did not give it "
            f"({type(error).__name__}). Check the name and the connection; 'pixels' needs no download."
        ) from None
    return folder

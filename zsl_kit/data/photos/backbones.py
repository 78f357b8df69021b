"""What turns a photo into features: a pretrained network, or just its pixels. Some networks read text too."""

import hashlib
import inspect
import json
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

from zsl_kit.data.photos import hub
from zsl_kit.data.photos.network import Network, load_model, vision_part
from zsl_kit.errors import InputError
from zsl_kit.nn.hardware import pick_device

DEFAULT = "google/siglip-base-patch16-224"
PIXELS_SIDE = 24


class Backbone:
    """The whole photo, resized to a square of ``side`` pixels. Here its features are those pixels, as ink.

    ``record`` is stored with models. If a photo's features ever change, give the new way a new ``recipe``, and
    keep the old way for the models that name it.
    """

    reads_text = False

    def __init__(self, side: int | None = None) -> None:
        self.record: dict[str, Any] = {"backbone": "pixels", "side": side or PIXELS_SIDE, "recipe": 1}

    @property
    def identity(self) -> str:
        """A hash of all that decides the features."""
        facts = {name: self.record.get(name) for name in ("weights", "side", "recipe")}
        return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:16]

    @property
    def side(self) -> int:
        """About how many pixels across a photo is seen."""
        return self.record["side"]

    def prepare(self, photo: Image.Image) -> Any:
        """Return what :meth:`__call__` needs of one photo. Several threads may do this at once."""
        return np.asarray(photo.resize((self.side, self.side), Image.Resampling.BICUBIC, reducing_gap=3))

    def __call__(self, prepared: Sequence[Any]) -> np.ndarray:
        """Return a row of float32 features for each prepared photo."""
        return 1 - np.stack(prepared).reshape(len(prepared), -1).astype(np.float32) / 255

    def read(self, texts: Sequence[str]) -> np.ndarray:
        """Return a row of features for each text, if ``reads_text``."""
        raise NotImplementedError


class Pretrained(Backbone):
    """A transformers model, fed by its own processor. It loads only when something is not in the cache."""

    def __init__(self, name: str, side: int | None, revision: str | None, device: str) -> None:
        self.device = pick_device(device)
        self.folder, self.record = _find(name, revision)
        config = hub.settings(self.folder / "config.json")
        processor = [hub.settings(self.folder / file) for file in hub.PROCESSOR]
        if not hub.has_processor(self.folder):
            raise InputError(
                f"{name} has no image processor, so nothing says how its photos are sized and scaled. If it is a "
                "vision model, save that beside it: AutoProcessor.from_pretrained(...).save_pretrained(folder)."
            )
        self.reads_text = "text_config" in config and hub.has_tokenizer(self.folder)
        self.record |= {
            "side": side,
            "recipe": 2,
            "weights": hub.content_hash(self.folder, [config, processor]),
        }

    @cached_property
    def network(self) -> Network:
        """The model, loaded and checked."""
        return Network(self.folder, self.record["backbone"], self.record["side"], self.device)

    @property
    def side(self) -> int:
        return self.network.input_side

    def prepare(self, photo: Image.Image) -> Any:
        return self.network.prepare(photo)

    def __call__(self, prepared: Sequence[Any]) -> np.ndarray:
        return self.network.photos(prepared)

    def read(self, texts: Sequence[str]) -> np.ndarray:
        return self.network.texts(texts)


class FirstRecipe(Backbone):
    """A transformers model as zsl_kit 0.2 ran it, which the models saved by that release still need."""

    def __init__(self, name: str, side: int, revision: str | None, device: str) -> None:
        self.device = pick_device(device)
        self.folder, self.record = _find(name, revision, tokenizer=False)
        processor = hub.settings(self.folder / "preprocessor_config.json")
        self.mean = processor.get("image_mean", [0.485, 0.456, 0.406])
        self.std = processor.get("image_std", [0.229, 0.224, 0.225])
        self.record |= {
            "side": side,
            "recipe": 1,
            "weights": hub.content_hash(self.folder, [self.mean, self.std]),
        }

    @cached_property
    def network(self) -> Any:
        """The model's vision part, less a pooler that the checkpoint lacks."""
        model, missing = load_model(self.folder, self.record["backbone"])
        network = vision_part(model, self.record["backbone"])
        if any("pooler" in name for name in missing):
            network.pooler = None
        return network.to(self.device)

    @torch.inference_mode()
    def __call__(self, prepared: Sequence[Any]) -> np.ndarray:
        resizable = "interpolate_pos_encoding" in inspect.signature(self.network.forward).parameters
        options = {"interpolate_pos_encoding": True} if resizable else {}
        mean, std = (torch.tensor(values, device=self.device) for values in (self.mean, self.std))
        vectors = []
        for batch in torch.from_numpy(np.stack(prepared)).to(self.device).split(8):
            output = self.network(pixel_values=((batch / 255 - mean) / std).permute(0, 3, 1, 2), **options)
            pooled = getattr(output, "pooler_output", None)
            vectors.append(output.last_hidden_state[:, 0] if pooled is None else pooled)
        return torch.cat(vectors).flatten(1).cpu().numpy()


def load_backbone(name: str | Path, device: str = "auto") -> Backbone:
    """Return ``pixels``, a hub model or one in a folder. ``@N`` after the name resizes photos to N pixels."""
    name, size = re.fullmatch(r"(.*?)(?:@(\d+))?", str(name), re.DOTALL).groups()  # type: ignore[union-attr]
    side = None if size is None else int(size)
    if side is not None and not 8 <= side <= 1024:
        raise InputError(f"The photo size after @ must be from 8 to 1024 pixels, not {side}.")
    return Backbone(side) if name.lower() == "pixels" else Pretrained(name, side, None, device)


def recorded_backbone(
    record: dict[str, Any], moved_to: str | Path | None = None, device: str = "auto"
) -> Backbone:
    """Return the very backbone that a model was trained with."""
    name = re.sub(r"@\d+$", "", str(moved_to or record["backbone"]))
    if name.lower() == "pixels":
        backbone = Backbone(record["side"])
    else:
        kind = FirstRecipe if record["recipe"] == 1 else Pretrained
        backbone = kind(name, record["side"], None if moved_to else record.get("revision"), device)
    if any(backbone.record.get(fact) != record.get(fact) for fact in ("weights", "recipe")):
        raise InputError(
            f"{name} is not the backbone that this model was trained with, which was {record['backbone']} "
            "as it stood then. Name a copy of that one as the backbone, or train again."
        )
    return backbone


def _find(name: str, revision: str | None, *, tokenizer: bool = True) -> tuple[Path, dict[str, Any]]:
    """Return a model's folder, and what will find it again."""
    if (folder := Path(name).expanduser()).is_dir():
        record = {"backbone": str(folder.resolve()), "revision": None}
    elif folder.is_absolute():
        raise InputError(f"The backbone's folder {name} does not exist. Give its place as the backbone.")
    else:
        folder = hub.download(name, revision, tokenizer=tokenizer)
        record = {"backbone": name, "revision": folder.name}
    if not (hub.weight_files(folder) and (folder / "config.json").is_file()):
        raise InputError(f"{name} holds no model. Give a folder that save_pretrained wrote, or a hub name.")
    return folder.resolve(), record

"""Run a transformers model on photos and on texts, having checked that its features can be trusted."""

import inspect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import batched, groupby
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from zsl_kit.data.photos.hub import NOT_INSTALLED
from zsl_kit.errors import InputError
from zsl_kit.nn.precision import pick_precision

Inputs = dict[str, Tensor]
CPU_BATCH = 4  # so few photos' activations stay in a CPU's cache
TOLERANCE = 0.05  # the error allowed in a picture's features, as a share of their distance from another's


@contextmanager
def loading(name: str) -> Iterator[Any]:
    """Give the transformers module, silenced, and explain whatever goes wrong in the block."""
    try:
        import transformers
    except ImportError:
        raise InputError(NOT_INSTALLED) from None
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()  # it would list a classifier's weights, which go unused
    try:
        yield transformers
    except InputError:
        raise
    except Exception as error:  # each model, and each library under it, has its own kinds
        cause = " ".join(str(error).split())[:300]
        raise InputError(
            f"Could not use the backbone {name} ({type(error).__name__}: {cause}) "
            "Give a vision model's hub name or folder; 'pixels' needs no download."
        ) from None
    finally:
        transformers.logging.set_verbosity(verbosity)


def load_model(folder: Path, name: str) -> tuple[Any, list[str]]:
    """Return a model in float32, and the names of the weights that its checkpoint lacks."""
    with loading(name) as transformers:
        model, report = transformers.AutoModel.from_pretrained(
            folder, trust_remote_code=False, output_loading_info=True
        )
    return model.eval().float(), sorted(report["missing_keys"])


def vision_part(model: Any, name: str) -> Any:
    """Return the part of a model that looks at pictures."""
    part = getattr(model, "vision_model", model)
    if "pixel_values" not in inspect.signature(part.forward).parameters:
        raise InputError(f"{name} is not a vision model. Choose another backbone.")
    return part


class Network:
    """A model with its own processor. If ``side`` is given, the whole photo is resized to a square of it."""

    def __init__(self, folder: Path, name: str, side: int | None, device: torch.device) -> None:
        self.folder, self.name, self.side, self.device = folder, name, side, device
        self._load()
        with loading(name) as transformers:
            self.processor = transformers.AutoImageProcessor.from_pretrained(folder, trust_remote_code=False)
            first, second = map(self.prepare, _test_pictures())
            self.input_side = max(first["pixel_values"].shape)
            if side and self.input_side != side:
                raise InputError(f"{name} takes photos of its own size only. Leave out @{side}.")
            exact = self.photos([first, second, first])
        self._require_weights(exact)
        allowed = TOLERANCE * np.linalg.norm(exact[0] - exact[1])
        if np.linalg.norm(exact[0] - exact[2]) > allowed:
            raise InputError(f"{name} gives a photo other features each time. Choose another backbone.")
        if pick_precision("auto", device) == "bfloat16":
            self._try_bfloat16(first, exact[0], allowed)

    def _load(self) -> None:
        self.model, self.missing = load_model(self.folder, self.name)
        self.vision = vision_part(self.model, self.name)
        # transformers leaves missing weights random. As NaN, they show in every output that depends on them.
        for name, weights in self.model.state_dict().items():
            if name in self.missing and weights.is_floating_point():
                weights.fill_(torch.nan)
        if hasattr(self.model.config, "mask_ratio"):  # a masked autoencoder would hide most of the photo
            self.model.config.mask_ratio = 0.0
        self.model.to(self.device)

    def _try_bfloat16(self, picture: Inputs, exact: np.ndarray, allowed: float) -> None:
        """Switch to the quicker format, unless this network cannot run in it or loses too much by it."""
        self.model.bfloat16()
        with suppress(RuntimeError):
            if np.linalg.norm(self.photos([picture])[0] - exact) <= allowed:
                return
        self._load()

    def _require_weights(self, features: np.ndarray) -> None:
        if not np.isfinite(features).all():
            cause = f"lacks the weights {', '.join(self.missing[:3])}" if self.missing else "gives NaN"
            raise InputError(f"The backbone {self.name} {cause}. Give a whole checkpoint, or another one.")

    def prepare(self, photo: Image.Image) -> Inputs:
        """Return what the model's processor makes of a photo."""
        options = {}
        if self.side:
            photo = photo.resize((self.side, self.side), Image.Resampling.BICUBIC, reducing_gap=3)
            steps = ("do_resize", "do_center_crop")
            options = {step: False for step in steps if getattr(self.processor, step, False)}
        return dict(self.processor(photo, return_tensors="pt", **options))

    @torch.inference_mode()
    def photos(self, prepared: Sequence[Inputs]) -> np.ndarray:
        """Return a row of features for each prepared photo."""
        size, vectors = CPU_BATCH if self.device.type == "cpu" else len(prepared), []
        for _, alike in groupby(prepared, lambda inputs: inputs["pixel_values"].shape):
            for some in batched(alike, size):
                batch = {key: torch.cat([x[key] for x in some]) for key in some[0]}
                vectors.append(self._photo_features(batch))
        return torch.cat(vectors).float().cpu().numpy()

    def _photo_features(self, batch: Inputs) -> Tensor:
        shares_a_space = hasattr(self.model, "get_text_features")
        forward = self.model.get_image_features if shares_a_space else self.vision.forward
        inputs: dict[str, Any] = {key: value.to(self.device) for key, value in batch.items()}
        pixels = inputs["pixel_values"] = inputs["pixel_values"].to(self.model.dtype)
        accepted = inspect.signature(forward).parameters
        if self.side and "interpolate_pos_encoding" in accepted:
            inputs["interpolate_pos_encoding"] = True
        if "noise" in accepted:  # by which a masked autoencoder shuffles its patches
            patches = pixels[0, 0].numel() // self.model.config.patch_size**2
            inputs["noise"] = torch.arange(patches, device=self.device).expand(len(pixels), -1)
        return self._pooled(forward(**inputs))

    def _pooled(self, output: Any) -> Tensor:
        """Return the model's own summary of each input, else its class token, else the mean over all places."""
        pooled = output if isinstance(output, Tensor) else getattr(output, "pooler_output", None)
        if pooled is not None and (
            pooled is output or not pooled.isnan().all()
        ):  # ViT's classifiers have none
            return pooled.flatten(1)
        hidden = output.last_hidden_state
        if hidden.ndim == 4:
            channels_last = hidden.shape[1] == hidden.shape[2] != hidden.shape[3]
            return hidden.mean((1, 2) if channels_last else (2, 3))
        if hasattr(self.model, "get_text_features"):
            return torch.full_like(hidden[:, 0], torch.nan)  # nothing else is in the space that both share
        names = (name for name, _ in self.vision.named_parameters())
        has_class_token = any(name.endswith(("cls_token", "class_embedding")) for name in names)
        return hidden[:, 0] if has_class_token else hidden.mean(1)

    @cached_property
    def tokenizer(self) -> Any:
        """What turns text into tokens."""
        with loading(self.name) as transformers:
            return transformers.AutoTokenizer.from_pretrained(self.folder, trust_remote_code=False)

    @torch.inference_mode()
    def texts(self, texts: Sequence[str]) -> np.ndarray:
        """Return a row of features for each text, in the same space as those of photos."""
        with loading(self.name):
            length = min(
                self.tokenizer.model_max_length, self.model.config.text_config.max_position_embeddings
            )
            # SigLIP was trained on texts padded to full length, and reads its summary from the last position.
            tokens = self.tokenizer(
                list(texts), padding="max_length", truncation=True, max_length=length, return_tensors="pt"
            )
            inputs = {
                key: tokens[key].to(self.device) for key in ("input_ids", "attention_mask") if key in tokens
            }
            features = self._pooled(self.model.get_text_features(**inputs)).float().cpu().numpy()
        self._require_weights(features)
        return features


def _test_pictures() -> list[Image.Image]:
    """Return two unlike pictures, the same on every machine."""
    fractal = Image.effect_mandelbrot((256, 256), (-2, -1.5, 1, 1.5), 50)
    ramp, glow = Image.linear_gradient("L"), Image.radial_gradient("L")
    return [Image.merge("RGB", (fractal, ramp, glow)), Image.merge("RGB", (glow, glow, ramp.rotate(90)))]

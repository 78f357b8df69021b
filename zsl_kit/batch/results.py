"""The model and the ``result.json`` that an experiment leaves."""

import json
import platform
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import zsl_kit
from zsl_kit.batch.record import as_json
from zsl_kit.errors import InputError
from zsl_kit.files import write_whole

RESULT_FORMAT = 1
MODEL, RESULT = "model.safetensors", "result.json"


def check_free(out: str | Path, files: tuple[str, ...] = (MODEL, RESULT)) -> Path:
    """Make the folder, and raise InputError unless it can take these files without losing any."""
    folder = Path(str(out)).expanduser()
    if taken := [name for name in files if (folder / name).exists()]:
        raise InputError(f"{folder} holds an earlier run ({taken[0]}). Choose another folder, or remove it.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"Cannot write to {folder} ({error.strerror}). Choose another folder.") from None
    return folder


def describe(model: Any, data: Any, scores: Any, fit_seconds: float, **parameters: Any) -> dict[str, Any]:
    """Return the scores, with all that is needed to repeat them and to know what they compare with."""
    import torch

    inner, settings = getattr(model, "inductive_", model), model.get_params()
    settings.pop("model", None)
    device = getattr(inner, "device_", "cpu")
    versions = {name: version(name) for name in ("torch", "numpy", "scikit-learn")}
    result = {
        "format_version": RESULT_FORMAT,
        **parameters,
        "scores": scores,
        "protocol": scores.protocol,
        "chance": scores.chance,
        "spread": getattr(scores, "spread", None),
        "validation": model.validation_,
        "inductive_scores": None if inner is model else zsl_kit.evaluate(inner, data),
        "settings": {name.removeprefix("model__"): value for name, value in settings.items()},
        "chosen": {
            "seen_penalty": model.penalty_,
            "temperature": model.temperature_,
            **getattr(inner, "chosen_", {}),
        },
        "fingerprint": data.fingerprint,
        "extractor": getattr(model, "origin_", {}).get("extractor"),
        "traits": None if data.traits is None else data.traits.iloc[:, 0],
        "device": device,
        "hardware": platform.platform() if device == "cpu" else torch.cuda.get_device_name(device),
        "threads": torch.get_num_threads(),
        "versions": {"zsl_kit": zsl_kit.__version__, "python": platform.python_version(), **versions},
        "fit_seconds": fit_seconds,
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
    }
    return as_json(result)


def write_json(path: Path, content: Any) -> None:
    """Write JSON that people can read, whole or not at all."""
    write_whole(path, json.dumps(content, indent=2, ensure_ascii=False) + "\n")


def save_run(out: str | Path, model: Any, result: dict[str, Any]) -> None:
    """Write the model and its result into a folder that holds neither yet."""
    folder = check_free(out)
    model.save(folder / MODEL)
    write_json(folder / RESULT, result)

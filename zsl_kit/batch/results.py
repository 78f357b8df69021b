"""The model and the ``result.json`` that an experiment leaves."""

import platform
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch

import zsl_kit
from zsl_kit.batch.experiment import Experiment
from zsl_kit.batch.folder import MODEL, RESULT, workplace
from zsl_kit.batch.record import RESULT_FORMAT, as_json
from zsl_kit.batch.values import command_line
from zsl_kit.comparison import hidden_ratio, split_protocol
from zsl_kit.core.wrapper import Wrapper
from zsl_kit.data import Dataset
from zsl_kit.files import write_json
from zsl_kit.methods.text import NearestText


def describe(experiment: Experiment, whole: Dataset, parameters: dict[str, Any]) -> dict[str, Any]:
    """Return the scores, with all that is needed to repeat them and to know what they compare with.

    ``whole`` is the data as it was loaded, before any fresh class split, and ``parameters`` the notebook's.
    """
    model, data, scores, split = experiment.model, experiment.data, experiment.scores, parameters["split"]
    inductive = getattr(model, "inductive_", model)
    held_out = scores if experiment.estimated else model.validation_
    device = getattr(inductive, "device_", "cpu")
    versions = {name: version(name) for name in ("torch", "numpy", "scikit-learn")}
    result = {
        "format_version": RESULT_FORMAT,
        **parameters,
        "command": command_line(parameters),
        "model": _label(model, parameters),
        "uses_names": experiment.uses_names,
        "scores": scores,
        "protocol": "not measured" if scores is None else split_protocol(scores.protocol, whole, split),
        "chance": getattr(scores, "chance", None),
        "spread": getattr(scores, "spread", None),
        "interval": experiment.interval,
        "beats_chance": getattr(held_out, "beats_chance", None),
        "tested": {"samples": len(experiment.tested), "classes": len(set(experiment.tested.y))},
        "hidden_ratio": None if split is None else hidden_ratio(data),
        "validation": model.validation_,
        "baseline": experiment.baseline,
        "inductive_scores": experiment.before_pool,
        "settings": {
            name: value
            for layer in reversed(_layers(model))
            for name, value in layer.get_params(deep=False).items()
            if name != "model"
        },
        "chosen": {
            "seen_penalty": model.penalty_,
            "temperature": model.temperature_,
            **getattr(inductive, "chosen_", {}),
            **({"text_weight": inductive.text_weight_} if hasattr(inductive, "text_weight_") else {}),
        },
        "fingerprint": whole.fingerprint,
        "extractor": data.origin.get("extractor"),
        "traits": None if data.traits is None else data.traits.iloc[:, 0],
        "device": device,
        "hardware": platform.platform() if device == "cpu" else torch.cuda.get_device_name(device),
        "threads": torch.get_num_threads(),
        "versions": {"zsl_kit": zsl_kit.__version__, "python": platform.python_version(), **versions},
        "fit_seconds": experiment.fit_seconds,
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
    }
    return as_json(result)


def _label(model: Any, parameters: dict[str, Any]) -> str:
    """Name what was trained, which may be more or less than what was asked for."""
    if isinstance(model, NearestText):
        return "nearest_text"
    then = f", then {parameters['transductive']}" if parameters["transductive"] else ""
    return f"{parameters['method']}{' with names' * model.uses_text}{then}"


def _layers(model: Any) -> list[Any]:
    """Return a model's wrappers, the outermost first, and then the method itself."""
    return [model, *_layers(model.model)] if isinstance(model, Wrapper) else [model]


def save_run(out: str | Path, model: Any, result: dict[str, Any]) -> None:
    """Write the model and its result into a folder that holds neither yet."""
    with workplace(out, (MODEL, RESULT)) as work:
        model.save(work / MODEL)
        write_json(work / RESULT, result)

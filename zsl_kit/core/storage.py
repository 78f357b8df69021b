"""Models as safetensors files: tensors, and a JSON tree that says how they fit together. No pickle.

The tree holds a model's parameters and every attribute whose name ends in ``_``. Those names are therefore
part of the format: renaming one needs a new ``FORMAT_VERSION`` and a migration in ``load_model``.
"""

import json
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

import zsl_kit
from zsl_kit.analysis.pseudo_labels import Round
from zsl_kit.analysis.scores import Scores
from zsl_kit.core.predictor import Predictor
from zsl_kit.core.preprocessing import AttributeScaler, FeatureScaler
from zsl_kit.errors import InputError
from zsl_kit.files import write_whole
from zsl_kit.methods import CLASSES
from zsl_kit.methods.generative.gaussian import KernelRidge
from zsl_kit.nn.networks import Linear

FORMAT_VERSION = 1
RECORDS = {cls.__name__: cls for cls in (AttributeScaler, FeatureScaler, KernelRidge, Round, Scores)}
LAYERS: dict[type, tuple[str, ...]] = {
    nn.ReLU: (),
    nn.Sigmoid: (),
    nn.Tanh: (),
    nn.GELU: ("approximate",),
    nn.LeakyReLU: ("negative_slope",),
    nn.Softmax: ("dim",),
    nn.Dropout: ("p",),
}


def save_model(model: Predictor, path: Path) -> None:
    """Write the model. A file already at ``path`` is replaced only by a whole new one."""
    tensors: dict[str, Tensor] = {}
    tree = json.dumps(_encode(model, "model", tensors))
    metadata = {"zsl_kit": zsl_kit.__version__, "format_version": str(FORMAT_VERSION), "model": tree}
    path = path.expanduser()
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file, such as {path / 'model.safetensors'}.")
    write_whole(path, save(tensors, metadata))


def load_model(path: str | Path, cls: type[Predictor] | None = None) -> Any:
    """Read a model written by ``save``. It needs neither a GPU nor the training data.

    A file never makes code be imported: for a method of your own, pass its class as ``cls``.
    """
    path = Path(path).expanduser()
    if not path.is_file():
        raise InputError(f"There is no model file at {path}. A run leaves one as model.safetensors.")
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            tensors = {key: file.get_tensor(key).clone() for key in file.keys()}  # noqa: SIM118
        if "zsl_kit" not in metadata:
            raise InputError(f"{path} is not a zsl_kit model. Give a file written by a model's save().")
        if int(metadata["format_version"]) > FORMAT_VERSION:
            raise InputError(f"{path} is from zsl_kit {metadata['zsl_kit']}, in a newer format. Upgrade.")
        return _decode(json.loads(metadata["model"]), tensors, cls)
    except (SafetensorError, json.JSONDecodeError, KeyError) as error:
        raise InputError(f"{path} is cut short or damaged ({error}). Copy it again, or refit.") from None


def _encode(value: Any, key: str, tensors: dict[str, Tensor]) -> Any:
    """Return JSON for a value: itself if plain, else ``{kind: contents}``. Tensors go into ``tensors``."""

    def each(items: dict[str, Any]) -> dict[str, Any]:
        return {name: _encode(item, f"{key}.{name}", tensors) for name, item in items.items()}

    def in_order(items: Any) -> list[Any]:
        return list(each({str(i): item for i, item in enumerate(items)}).values())

    kind = type(value)
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, Tensor):
        tensors[key] = value.detach().cpu().clone(memory_format=torch.contiguous_format)
        return {"tensor": key}
    if isinstance(value, np.ndarray):
        if value.dtype.kind in "OU":
            return {"names": value.tolist()}
        return {"array": _encode(torch.from_numpy(value.copy()), key, tensors)}
    if isinstance(value, pd.DataFrame):
        index, columns = value.index.tolist(), value.columns.tolist()
        parts = {"data": value.to_numpy(), "index": index, "columns": columns, "by": value.index.name}
        return {"table": each(parts)}
    if isinstance(value, list | tuple):
        return {"tuple" if isinstance(value, tuple) else "list": in_order(value)}
    if isinstance(value, dict) and all(isinstance(name, str) for name in value):
        return {"dict": each(value)}
    if kind in RECORDS.values():
        return {"record": [kind.__name__, each({f.name: getattr(value, f.name) for f in fields(value)})]}
    if isinstance(value, Predictor):
        name = kind.__name__ if CLASSES.get(kind.__name__) is kind else f"{kind.__module__}:{kind.__name__}"
        state = {name: item for name, item in vars(value).items() if name.endswith("_")}
        return {"model": [name, each(value.get_params(deep=False)), each(state)]}
    if kind is nn.Sequential:
        return {"sequential": in_order(value)}
    if kind in (nn.Linear, Linear):
        return {"linear": each(value.state_dict())}
    if kind in LAYERS:
        return {"layer": [kind.__name__, {name: getattr(value, name) for name in LAYERS[kind]}]}
    raise InputError(
        f"Cannot save {key}, a {kind.__name__}. Keep fitted state in tensors, arrays, tables, plain values, "
        "or an nn.Sequential of linear layers and activations."
    )


def _decode(node: Any, tensors: dict[str, Tensor], cls: type | None) -> Any:
    if not isinstance(node, dict):
        return node

    def each(items: dict[str, Any]) -> dict[str, Any]:
        return {name: _decode(item, tensors, cls) for name, item in items.items()}

    match next(iter(node.items())):
        case "tensor", key:
            return tensors[key]
        case "array", tensor:
            return _decode(tensor, tensors, cls).numpy()
        case "names", names:
            return np.array(names)
        case "table", parts:
            parts = each(parts)
            return pd.DataFrame(parts["data"], pd.Index(parts["index"], name=parts["by"]), parts["columns"])
        case (("list" | "tuple" | "sequential") as kind, items):
            values = [_decode(item, tensors, cls) for item in items]
            return {"list": list, "tuple": tuple, "sequential": lambda v: nn.Sequential(*v)}[kind](values)  # type: ignore[operator]
        case "dict", items:
            return each(items)
        case "record", [name, items]:
            return RECORDS[name](**each(items))
        case "linear", state:
            return Linear.holding(**each(state))
        case "layer", [name, options]:
            return {layer.__name__: layer for layer in LAYERS}[name](**options).eval()
        case "model", [name, parameters, state]:
            model_class = CLASSES.get(name)
            if model_class is None and cls is not None and cls.__name__ == name.partition(":")[2]:
                model_class = cls
            if model_class is None:
                raise InputError(f"This model is a {name}, which zsl_kit lacks. Pass that class as cls=.")
            model = model_class(**each(parameters))
            vars(model).update(each(state))
            return model
    raise KeyError(next(iter(node)))

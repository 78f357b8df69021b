"""Models as safetensors files: tensors, and a JSON tree that says how they fit together. No pickle.

The tree holds a model's parameters and every attribute whose name ends in ``_``. Those names are therefore
part of the format: changing one needs a new ``FORMAT_VERSION`` and a migration in ``methods/loading.py``.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from sklearn.base import BaseEstimator
from torch import Tensor, nn

import zsl_kit
from zsl_kit.analysis.estimates import Estimate
from zsl_kit.analysis.pseudo_labels import Round
from zsl_kit.analysis.scores import Scores
from zsl_kit.core.preprocessing import AttributeScaler, FeatureScaler
from zsl_kit.core.regression import KernelRidge
from zsl_kit.core.settings import Configurable
from zsl_kit.errors import InputError
from zsl_kit.files import write_whole

FORMAT_VERSION = 2
RECORDS = {
    cls.__name__: cls for cls in (AttributeScaler, FeatureScaler, KernelRidge, Round, Scores, Estimate)
}
ACTIVATIONS = {
    f"{home.__name__}.{name}": getattr(home, name)
    for home in (torch, nn.functional)
    for name in ("relu", "leaky_relu", "elu", "gelu", "silu", "softplus", "sigmoid", "tanh")
    if hasattr(home, name)
}
Node = Any  # a plain JSON value, or {kind: contents}


def write_model(model: Configurable, path: Path) -> None:
    """Write the model. A file already at ``path`` is replaced only by a whole new one."""
    path, tensors = path.expanduser(), dict[str, Tensor]()
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file, such as {path / 'model.safetensors'}.")
    tensors["tree"] = _as_tensor(json.dumps(_encode(model, "model", tensors)).encode())
    metadata = {"zsl_kit": zsl_kit.__version__, "format_version": str(FORMAT_VERSION)}
    write_whole(path, save(tensors, metadata | {"sha256": _checksum(tensors)}))


def read_file(path: Path) -> tuple[int, Node, dict[str, Tensor]]:
    """Return a file's format version, its tree and its tensors."""
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            tensors = {key: file.get_tensor(key).clone() for key in file.keys()}  # noqa: SIM118
        if "zsl_kit" not in metadata:
            raise InputError(f"{path} is not a zsl_kit model. Give a file written by a model's save().")
        if (version := int(metadata["format_version"])) > FORMAT_VERSION:
            raise InputError(f"{path} is from zsl_kit {metadata['zsl_kit']}, in a newer format. Upgrade.")
        if version == 1:
            return version, json.loads(metadata["model"]), tensors
        if metadata["sha256"] != _checksum(tensors):
            raise ValueError("its checksum differs")
        return version, json.loads(tensors["tree"].numpy().tobytes()), tensors
    except InputError:
        raise
    except (SafetensorError, ValueError, KeyError) as error:
        raise InputError(f"{path} is cut short or damaged ({error}). Copy it again, or refit.") from None


def _checksum(tensors: Mapping[str, Tensor]) -> str:
    digest = hashlib.sha256()
    for key, tensor in sorted(tensors.items()):
        digest.update(f"{key} {tensor.dtype} {list(tensor.shape)}".encode())
        digest.update(tensor.flatten().view(torch.uint8).numpy().data if tensor.numel() else b"")
    return digest.hexdigest()


def _as_tensor(content: bytes) -> Tensor:
    return torch.frombuffer(bytearray(content), dtype=torch.uint8)


def _encode(value: Any, key: str, tensors: dict[str, Tensor]) -> Node:
    """Return the node for a value. Its tensors go into ``tensors``, under names that start with ``key``."""

    def each(items: Mapping[str, Any]) -> dict[str, Node]:
        return {name: _encode(item, f"{key}.{name}", tensors) for name, item in items.items()}

    kind = type(value)
    match value:
        case np.generic():
            return value.item()
        case None | bool() | int() | float() | str():
            return value
        case Tensor():
            tensors[key] = value.detach().cpu().clone(memory_format=torch.contiguous_format)
            return {"parameter" if isinstance(value, nn.Parameter) else "tensor": key}
        case np.ndarray() if value.dtype.kind in "OU":
            codes, names = pd.factorize(value)
            return {"labels": [names.tolist(), _encode(codes.astype(np.int32), key, tensors)]}
        case np.ndarray():
            return {"array": _encode(torch.from_numpy(value.copy()), key, tensors)}
        case pd.DataFrame():
            index, columns = value.index.tolist(), value.columns.tolist()
            return {
                "table": each(
                    {"data": value.to_numpy(), "index": index, "columns": columns, "by": value.index.name}
                )
            }
        case list() | tuple() | set():
            container = "list" if isinstance(value, list) else "set" if isinstance(value, set) else "tuple"
            return {container: list(each({str(i): item for i, item in enumerate(value)}).values())}
        case dict() if all(isinstance(name, str) for name in value):
            return {"dict": each(value)}
        case Configurable():
            state = {name: item for name, item in vars(value).items() if name.endswith("_")}
            return {"model": [_name(kind), each(value.get_params(deep=False)), each(state)]}
        case nn.Module():
            state = {name: item for name, item in vars(value).items() if "_hooks" not in name or item}
            return {"module": [_name(kind), each(state)]}
        case BaseEstimator():
            import skops.io

            return {"estimator": _encode(_as_tensor(skops.io.dumps(value)), key, tensors)}
    if kind in RECORDS.values():
        return {"record": [kind.__name__, each({f.name: getattr(value, f.name) for f in fields(value)})]}
    if names := [name for name, function in ACTIVATIONS.items() if function is value]:
        return {"function": names[0]}
    raise InputError(
        f"Cannot save {key}, a {kind.__name__}. Keep fitted state in tensors, arrays, tables, plain values and "
        "torch modules, with no hooks or functions of your own as attributes."
    )


def _name(cls: type) -> str:
    """Name one of zsl_kit's classes in a way that stays true if its file is moved."""
    return cls.__name__ if cls.__module__.startswith("zsl_kit.") else f"{cls.__module__}:{cls.__qualname__}"

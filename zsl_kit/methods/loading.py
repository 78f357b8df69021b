"""Read model files: find the classes that they name, and migrate those of earlier formats."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from zsl_kit.core.generative import Generative
from zsl_kit.core.predictor import Predictor
from zsl_kit.core.storage import ACTIVATIONS, RECORDS, Node, read_file
from zsl_kit.errors import InputError, listed
from zsl_kit.methods import CLASSES, Kriging, Transductive
from zsl_kit.nn.networks import linear_from

CONTAINERS = {"list": list, "tuple": tuple, "set": set}
FORMAT_1_LAYERS = (nn.ReLU, nn.Sigmoid, nn.Tanh, nn.GELU, nn.LeakyReLU, nn.Softmax, nn.Dropout)


def load_model(path: str | Path, cls: type[Predictor] | None = None) -> Any:
    """Read a model written by ``save``. It needs neither a GPU nor the training data.

    A file never makes code be imported. For a method of your own, pass its class as ``cls``; any torch modules
    of your own in it must be defined by then.
    """
    path = Path(path).expanduser()
    if not path.is_file():
        raise InputError(f"There is no model file at {path}. A run leaves one as model.safetensors.")
    version, tree, tensors = read_file(path)
    try:
        return (Format1 if version == 1 else Decoder)(tensors, cls)(tree)
    except KeyError as error:
        raise InputError(f"{path} is damaged: it lacks {error}. Copy it again, or refit.") from None


@dataclass
class Decoder:
    """Turns a file's nodes back into values.

    Given ``own``, the class of the method, the caller vouches for the file. It may then hold any torch module
    that has been defined, and any part of scikit-learn.
    """

    tensors: dict[str, Tensor]
    own: type | None

    def each(self, items: dict[str, Node]) -> dict[str, Any]:
        """Decode the values of a mapping."""
        return {name: self(item) for name, item in items.items()}

    def __call__(self, node: Node) -> Any:
        match next(iter(node.items())) if isinstance(node, dict) else ("plain", node):
            case "plain", value:
                return value
            case "tensor", key:
                return self.tensors[key]
            case "parameter", key:
                return nn.Parameter(self.tensors[key], requires_grad=False)
            case "array", tensor:
                return self(tensor).numpy()
            case "labels", [names, codes]:
                return np.array(names)[self(codes)]
            case "table", parts:
                parts = self.each(parts)
                return pd.DataFrame(
                    parts["data"], pd.Index(parts["index"], name=parts["by"]), parts["columns"]
                )
            case kind, items if kind in CONTAINERS:
                return CONTAINERS[kind](map(self, items))
            case "dict", items:
                return self.each(items)
            case "record", [name, items]:
                return RECORDS[name](**self.each(items))
            case "function", name:
                return ACTIVATIONS[name]
            case "estimator", tensor:
                return self._estimator(self(tensor).numpy().tobytes())
            case "module", [name, state]:
                module = nn.Module.__new__(self._find_class(name))
                nn.Module.__init__(module)
                vars(module).update(self.each(state))
                return module
            case "model", [name, parameters, state]:
                model = self._find_class(name)(**self.each(parameters))
                vars(model).update(self.each(state))
                return model
        raise KeyError(next(iter(node)))

    def _find_class(self, name: str) -> Any:
        module, _, qualified = name.rpartition(":")
        if name in CLASSES:
            return CLASSES[name]
        if self.own and self.own.__name__ == qualified.rpartition(".")[2]:
            return self.own
        if self.own or module.startswith("torch.nn.modules."):
            named = [each for each in _subclasses(nn.Module) if each.__qualname__ == qualified]
            if found := [each for each in named if each.__module__ == module] or (self.own and named):
                return found[-1]
        raise InputError(f"This model holds a {name}, which zsl_kit lacks. Pass the method's class as cls=.")

    def _estimator(self, content: bytes) -> Any:
        import skops.io

        doubtful = skops.io.get_untrusted_types(data=content)
        if refused := [name for name in doubtful if not (self.own and name.startswith("sklearn."))]:
            raise InputError(
                f"This model's classifier holds {listed(refused)}. If you trust the file, pass the method's class "
                "as cls=, which allows any part of scikit-learn."
            )
        return skops.io.loads(content, trusted=doubtful)


def _subclasses(cls: Any) -> Iterator[type]:
    yield cls
    for each in cls.__subclasses__():
        yield from _subclasses(each)


class Format1(Decoder):
    """Reads the files of releases 0.1.0 and 0.2.0 into today's form, in which they predict as they did."""

    def __call__(self, node: Node) -> Any:
        match next(iter(node.items())) if isinstance(node, dict) else None:
            case "names", names:
                return np.array(names)
            case "sequential", layers:
                return nn.Sequential(*map(self, layers))
            case "linear", state:
                return linear_from(**self.each(state))
            case "layer", [name, options]:
                return {layer.__name__: layer for layer in FORMAT_1_LAYERS}[name](**options).eval()
            case "model", _:
                return _migrated(super().__call__(node))
        return super().__call__(node)


def _migrated(model: Any) -> Any:
    """Then, a class's first sample earned it full trust and the whole penalty, and no fit was kept to compare with."""
    if isinstance(model, Generative):
        model.prior_samples = 0.0
    if "seen_" not in vars(model):  # the unfitted model among a wrapper's parameters
        return model
    added = {"origin_": {}, "penalty_shares_": model.seen_.astype(float), "usual_fits_": None}
    added |= {"score_mean_": 0.0, "score_spread_": 1.0}
    if isinstance(model, Kriging):
        added |= {"trust_": torch.ones(len(model.centres_)), "allowances_": torch.zeros(len(model.centres_))}
    if isinstance(model, Transductive):
        added["anchored_"] = ~model.seen_ & ~model.confirmed_
    else:
        added["chosen_"] = {}
    model.__dict__ = added | vars(model)
    return model

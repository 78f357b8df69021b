"""Learn, inspect and rerun zero-shot learning.

Names load on first use, so that ``import zsl_kit`` does not wait for torch.
"""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

_EXPORTS = {
    "errors": "InputError DivergenceError",
    "data": "Dataset Split HeldOutClasses load_dataset",
    "analysis.scores": "Scores",
    "evaluation": "evaluate estimate compare fit_on hubness domain_shift",
    "methods": "METHODS ZeroShotClassifier RidgeToAttributes RidgeToFeatures CCA DAP IAP ConSE ESZSL SAE ALE "
    "DeViSE SJE LatEm SynC Gaussian Kriging CVAE FCLSWGAN FVAEGAN DGDI CADAVAE IBVAE "
    "SelfTraining SelfLearning AnchoredClustering",
    "analysis.pseudo_labels": "pseudo_label_table",
    "prediction": "predict",
    "core.storage": "load_model",
    "batch.record": "record",
    "batch.sweeps.run": "sweep",
    "batch.sweeps.store": "load_results",
}
_HOME = {name: module for module, names in _EXPORTS.items() for name in names.split()}
__all__ = sorted(_HOME)


def __getattr__(name: str) -> Any:
    if name in ("analysis", "course", "data", "explore", "methods", "nn", "plots"):
        return import_module(f"{__name__}.{name}")
    if name in _HOME:
        return getattr(import_module(f"{__name__}.{_HOME[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__

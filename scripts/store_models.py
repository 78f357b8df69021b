"""Add a tiny model of each kind, with its predictions, to tests/stored/: python -m scripts.store_models

Files that exist are never rewritten. They stand for what users saved with a release.
"""

from pathlib import Path

import numpy as np

import zsl_kit as zk
from zsl_kit.core.storage import FORMAT_VERSION
from zsl_kit.methods import WRAPPERS
from zsl_kit.methods.build import build_model

FOLDER = Path(__file__).parents[1] / "tests" / "stored" / f"format_{FORMAT_VERSION}"


def main() -> None:
    rng = np.random.default_rng(0)
    attributes, y = rng.random((8, 6)), np.repeat(np.arange(8), 10)
    X = attributes[y] @ rng.normal(size=(6, 32)) + 0.1 * rng.normal(size=(80, 32))
    data = zk.Dataset.from_arrays(X[:60], y[:60], attributes, X[:70], y[:70])
    for name in (*zk.METHODS, *WRAPPERS):
        if (path := FOLDER / f"{name}.safetensors").exists():
            continue
        method, wrapper = ("ibvae", name) if name in WRAPPERS else (name, None)
        known = zk.METHODS[method]().get_params()
        sizes = {key: 6 for key in known if key.endswith(("hidden", "latent", "n_components"))}
        sizes |= {"epochs": 60, "learning_rate": 0.01} if "epochs" in known else {}
        sizes |= {"rounds": 2, "cautious": name == "clustering"} if wrapper else {}
        model = zk.fit_on(build_model(method, sizes, transductive=wrapper), data)
        model.save(path)
        np.savez(
            path.with_suffix(".npz"), X=X[::10], p=model.predict_proba(X[::10]), prototypes=model.prototypes()
        )


if __name__ == "__main__":
    main()

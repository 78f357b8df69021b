"""Measure what poor pools do to each wrapper's H: python -m benchmarks.pools hangul path/to/FLO"""

import argparse
import warnings

import numpy as np

import zsl_kit as zk
from zsl_kit.methods.build import build_model

STARTS = {"self_training": "ibvae", "self_learning": "dgdi", "clustering": "dgdi"}


def degenerate_pools(data: zk.Dataset, seed: int = 0) -> dict[str, np.ndarray]:
    """Return four pools cut from the test features, each unlike the test set in one way."""
    rng, test = np.random.default_rng(seed), data.test
    missing = np.isin(test.y, rng.permutation(data.unseen_classes)[::2])
    plentiful = np.isin(test.y, rng.permutation(np.unique(test.y))[::2])
    return {
        "half missing": test.X[~missing],
        "ten to one": test.X[plentiful | (rng.random(len(test)) < 0.1)],
        "seen only": data.test_seen.X,
        "ten samples": test.X[rng.choice(len(test), 10, replace=False)],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+")
    parser.add_argument("--wrappers", nargs="+", default=list(STARTS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "No unseen class")
    for data in map(zk.load_dataset, options.datasets):
        for wrapper in options.wrappers:
            for seed in options.seeds:
                changes = {}
                for kind, pool in degenerate_pools(data, seed).items():
                    model = build_model(STARTS[wrapper], seed=seed, transductive=wrapper)
                    model.fit(data.train.X, data.train.y, data.attributes, pool)
                    changes[kind] = round(
                        zk.evaluate(model, data).h - zk.evaluate(model.inductive_, data).h, 1
                    )
                print(data.name, wrapper, seed, changes, flush=True)


if __name__ == "__main__":
    main()

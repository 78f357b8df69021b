"""Measure what poor pools do to each wrapper's H: python -m benchmarks.pools hangul path/to/FLO"""

import argparse
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

import zsl_kit as zk
from benchmarks.awkward import subset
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


def with_strangers(
    data: zk.Dataset, n_seen: int, n_unseen: int, seed: int
) -> tuple[zk.Dataset, dict[str, np.ndarray]]:
    """Return some of the classes, and pools with and without twelve further classes that their table lacks."""
    wide = subset(data, n_seen, n_unseen + 12, seed)
    unlisted = np.random.default_rng(seed).permutation(wide.unseen_classes)[:12]
    strange = np.isin(wide.test_unseen.y, unlisted)
    task = replace(
        wide, attributes=wide.attributes.drop(unlisted), test_unseen=wide.test_unseen.take(~strange)
    )
    pools = {"seen and strangers": np.r_[task.test_seen.X, wide.test_unseen.X[strange]], "all": wide.test.X}
    return task, pools | {"clean": task.test.X}


def changes_in_h(model: Any, data: zk.Dataset, pools: dict[str, np.ndarray]) -> dict[str, float]:
    """Return what each pool does to the wrapper's H."""
    changes = {}
    for kind, pool in pools.items():
        model.fit(data.train.X, data.train.y, data.attributes, pool)
        changes[kind] = zk.evaluate(model, data).h - zk.evaluate(model.inductive_, data).h
    return changes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+")
    parser.add_argument("--wrappers", nargs="+", default=list(STARTS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--method", help="what to wrap; default: DGDI, or IB-VAE for self-training")
    parser.add_argument("--strangers", nargs=2, type=int, metavar=("SEEN", "UNSEEN"), help="classes to keep")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "No unseen class")
    for data in map(zk.load_dataset, options.datasets):
        for wrapper in options.wrappers:
            rows = []
            for seed in options.seeds:
                model = build_model(options.method or STARTS[wrapper], seed=seed, transductive=wrapper)
                if options.strangers:
                    rows.append(changes_in_h(model, *with_strangers(data, *options.strangers, seed)))
                else:
                    rows.append(changes_in_h(model, data, degenerate_pools(data, seed)))
            print(data.name, wrapper, pd.DataFrame(rows).agg(["mean", "min"]).round(1), sep="\n", flush=True)


if __name__ == "__main__":
    main()

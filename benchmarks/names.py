"""Score names with training against the untrained model and against GDA: python -m benchmarks.names DATA ...

DATA is grocery, a folder of photos with a test set, or a folder in the xlsa17 layout with a siglip.npz beside it,
which holds ``features`` of the same photos and ``text_features`` of the classes.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from pymatreader import read_mat
from sklearn.metrics import roc_auc_score
from torch import Tensor
from torch.nn.functional import normalize

import zsl_kit as zk
from zsl_kit.core.statistics import class_means, within_covariance


class GDA(zk.ZeroShotClassifier):
    """Gaussian discriminant analysis (Wang et al., 2024), to go into ``WithText`` with the names as attributes.

    An unseen class's mean is that of the 64 training samples nearest to its name and 16 copies of the name.
    """

    preprocess: None = None

    def _fit(self, X: Tensor, y: Tensor, A: Tensor) -> None:
        X, names = normalize(X), normalize(self.A_)
        nearest = X[(names @ X.T).topk(min(64, len(X))).indices]
        means = (nearest.sum(1) + 16 * names) / (nearest.shape[1] + 16)
        means[self.seen_] = class_means(X, y)
        covariance, (n, d) = within_covariance(X, y, means[self.seen_]), X.shape
        self.weights_ = d * torch.linalg.solve(n * covariance + covariance.trace() * torch.eye(d), means.T)
        self.biases_ = -(means * self.weights_.T).sum(1) / 2

    def _scores(self, X: Tensor) -> Tensor:
        return normalize(X) @ self.weights_ + self.biases_


def load(source: str) -> zk.Dataset:
    """Load a data set, with the features of its siglip.npz if it has one."""
    data = zk.load_dataset(source)
    if not (file := Path(source, "siglip.npz")).exists():
        return data
    stored, splits = np.load(file), read_mat(Path(source, "att_splits.mat"))
    keys = {"train": "trainval_loc", "test_seen": "test_seen_loc", "test_unseen": "test_unseen_loc"}
    X = stored["features"].astype(np.float32)
    parts = {
        name: replace(getattr(data, name), X=X[splits[key].astype(int) - 1]) for name, key in keys.items()
    }
    text = pd.DataFrame(stored["text_features"].astype(float), data.attributes.index)
    return replace(data, **parts, text_features=text)


def unlisted_auroc(data: zk.Dataset) -> tuple[float, float]:
    """Leave the unseen classes out of the table. Return how familiarity finds them, and its share of false marks."""
    model = zk.fit_on(
        zk.WithText(zk.Kriging()), replace(data, attributes=data.attributes.loc[data.seen_classes])
    )
    listed, familiarity = np.isin(data.test.y, data.seen_classes), model.familiarity(data.test.X)
    return roc_auc_score(listed, familiarity), (familiarity[listed] < 0.05).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+")
    for data in map(load, parser.parse_args().data):
        text = data.text_features
        names_alone = replace(data, attributes=text)
        shuffled = replace(data, text_features=text.sample(frac=1, random_state=0).set_axis(text.index))
        rows = {
            "untrained": (zk.NearestText(), data),
            "GDA": (zk.WithText(GDA()), names_alone),
            "names alone": (zk.WithText(zk.Kriging()), names_alone),
        }
        if not data.attributes.equals(text):
            rows["traits alone"] = zk.Kriging(), data
            rows["names and traits"] = zk.WithText(zk.Kriging()), data
            rows["shuffled names and traits"] = zk.WithText(zk.Kriging()), shuffled
        for label, (model, task) in rows.items():
            scores = zk.compare([model], task, seeds=3 if model.get_params() else 1).iloc[0]
            print(f"{data.name:10}{label:28}{scores.t1:6.1f} / {scores.h:.1f}", flush=True)
        print(
            "{:10}unlisted classes: AUROC {:.2f}, marked by mistake {:.1%}".format(
                data.name, *unlisted_auroc(data)
            )
        )


if __name__ == "__main__":
    main()

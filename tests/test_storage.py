import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from conftest import fit, small
from safetensors import safe_open
from safetensors.torch import save_file

import zsl_kit as zk
from zsl_kit.methods import WRAPPERS


class Homemade(zk.ZeroShotClassifier):
    width: int = 5

    def _fit(self, X, y, A):
        layers = (
            torch.nn.Linear(X.shape[1], self.width),
            torch.nn.Tanh(),
            torch.nn.Linear(self.width, A.shape[1]),
        )
        self.network_ = torch.nn.Sequential(torch.nn.Dropout(0.5), *layers)

    def _embed(self, X):
        return self.network_(X)


@pytest.fixture
def saved(toy, tmp_path):
    fit(small("gaussian"), toy).save(tmp_path / "model.safetensors")
    return tmp_path / "model.safetensors"


def test_a_method_of_ones_own_needs_its_class(toy, tmp_path):
    model = fit(Homemade(width=7), toy)
    model.save(tmp_path / "new/own.safetensors")
    with pytest.raises(zk.InputError, match="test_storage:Homemade.*cls="):
        zk.load_model(tmp_path / "new/own.safetensors")
    loaded = zk.load_model(tmp_path / "new/own.safetensors", cls=Homemade)
    np.testing.assert_array_equal(loaded.predict_proba(toy.test.X), model.predict_proba(toy.test.X))


@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.999])
def test_a_truncated_model(saved, share):
    saved.write_bytes(saved.read_bytes()[: int(share * saved.stat().st_size)])
    with pytest.raises(zk.InputError, match="cut short"):
        zk.load_model(saved)


@pytest.mark.parametrize(
    ("metadata", "message"),
    [(None, "not a zsl_kit model"), ({"zsl_kit": "9", "format_version": "99"}, "Upgrade")],
)
def test_foreign_and_future_files(tmp_path, metadata, message):
    save_file({"x": torch.zeros(1)}, tmp_path / "other", metadata)
    with pytest.raises(zk.InputError, match=message):
        zk.load_model(tmp_path / "other")


def test_a_failed_save_keeps_the_old_file(saved, toy, monkeypatch):
    before = saved.read_bytes()

    def full_disk(*args):
        raise OSError("No space left")

    monkeypatch.setattr(os, "replace", full_disk)
    with pytest.raises(OSError, match="No space"):
        fit(small("eszsl"), toy).save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_no_training_samples_are_stored(saved, toy):
    with safe_open(saved, "np") as file:
        keys = set(file.keys()) - {"tree", "model.usual_fits_"}  # the JSON, and 201 percentiles
        sizes = {size for key in keys for size in file.get_tensor(key).shape}
    assert max(sizes) < len(toy.train) / 4


@pytest.mark.parametrize("name", [*zk.METHODS, *WRAPPERS])
def test_models_from_every_release_still_predict_the_same(name, tmp_path):
    paths = list(Path(__file__).parent.glob(f"stored/format_*/{name}.safetensors"))
    assert paths, "run python -m scripts.store_models"
    for path in paths:
        model = zk.load_model(path)
        with np.load(path.with_suffix(".npz")) as then:
            np.testing.assert_allclose(model.predict_proba(then["X"]), then["p"], atol=1e-3)
            np.testing.assert_allclose(model.prototypes(), then["prototypes"], atol=1e-3)
        if hasattr(model, "sample"):
            assert np.isfinite(model.sample([7], 2)).all()
        model.add_classes({8: model.attributes_.mean()})
        model.save(tmp_path / "again")
        again = zk.load_model(tmp_path / "again")
        np.testing.assert_allclose(again.prototypes(), model.prototypes(), atol=1e-4)


def test_no_flipped_bit_changes_a_model_quietly(saved, toy):
    whole, expected = saved.read_bytes(), zk.load_model(saved).predict_proba(toy.test.X)
    refusals = 0
    for position in np.linspace(0, len(whole) - 1, 150).astype(int):
        saved.write_bytes(whole[:position] + bytes([whole[position] ^ 2]) + whole[position + 1 :])
        try:
            np.testing.assert_array_equal(zk.load_model(saved).predict_proba(toy.test.X), expected)
        except zk.InputError:
            refusals += 1
    assert refusals > 140


def test_a_large_pool_can_be_saved(toy, tmp_path):
    model = zk.fit_on(zk.AnchoredClustering(zk.Kriging()), toy)
    labels = np.resize(["a class with a long name, as species have", "another one"], 200_000)
    model.rounds_ = [replace(each, labels=labels) for each in model.rounds_]
    model.save(tmp_path / "model")
    np.testing.assert_array_equal(zk.load_model(tmp_path / "model").rounds_[-1].labels, labels)

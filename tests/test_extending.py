"""What a student's own method may do, and what scikit-learn's tools expect of ours."""

import numpy as np
import pytest
import sklearn
import torch
from conftest import fit, small
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from torch import nn

import zsl_kit as zk
from zsl_kit.nn import hardware


class Residual(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.inner = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, width), nn.BatchNorm1d(width), nn.PReLU()
        )
        self.gain, self.squash = nn.Parameter(torch.zeros(1)), torch.tanh

    def forward(self, x):
        return x + self.gain * self.squash(self.inner(x))


class Noisy(zk.Neural, zk.Generative):
    optimiser: str = "Adam"

    def _plan(self, X, y, A):
        self.network_ = nn.Sequential(
            nn.Linear(A.shape[1], 32), Residual(32), nn.Dropout(0.1), nn.Linear(32, X.shape[1])
        )
        optimiser = getattr(torch.optim, self.optimiser)(self.network_.parameters(), lr=0.05)

        def step():
            x, labels = self.batch(X, y)
            loss = (self.network_(A[labels]) - x).square().mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            return {"squared": loss, "as a number": loss.item()}

        return zk.Plan(self.network_, [optimiser], step)

    def _generate(self, A):
        return self.network_(A) + 0.5 * torch.randn(len(A), self.network_[-1].out_features)


@pytest.mark.parametrize("optimiser", ["Adam", "SGD", "RMSprop"])
def test_plain_pytorch_trains_saves_and_gets_prototypes(optimiser, toy, tmp_path):
    model = fit(Noisy(optimiser=optimiser, epochs=40, unseen_samples=30, device="cpu"), toy)
    assert zk.evaluate(model, toy).t1 > 70
    np.testing.assert_allclose(model.prototypes(), model.network_(model.A_).detach(), atol=0.3)
    model.save(tmp_path / "model")
    loaded = zk.load_model(tmp_path / "model", cls=Noisy)
    np.testing.assert_array_equal(loaded.sample("c24", 3), model.sample("c24", 3))


def test_an_extra_term_reaches_the_generator(toy):
    class Pulled(zk.DGDI):
        def _extra_terms(self, batch):
            return {"pull": 100 * (batch.fake - 5).square().mean()}

    plain = fit(small("dgdi", calibrate=False), toy)
    model = fit(Pulled(**plain.get_params()), toy)
    assert "pull" in model.history_
    assert model.prototypes().mean() > plain.prototypes().mean() + 0.5


@pytest.mark.parametrize("name", ["dgdi", "ibvae"])
def test_numpy_numbers_are_settings(name, toy, tmp_path):
    numbers = {
        "batch_size": (2 ** np.arange(5, 7))[0],
        "learning_rate": np.float64(5e-3),
        "epochs": np.int32(2),
    }
    model = fit(small(name, **numbers), toy)
    model.save(tmp_path / "model")
    np.testing.assert_array_equal(
        model.predict_proba(toy.test.X), fit(small(name, epochs=2), toy).predict_proba(toy.test.X)
    )


def test_a_gpu_that_torch_cannot_use_is_passed_over(monkeypatch):
    def no_kernels(*shape, device):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nand so on")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", no_kernels)
    monkeypatch.setattr(hardware, "_gpu_works", hardware._gpu_works.__wrapped__)
    with pytest.warns(UserWarning, match="Using the CPU.*no kernel image"):
        assert hardware.pick_device("auto") == hardware.CPU


@pytest.mark.parametrize("classifier", [GaussianNB(), RandomForestClassifier(5)], ids=["bayes", "forest"])
def test_dap_takes_any_classifier(classifier, toy, tmp_path):
    model = zk.DAP(classifier=classifier).fit(toy.train.X, toy.train.y, toy.attributes.assign(constant=1))
    assert zk.evaluate(model, toy).t1 > 40
    model.save(tmp_path / "model")
    loaded = zk.load_model(tmp_path / "model", cls=zk.DAP)
    np.testing.assert_array_equal(loaded.predict_proba(toy.test.X), model.predict_proba(toy.test.X))


def test_a_pipeline_is_scored_on_held_out_classes_under_routing(toy):
    with sklearn.config_context(enable_metadata_routing=True):
        given = {"attributes": toy.attributes, "groups": np.arange(len(toy.train)) // 2}
        pipeline = make_pipeline(StandardScaler(), zk.Kriging())
        scores = cross_val_score(pipeline, toy.train.X, toy.train.y, cv=zk.HeldOutClasses(2), params=given)
    assert (scores > 0.7).all()


def test_a_pool_goes_through_a_pipeline_or_is_refused(toy):
    steps = [("pca", PCA(40)), ("model", zk.AnchoredClustering(zk.Kriging()))]
    with pytest.raises(zk.InputError, match="would skip the earlier steps"):
        Pipeline(steps).fit(
            toy.train.X, toy.train.y, model__attributes=toy.attributes, model__unlabeled=toy.test.X
        )
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = Pipeline(steps, transform_input=["unlabeled"])
        pipeline.fit(toy.train.X, toy.train.y, attributes=toy.attributes, unlabeled=toy.test.X)
        assert pipeline.score(toy.test.X, toy.test.y) > 0.9


class WithOwnTable(zk.Kriging):
    """scikit-learn's checks pass no attributes, so this gives each class a row of its own."""

    calibrate: bool = False

    def fit(self, X, y):
        y = np.asarray(y)
        y = y.astype(int) if y.dtype.kind == "f" else y
        classes = np.unique(y).tolist()
        return super().fit(X, y, dict(zip(classes, np.eye(len(classes)), strict=True)))


OWN_WORDS = "The input is refused, by an InputError in our own words."
TWO_COLUMNS = "decision_function has a column for each class, even with two, since more may be added."
NO_FIT_TRANSFORM = "transform is for looking at a model's space; a model is no step before another."
EXPECTED_FAILURES = {
    "check_n_features_in_after_fitting": OWN_WORDS,
    "check_dtype_object": OWN_WORDS,
    "check_estimators_empty_data_messages": OWN_WORDS,
    "check_classifiers_regression_target": "The class above rounds the labels. Otherwise, fractions are refused.",
    "check_fit2d_predict1d": OWN_WORDS,
    "check_requires_y_none": OWN_WORDS,
    "check_supervised_y_2d": "A column of labels is taken without a warning.",
    "check_classifiers_classes": TWO_COLUMNS,
    "check_classifiers_train": TWO_COLUMNS,
    "check_decision_proba_consistency": TWO_COLUMNS,
    "check_transformer_data_not_an_array": NO_FIT_TRANSFORM,
    "check_transformer_general": NO_FIT_TRANSFORM,
    "check_transformer_preserve_dtypes": NO_FIT_TRANSFORM,
}


@parametrize_with_checks([WithOwnTable()], expected_failed_checks=lambda _: EXPECTED_FAILURES)
def test_scikit_learns_checks(estimator, check):
    check(estimator)

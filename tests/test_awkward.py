"""The defaults on few samples, few classes, bursts and other units. benchmarks/awkward.py prints the figures."""

import numpy as np
import pytest
from conftest import fit, make_toy, small
from hypothesis import given
from hypothesis import strategies as st
from sklearn.naive_bayes import GaussianNB

import zsl_kit as zk
from benchmarks import awkward
from benchmarks.awkward import h_and_hindsight, new_and_old, subset, with_few_samples
from zsl_kit.analysis.scores import harmonic_mean
from zsl_kit.data.copies import bursts

full = pytest.mark.full


@pytest.fixture(scope="module")
def birds(real_data):
    return awkward.load(real_data / "CUB2010")


@pytest.mark.parametrize(
    ("n", "floor"), [(1, 57), pytest.param(2, 60, marks=full), pytest.param(5, 66, marks=full)]
)
def test_the_first_photos_of_a_species_help(birds, n, floor):
    new, old = new_and_old(zk.Kriging(), birds, n, birds.unseen_classes, seed=1)
    assert new > 52  # with no photo, it is 50.5
    assert harmonic_mean(new, old) >= floor


@full
def test_one_photo_of_ten_species_helps_them(birds):
    tens = np.random.default_rng(1).permutation(birds.unseen_classes).reshape(5, 10)
    assert np.mean([new_and_old(zk.Kriging(), birds, 1, ten, seed=1)[0] for ten in tens]) >= 56


@pytest.mark.parametrize("name", ["kriging", "gaussian", "dgdi", "ibvae"])
def test_a_first_sample_does_not_make_a_class_worse(name):
    data = make_toy(classes=40, unseen=10, surprise=0.6, noise=1.0)
    none, one = (new_and_old(small(name), data, n, data.unseen_classes, seed=0)[0] for n in (0, 1))
    assert one >= none


@full
@pytest.mark.parametrize("cls", [zk.DGDI, zk.IBVAE])
def test_nor_does_it_for_the_papers_methods_on_birds(cls, birds):
    none, one = (new_and_old(cls(), birds, n, birds.unseen_classes, seed=0)[0] for n in (0, 1))
    assert one >= none


@pytest.mark.parametrize(("n", "floor"), [(2, 33), (3, 40), (5, 44)])
def test_few_samples_of_every_class(birds, n, floor):
    h, hindsight = h_and_hindsight(zk.Kriging(), with_few_samples(birds, n, seed=0))
    assert h >= max(floor, hindsight - 3)


def test_four_seen_classes(hangul):
    tasks = [subset(hangul, 4, 3, seed) for seed in range(10)]
    ours, ridge = (
        [h_and_hindsight(cls(), task) for task in tasks] for cls in (zk.Kriging, zk.RidgeToFeatures)
    )
    h, hindsight = np.transpose(ours)
    assert h.mean() >= np.mean(ridge, axis=0)[0] - 3
    assert (h > hindsight / 2).all()


def test_bursts_count_as_the_photos_alone(birds):
    alone = with_few_samples(subset(birds, 40, 10, seed=0), 6, seed=0)
    repeated = awkward.in_bursts(alone, seed=0)
    assert h_and_hindsight(zk.Kriging(), repeated)[0] == pytest.approx(
        h_and_hindsight(zk.Kriging(), alone)[0], abs=3
    )
    assert zk.estimate(zk.Kriging(), repeated).s == pytest.approx(zk.estimate(zk.Kriging(), alone).s, abs=10)


@given(st.integers(0, 999), st.sampled_from([0, 0.01, 0.1]), st.sampled_from([30, 500]))
def test_bursts_are_found_in_any_units(seed, jitter, width):
    rng = np.random.default_rng(seed)
    photo = np.arange(24).repeat(4)
    X = (rng.normal(size=(24, width))[photo] + jitter * rng.normal(size=(96, width))) * rng.lognormal(
        0, 2, width
    )
    groups = bursts(X.astype(np.float32), photo // 6)
    np.testing.assert_array_equal(groups[:, None] == groups, photo[:, None] == photo)


def test_samples_that_are_alike_by_chance_are_no_bursts():
    rng = np.random.default_rng(0)
    y = np.arange(3).repeat(200)
    assert len(set(bursts((rng.random((600, 3)) < 0.2).astype(np.float32), y))) == 600
    assert len(set(bursts(rng.normal(size=(600, 50)).astype(np.float32), y))) == 600


@pytest.mark.parametrize(
    ("make", "sizes", "floor"), [(awkward.specimens, (31, 32), 55), (awkward.graded, (5, 6), 25)]
)
def test_one_more_column_is_no_cliff(make, sizes, floor):
    fewer, more = (
        np.mean([h_and_hindsight(zk.Kriging(), make(size, s))[0] for s in range(3)]) for size in sizes
    )
    assert abs(more - fewer) < 4
    assert more > floor


def test_an_attribute_in_grams(birds):
    data = subset(birds, 60, 20, seed=0)
    model = zk.Kriging()
    assert h_and_hindsight(model, awkward.in_grams(data))[0] > h_and_hindsight(zk.Kriging(), data)[0] - 3
    assert model.chosen_["attribute_scaling"].startswith("range")


def test_sensors_whose_classes_differ_in_spread(real_data):
    ours, authors = zk.Kriging(), zk.DAP(classifier=GaussianNB(), preprocess=None, calibrate=False)
    for model, floor in ((ours, 62), (authors, 67)):
        assert np.mean([awkward.fault_t1(model, real_data, group) for group in awkward.PAPER_FAULTS]) > floor
    assert ours.chosen_["feature_scaling"] == "deviations"


def test_a_named_recipe_is_used(toy):
    model = fit(zk.RidgeToFeatures(feature_scaling="deviations", attribute_scaling="range"), toy)
    assert model.scaler_.median is not None
    assert model.attribute_scaler_.length is None


def test_ibvae_trains_on_classes_that_lie_far_apart():
    rng = np.random.default_rng(0)
    A, y = rng.random((15, 312)), np.arange(15).repeat(10)
    X = A[y] @ rng.normal(size=(312, 2048)) + 0.8 * rng.normal(size=(150, 2048))
    model = zk.IBVAE(calibrate=False, verbose=False).fit(X[:120], y[:120], A)
    assert (model.predict(X[120:], among=[12, 13, 14]) == y[120:]).mean() > 0.6


@pytest.mark.parametrize("classes", [3, 6])
def test_a_few_columns_keep_their_lengths_even_with_too_few_classes_to_tell(classes):
    data = make_toy(classes=classes + 2, unseen=2, width=3, traits=2, noise=0.08)
    chosen = fit(zk.Kriging(calibrate=False), data).chosen_
    assert (chosen["feature_scaling"], chosen["attribute_scaling"]) == ("measurements", "range")

"""The explorers' logic, without a browser."""

import json
import subprocess
import sys
from dataclasses import replace

import nbformat
import numpy as np
import pandas as pd
import pytest
import torch
from conftest import fit, make_toy, small

import zsl_kit as zk
from zsl_kit.analysis.projections import project
from zsl_kit.explore.folds import NO_FOLD
from zsl_kit.explore.panel import Message
from zsl_kit.inspection.sampling import within_classes


@pytest.mark.parametrize("name", zk.METHODS)
def test_every_explorer_takes_every_method(name, toy):
    model = fit(small(name, **({"epochs": 1} if "epochs" in small(name).get_params() else {})), toy)
    latent = zk.explore.latent(model, toy)
    for space in latent.space.options:
        latent.space.value = space
        assert latent.status.value == ""
        assert np.isfinite(latent.charts[0].figure.data[1].x).all()
    for colour in latent.colour.options[:5]:
        latent.colour.value = colour
        assert latent.status.value == ""
    assert ("uncertainty" in latent.colour.options) == (name == "ibvae")

    hubs = zk.explore.hubness(model, toy)
    hubs.k.value, hubs.correction.value = 2, "csls"
    assert sorted(hubs.charts[0].figure.data[0].y) == sorted(zk.hubness(model, toy, 2, "csls").occurrence)
    assert zk.explore.calibration(model, toy).point.h == pytest.approx(zk.evaluate(model, toy).h)
    assert isinstance(zk.explore.generator(model, toy), Message) != hasattr(model, "sample")
    assert zk.explore.classes(model, toy).chosen == zk.confusions(model, toy).index[0]
    assert "no pseudo-labels" in repr(zk.explore.pseudo_labels(model, toy))


@pytest.fixture(scope="module")
def model(toy):
    return fit(small("gaussian"), toy)


def test_neighbours_are_those_of_the_full_space(model, toy):
    points = model.transform(toy.test.X)
    expected = np.linalg.norm(points - points[7], axis=1).argsort()[1:6]
    assert zk.explore.latent(model, toy).atlases[0].neighbours(7).tolist() == expected.tolist()


@pytest.mark.parametrize("rows", [[], [0], [400], [-1], [0, 1, 401, -1]])
def test_tiny_selections(model, toy, rows):
    explorer = zk.explore.latent([model, fit(zk.ESZSL(), toy)], toy)
    rows = np.arange(len(explorer.atlases[0].points))[rows]
    explorer.select(rows)
    assert len(explorer.selection) == len(rows)
    linked = sum(len(trace.selectedpoints or ()) for trace in explorer.charts[1].figure.data)
    assert linked == (explorer.selection.role != "generated").sum()


def test_a_map_of_three_points():
    data = zk.Dataset.from_arrays([[0, 1], [1, 0]], ["a", "b"], {"a": [0], "b": [1]}, [[0, 1]], ["a"])
    explorer = zk.explore.latent(fit(zk.RidgeToAttributes(penalty=1, calibrate=False), data), data)
    assert explorer.atlases[0].map().shape == (3, 2)
    explorer.show_point(0)
    explorer.projection.value = "UMAP"
    assert "needs at least 5 points" in explorer.status.value
    assert explorer.projection.value == "PCA"
    for explore in (zk.explore.calibration, zk.explore.hubness):
        assert isinstance(explore(explorer.atlases[0].model, data), Message)


@pytest.mark.parametrize("method", ["PCA", "t-SNE", "UMAP"])
def test_projections_are_seeded_and_keep_clusters(method):
    points = np.random.default_rng(0).normal(size=(60, 8)) + 20 * np.eye(8)[np.arange(60) % 2]
    threads = torch.get_num_threads()
    torch.set_num_threads(5)  # not what numba would set
    xy, after = project(points, method), torch.get_num_threads()
    torch.set_num_threads(threads)
    assert after == 5
    np.testing.assert_array_equal(xy, project(points, method))
    distances = np.linalg.norm(xy[:, None] - xy, axis=2) + 1e9 * np.eye(60)
    assert (distances.argmin(1) % 2 == np.arange(60) % 2).all()
    assert np.isfinite(project(points[:5], method)).all()


def test_large_data_is_sampled_within_classes_and_says_so(model, toy):
    y = np.repeat(["few", "many", "most"], [3, 50, 500])
    assert np.unique(y[within_classes(y, 43)], return_counts=True)[1].tolist() == [3, 20, 20]
    assert "Showing 50 of 400 samples" in zk.explore.latent(model, toy, max_points=50).summary.value


def test_the_generator_blends_and_edits(model, toy):
    explorer, table = zk.explore.generator(model, toy), toy.attributes
    explorer.second.value, explorer.blend.value = "c03", 25
    explorer.attribute.value = 2
    expected = 0.75 * table.loc["c20"] + 0.25 * table.loc["c03"]
    np.testing.assert_allclose(explorer.attributes, expected)
    explorer.value.value = 100
    np.testing.assert_allclose(
        explorer.attributes, expected.mask(expected.index == "trait 2", table["trait 2"].max())
    )
    explorer.reset.click()
    explorer.blend.value = 100
    assert explorer.charts[0].figure.data[0].customdata[0] == "c03"
    np.testing.assert_array_equal(model.attributes_, table)


def test_pseudo_labels_agree_with_table_8():
    data = make_toy(surprise=0.5, noise=1.0)
    order = np.random.default_rng(0).permutation(len(data.test))
    model = fit(zk.SelfLearning(small("gaussian"), cautious=False), data, unlabeled=data.test.X[order])
    explorer = zk.explore.pseudo_labels(model, data)
    explorer.round.value, explorer.r.value = 2, 3
    row = zk.pseudo_label_table(model.rounds_[1], data.test.y[order], 3).iloc[0]
    assert (explorer.fates != "left out").sum() == row.kept < 400
    assert (explorer.fates == "kept, right").sum() == pytest.approx(row.kept * row.accuracy / 100)
    assert "no true label" in repr(zk.explore.pseudo_labels(model, make_toy(seed=1)))


def test_pseudo_labels_show_what_training_kept_even_with_no_true_labels():
    data = make_toy(surprise=0.5, noise=1.0)
    pool = data.test.take(np.r_[:400, :30])  # with copies
    model = fit(zk.SelfLearning(small("gaussian"), cautious=False), data, unlabeled=pool.X)
    first = model.rounds_[0]
    kept = pd.Series(first.kept).groupby(first.labels).sum().to_dict()
    explorer = zk.explore.pseudo_labels(model, data)
    assert explorer.by_class.drop(columns="left out").sum(axis=1).to_dict() == kept
    assert explorer.by_class["kept, wrong"].sum() == (first.kept & (first.labels != pool.y)).sum() > 0

    unlabeled = replace(without_tests(data), unlabeled=replace(pool, y=np.full(len(pool), "")))
    explorer = zk.explore.pseudo_labels(model, unlabeled)
    assert explorer.by_class["kept"].to_dict() == kept
    assert "wrong" not in explorer.summary.value
    explorer.show_sample(3)
    assert pool.ids[3] in explorer.detail.value


def without_tests(data):
    return zk.Dataset.from_arrays(data.train.X, data.train.y, data.attributes)


def test_every_explorer_finds_a_class_with_or_without_a_test_set(model, toy):
    for data in (toy, without_tests(toy)):
        for name in ("latent", "hubness", "calibration", "generator", "classes"):
            explorer = getattr(zk.explore, name)(model, data)
            before, wanted = explorer.charts[0].spec, explorer.classes[2]
            explorer.find.value = wanted.upper()
            assert (explorer.found, explorer.status.value) == ([wanted], "")
            assert json.loads(explorer.charts[0].spec)["data"] != json.loads(before)["data"], name


def test_a_folds_map_shows_samples_that_its_model_never_saw(model, toy):
    explorer = zk.explore.latent(model, without_tests(toy))
    explorer.find.value, explorer.fold.value = "c03", 2
    _, fold, *_ = without_tests(toy).folds()
    assert explorer.atlases[0].samples.ids.tolist() == fold.test.ids.tolist()
    assert explorer.atlases[0].model.seen_.sum() == len(fold.seen_classes) < 20
    assert set(explorer.selection["class"]) == {"c03"}
    explorer.fold.value = NO_FOLD
    assert explorer.atlases[0].model is model
    assert "These are training samples" in explorer.summary.value


def test_calibration_follows_a_class_and_claims_no_choice_that_was_not_made(toy):
    model = fit(zk.RidgeToAttributes(penalty=1, calibrate=False), toy)
    explorer = zk.explore.calibration(model, toy)
    assert "chosen in training" not in explorer.charts[0].spec
    for name in ("c02", "c21"):
        explorer.show_class(name)
        assert f"is {zk.confusions(model, toy).accuracy[name]:.1f}%" in explorer.summary.value


def test_samples_lean_towards_the_rival_on_a_trait_that_their_row_gets_wrong(toy):
    table = toy.attributes.copy()
    table.loc["c22", "trait 1"] += 3
    data = replace(toy, attributes=table)
    explorer = zk.explore.classes(fit(zk.RidgeToFeatures(), data), data)
    assert explorer.chosen == "c22"
    assert explorer.traits.index[0] == "trait 1"
    assert explorer.traits.lean.iloc[0] > 0.7
    shifts = zk.domain_shift(fit(zk.RidgeToFeatures(), data), data).relative
    assert f"is {shifts['c22']:.2f} times" in explorer.summary.value


def test_every_class_has_a_portrait_in_either_turn_with_no_test_set(model, toy):
    explorer = zk.explore.classes(model, without_tests(toy))
    for hidden in (True, False):
        explorer.hidden.value = hidden
        for name in ("c00", "c19", "c24"):
            explorer.ranking.value = name
            assert (explorer.chosen, explorer.status.value) == (name, "")
    assert "likeliest rivals" in explorer.summary.value


def test_the_features_of_names_and_descriptions_are_not_shown_as_traits(model, toy):
    described = replace(toy, origin={"traits": [{"column": "trait", "kind": "description"}]})
    for data in (replace(toy, text_features=toy.attributes), described):
        assert "attribute" not in zk.explore.latent(model, data).space.options
        assert "trait" not in zk.explore.generator(model, data).summary.value
        assert zk.explore.classes(model, data).traits.empty
        check = zk.check_traits(data)
        assert check.visibility.empty
        assert (check.suspects.doubtful == "").all()


@pytest.mark.parametrize(
    "kind", ["with text", "with text, no test set", "nearest text", "no training samples"]
)
def test_models_that_read_names(kind, toy):
    text = pd.DataFrame(toy.test.X).groupby(toy.test.y).mean().add_prefix("text ")
    data = replace(without_tests(toy) if "no test set" in kind else toy, text_features=text)
    if kind == "no training samples":
        nothing = toy.train.take(np.arange(0))
        data = replace(data, train=nothing, test_seen=nothing)
    model = zk.fit_on(zk.WithText(zk.Kriging()) if "with" in kind else zk.NearestText(), data)
    for name in ("classes", "hubness", "latent"):
        explorer = getattr(zk.explore, name)(model, data)
        explorer.show_class(explorer.classes[0])
        assert explorer.status.value == ""
    assert ("class names count" in explorer.summary.value) == ("with" in kind)
    assert isinstance(zk.explore.generator(model, data), Message) == ("with" not in kind)
    assert isinstance(zk.explore.calibration(model, data), Message) == (kind == "no training samples")


def test_a_class_that_was_added_later_is_explored_too(toy):
    model = fit(zk.Kriging(), toy).add_classes(toy.attributes.loc[["c03"]].rename({"c03": "new"}) + 0.01)
    for name in ("latent", "hubness", "generator", "classes"):
        explorer = getattr(zk.explore, name)(model, toy)
        explorer.show_class("new")
        assert (explorer.found, explorer.status.value) == (["new"], "")
    assert explorer.rival == "c03"


def test_a_transductive_models_scores_say_so(model, toy):
    wrapper = zk.fit_on(zk.SelfLearning(small("gaussian"), cautious=False), toy)
    for explore in (zk.explore.classes, zk.explore.calibration, zk.explore.hubness):
        assert "scores are transductive" in explore(wrapper, toy).summary.value
        assert "transductive" not in explore(model, toy).summary.value


def test_under_papermill_each_shows_a_plain_figure(tmp_path):
    setup = (
        "import zsl_kit as zk\ndata = zk.load_dataset()\n"
        "with zk.explore.live_loss():\n    zk.fit_on(zk.CVAE(epochs=2, hidden=16, calibrate=False), data)\n"
        "model = zk.fit_on(zk.AnchoredClustering(zk.Gaussian()), data)"
    )
    calls = [
        f"zk.explore.{name}(model, data)"
        for name in ("latent", "hubness", "calibration", "generator", "pseudo_labels", "classes")
    ]
    cells = [nbformat.v4.new_code_cell(code) for code in (setup, *calls, "zk.explore.hubness()")]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "in.ipynb")
    papermill = [sys.executable, "-m", "papermill", "in.ipynb", "out.ipynb", "-k", "python3", "-l", "python"]
    subprocess.run(papermill, cwd=tmp_path, check=True, capture_output=True)
    for cell in nbformat.read(tmp_path / "out.ipynb", 4).cells:
        outputs = json.dumps(cell.outputs)
        assert "vnd.plotly.v1" in outputs
        assert "widget-view" not in outputs
    assert (tmp_path / "out.ipynb").stat().st_size < 2_000_000

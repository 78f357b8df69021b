"""What an experiment says, in the terminal and in its report."""

import json
import shlex
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from conftest import command, make_toy
from PIL import Image
from tiny_models import tiny_backbone

import zsl_kit as zk
from zsl_kit import plots
from zsl_kit.batch import findings
from zsl_kit.batch.experiment import Experiment, wilson, with_names
from zsl_kit.batch.results import describe
from zsl_kit.batch.verdict import for_terminal

PARAMETERS = {"dataset": "toy", "method": "kriging", "split": None, "transductive": None}
CLASSES = ["<b>wren</b> $5", *(f"{colour} bird" for colour in "red blue green grey pink black white".split())]  # noqa: SIM905


def untested(data):
    nothing = data.train.take(np.arange(0))
    return replace(data, test_seen=nothing, test_unseen=nothing)


def named(data):
    """Give each class a name whose features lie near its samples."""
    means = pd.DataFrame(data.test.X).groupby(data.test.y).mean()
    return replace(data, text_features=means + np.random.default_rng(0).normal(0, 0.5, means.shape))


@pytest.fixture
def tell(monkeypatch):
    """Run an experiment here, and return it with its terminal text, its report and the report's charts."""

    def told(model, data, **parameters):
        parts, charts = [], []
        monkeypatch.setattr(findings, "display", lambda part: parts.append(part.data))
        monkeypatch.setattr(plots, "show", charts.append)
        experiment = Experiment.run(model, data)
        report = findings.Findings(experiment, result := describe(experiment, data, PARAMETERS | parameters))
        for part in (
            "summary",
            "weakest_classes",
            "mixups",
            "unseen_classes",
            "traits",
            "space",
            "to_repeat",
        ):
            getattr(report, part)()
        return (
            experiment,
            " ".join(for_terminal(result).split()),
            BeautifulSoup("".join(parts), "html.parser"),
            charts,
        )

    return told


def test_scores_at_chance_are_announced_first(tell):
    data = make_toy(noise=100)
    _, terminal, page, _ = tell(zk.Kriging(), untested(data))
    assert terminal.startswith("On held-out classes, this model is no better than chance")
    assert page.text.startswith("On held-out classes, this model is no better than chance")


def test_an_estimate_has_its_interval_and_the_real_tasks_chance_and_pools_every_fold(tell):
    data = untested(make_toy(classes=40, unseen=28, noise=0.8))
    experiment, terminal, page, _ = tell(zk.Kriging(), data)
    estimate = zk.estimate(zk.Kriging(), data)
    low, high = estimate.interval["u"]
    for text in (terminal, page.text):
        assert f"{estimate.u:.0f}% (probably {low:.0f} to {high:.0f})" in text
        assert "Guessing would get 2.5%" in text
        assert "guessing would get 3.57%" in text
        assert "no better than chance" not in text
    rows = page.find("summary", string="All 12 tested classes").find_next("table")("tr")[1:]
    seen, hidden = np.mean([[float(cell.text) for cell in row("td")[1:3]] for row in rows], axis=0)
    assert (seen, hidden) == pytest.approx((estimate.s, estimate.u), abs=0.5)
    assert "These are training samples" in page.text
    assert page.find("summary", string="All 28 unseen classes")
    chosen = page.find("th", string="chosen feature scaling").find_next("td").text
    assert chosen == experiment.model.chosen_["feature_scaling"]


@pytest.mark.parametrize("tested", [True, False])
def test_the_untrained_baseline_stands_beside_a_model_that_uses_names(tested, tell, toy):
    data = named(toy) if tested else untested(named(toy))
    experiment, terminal, page, charts = tell(with_names(zk.Kriging(), data, True), data)
    untrained = (
        zk.evaluate(zk.fit_on(zk.NearestText(), data), data)
        if tested
        else zk.estimate(zk.NearestText(), data)
    )
    assert isinstance(experiment.model, zk.WithText)
    for text in (terminal, page.text):
        assert f"H {untrained.h:.1f} against this model's {experiment.scores.h:.1f}" in text
        assert "may have met the unseen classes in its pretraining" in text
    assert charts[0].data[0].name == "untrained"


def test_names_can_be_turned_off(tell, toy):
    _, terminal, page, _ = tell(with_names(zk.Kriging(), named(toy), False), named(toy))
    assert "pretraining" not in terminal + page.text


@pytest.mark.parametrize(("n_samples", "said"), [(0, "nothing is known"), (20, "on 20 samples of 2 classes")])
def test_too_few_samples_get_the_untrained_model(n_samples, said, tell, toy):
    data = replace(untested(named(toy)), train=toy.train.take(np.arange(n_samples)))
    with pytest.warns(UserWarning, match="too few photos"):
        model = with_names(zk.Kriging(), data, True)
    _, terminal, page, _ = tell(model, data)
    assert said in terminal
    assert said in page.text


def test_the_users_own_pool_serves_without_a_test_set(tell, toy):
    model = zk.AnchoredClustering(zk.Kriging())
    with pytest.raises(zk.InputError, match="has no pool"):
        Experiment.run(model, untested(toy))
    _, terminal, _, _ = tell(model, replace(untested(toy), unlabeled=toy.test), transductive="clustering")
    assert "estimated, not tested" in terminal
    assert "transductive, mixed pool" in terminal
    assert "before the pool" in terminal


@pytest.mark.parametrize(
    ("part", "said"), [("test_unseen", "says nothing about those"), ("test_seen", "80 samples")]
)
def test_a_test_set_may_hold_one_kind_of_class(part, said, tell, toy):
    _, terminal, _, _ = tell(zk.Kriging(), replace(toy, **{part: toy.train.take(np.arange(0))}))
    assert said in terminal


def test_a_test_sets_interval_is_wilsons():
    p, n, z = 0.7, 40, 1.6448536
    half = z * (p * (1 - p) / n + z**2 / (4 * n**2)) ** 0.5
    expected = [100 * (p + z**2 / (2 * n) + sign * half) / (1 + z**2 / n) for sign in (-1, 1)]
    assert wilson(70, np.repeat(list("abcd"), 10)) == pytest.approx(expected)
    assert np.ptp(wilson(70, np.repeat(list("abcd"), [1, 1, 1, 37]))) > 2 * np.ptp(expected)


@pytest.fixture(scope="module")
def photo_run(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("photos"), np.random.default_rng(0)
    tiny_backbone(folder / "net", kind="Siglip")
    colours = rng.integers(40, 215, (len(CLASSES), 3))
    for name, colour in zip(CLASSES[1:], colours[1:], strict=True):
        (photos := folder / "own/photos" / name).mkdir(parents=True)
        for i in range(8):
            Image.new("RGB", (40, 40), tuple(colour + rng.integers(-40, 40, 3))).save(photos / f"{i}.png")
    traits = pd.DataFrame(colours, CLASSES, ["red", "green", "blue"]).assign(size=range(3, 27, 3))
    traits.to_csv(folder / "own/traits.csv", index_label="class")
    options = ["--backbone", "net", "--backbone-device", "cpu", "--prompt", "{} in a photo", "--drop", "size"]
    done = command("run", "--dataset", "own", *options, "--out", "run", cwd=folder)
    assert done.returncode == 0, done.stderr
    return folder


def test_the_report_on_photos_shows_them_and_fits_a_phone(photo_run, page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto((photo_run / "run/report.html").as_uri())
    page.wait_for_selector(".js-plotly-plot .main-svg")
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator("img[src^='data:image/jpeg']").count() > 6
    assert CLASSES[0] in page.inner_text("body")
    assert page.inner_text("h1") == "kriging with names on own"
    words = shlex.split(page.inner_text("pre"))
    assert {"--backbone=net", "--backbone-device=cpu", "--prompt={} in a photo", "--drop=size"} < set(words)


def test_a_runs_options_reach_its_model_which_takes_a_new_name(photo_run):
    result = json.loads((photo_run / "run/result.json").read_text())
    model = zk.load_model(photo_run / "run/model.safetensors")
    assert result["baseline"]["h"] is not None
    assert (model.origin_["prompt"], model.attributes_.shape[1]) == ("{} in a photo", 3)
    shutil.move(photo_run / "net", photo_run / "moved")
    options = [
        "--backbone",
        "moved",
        "--add",
        "Blue Jay",
        "--among",
        "blue jay,red bird",
        "--out",
        "names.csv",
    ]
    done = command("predict", "run", "own/photos/red bird", *options, cwd=photo_run)
    assert done.returncode == 0, done.stderr
    assert set(pd.read_csv(photo_run / "names.csv").filter(like="prediction").stack()) == {
        "Blue Jay",
        "red bird",
    }

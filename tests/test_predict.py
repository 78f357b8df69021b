"""The predict command: which classes it may choose, and what it says of samples that fit none."""

import gc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import zsl_kit as zk
from zsl_kit import cli


@pytest.fixture(scope="module")
def model(toy):
    return zk.fit_on(zk.Kriging(), toy)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, model, toy):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(gc, "freeze", lambda: None)
    model.save("model.safetensors")
    write("new.csv", toy.test.X)


def write(path, X):
    pd.DataFrame(X).add_prefix("x").to_csv(path, index=False)


def predict(*options):
    """Return what the command prints, and the table that it writes."""
    done = CliRunner().invoke(
        cli.app, ["predict", "model.safetensors", "new.csv", "--out", "out.csv", *options]
    )
    return done.output, pd.read_csv("out.csv") if done.exit_code == 0 else None


@pytest.mark.parametrize(
    ("options", "classes"),
    [
        (["--among", "C03, c21"], ["c03", "c21"]),
        (["--among", "c03", "--among", "c21"], ["c03", "c21"]),
        (["--among", "list.txt"], ["c03", "c21"]),
        (["--among", "unseen"], ["c20", "c21", "c22", "c23", "c24"]),
    ],
)
def test_among_leaves_every_other_class_out(options, classes, model, toy):
    Path("list.txt").write_text("c03\r\n\r\nc21\r\n", "utf-8-sig")
    _, table = predict(*options)
    assert table.prediction.tolist() == model.predict(toy.test.X, among=classes).tolist()
    assert set(table.filter(like="prediction").stack()) <= set(classes)


def test_a_misspelt_class_is_named():
    output, table = predict("--among", "c03,cc21")
    assert table is None
    assert "Unknown class 'cc21'. Did you mean 'c21'?" in output


def test_strange_rows_are_marked_and_counted(model, toy):
    strange = np.random.default_rng(0).normal(0, 5, (7, toy.test.X.shape[1]))
    write("new.csv", X := np.r_[strange, toy.test.X])
    output, table = predict()
    np.testing.assert_allclose(table.familiarity, model.familiarity(X), atol=1e-4)
    assert table.unfamiliar[:7].all()
    assert table.unfamiliar[7:].mean() < 0.15
    assert f"Marked {(model.familiarity(X) < 0.05).sum()} as unfamiliar" in output


def test_a_model_that_cannot_tell_says_so_and_marks_nothing(toy):
    zk.fit_on(zk.SAE(calibrate=False), toy).save("model.safetensors")
    output, table = predict()
    assert "cannot tell unfamiliar samples" in output
    assert not table.unfamiliar.any()


def test_a_model_with_no_origin_names_the_remedy(model):
    Path("bird.jpg").touch()
    with pytest.raises(zk.InputError, match=r"zk.fit_on\(model, data\).*origin=data.origin"):
        zk.predict(model, "bird.jpg")

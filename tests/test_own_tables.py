"""Tables that come after the first ones: new samples to name, and new classes to add."""

import numpy as np
import pandas as pd
import pytest

import zsl_kit as zk

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

NAMES = ["hen", "owl", "cat", "dog", "eel", "ant", "bee", "tiger"]
TRAITS = pd.DataFrame(
    {"animal": NAMES, "mass": [1.25, 0.5, 2.75, 3, 1, 0.5, 2, 4.5], "legs": [2, 2, 4, 4, 0, 6, 6, 4]}
)


def samples(columns=("a", "b", "c")):
    rng, y = np.random.default_rng(0), np.repeat(np.arange(7), 6)
    X = 4 + TRAITS[["mass", "legs"]].to_numpy()[y] @ rng.random((2, 3)) + 0.1 * rng.normal(size=(42, 3))
    return pd.DataFrame(X.round(4), columns=list(columns)).assign(**{"class": np.array(NAMES)[y]})


def trained(folder, traits=TRAITS, features=None, **style):
    traits.to_csv(folder / "traits.csv", index=False, **style)
    (samples() if features is None else features).to_csv(folder / "features.csv", index=False, **style)
    zk.fit_on(zk.Kriging(), zk.load_dataset(folder)).save(folder / "model.safetensors")
    return zk.load_model(folder / "model.safetensors")


def test_columns_that_count_rows_or_classes_are_no_features(tmp_path):
    extra = {"take": range(1, 43), "target": np.repeat([3, 1, 0, 2, 6, 5, 4], 6), "rings": np.arange(42) % 7}
    features = samples().assign(**extra, recording=[f"{i:04}.wav" for i in range(42)])
    assert trained(tmp_path, features=features).origin_["features"] == ["a", "b", "c", "rings"]


@pytest.mark.parametrize("columns", [("a", "b", "c"), ("t", "T", "u"), ("400", "410", "420")])
def test_features_are_matched_by_name_in_a_file_and_in_a_dataframe(columns, tmp_path):
    model, table = trained(tmp_path, features=samples(columns)), samples(columns).iloc[:, 2::-1]
    expected = model.predict_proba(table.to_numpy()[:, ::-1])
    np.testing.assert_allclose(model.predict_proba(table), expected)
    np.testing.assert_allclose(model.predict_proba(table.rename(columns={"a": " A"})), expected)
    table.to_csv(tmp_path / "new.csv", index=False)
    np.testing.assert_allclose(zk.predict(model, tmp_path / "new.csv").probability, expected.max(1))


def test_later_tables_keep_the_first_ones_decimal_mark(tmp_path):
    model = trained(tmp_path, sep=";", decimal=",")
    (tmp_path / "more.csv").write_text("animal;mass;legs\nkiwi;1,250;2")
    model.add_classes(tmp_path / "more.csv").add_classes(
        {"emu": {"mass": "1,250", "legs": 2}, "yak": {"mass": 1.25, "legs": 4}}
    )
    assert model.attributes_.mass[["hen", "kiwi", "emu", "yak"]].tolist() == [0.1875] * 4
    (tmp_path / "new.csv").write_text("a;b;c\n5,125;6,250;7,375")
    expected = model.predict_proba([[5.125, 6.25, 7.375]]).max()
    assert zk.predict(model, tmp_path / "new.csv").probability[0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("column", "first", "later"), [("id", range(8), [8, 9]), ("note", ["?"] * 8, ["hen", "tiger"])]
)
def test_added_classes_are_named_by_the_same_column(column, first, later, tmp_path):
    model = trained(tmp_path, pd.DataFrame({column: first}).join(TRAITS))
    new = pd.DataFrame({column: later, "animal": ["kiwi", "lion"], "mass": [2, 4], "legs": [2, 4]})
    new.to_csv(tmp_path / "more.csv", index=False)
    assert set(model.add_classes(tmp_path / "more.csv").classes_) == {*NAMES, "kiwi", "lion"}

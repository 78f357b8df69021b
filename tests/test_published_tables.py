"""The forms that published trait databases have, and the user's say in how they are read."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import zsl_kit as zk
from zsl_kit.data.tables.table import Table

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

NAMES = ["ant", "bee", "cat", "dog", "eel", "fox", "gnu", "hen", "owl", "yak"]  # the last two are unseen
TRAITS = pd.DataFrame(
    {
        "animal": NAMES,
        "size": [2.5, 4, 12.5, 7, 9.25, 3, 11, 5.5, 6, 8],
        "food": ["seed", "fish", "leaf"] * 3 + ["fish"],
    }
)
Y = np.repeat(NAMES[:8], 3)
FEATURES = pd.DataFrame(np.random.default_rng(0).normal(size=(24, 3)).round(2), columns=list("abc"))
FEATURES.insert(0, "animal", Y)


def load(folder, traits=TRAITS, features=FEATURES, name="traits.csv", **options):
    (folder / name).write_bytes((traits if isinstance(traits, str) else traits.to_csv(index=False)).encode())
    features.to_csv(folder / "features.csv", index=False)
    return zk.load_dataset(folder, **options)


def with_trait(folder, cells, name="extra", **options):
    return load(folder, TRAITS.assign(**{name: cells}), **options)


@pytest.mark.parametrize("code", ["-999", "-999.00", "-9999", "-99", "-999.9", "-99.9"])
def test_nines_below_a_column_mean_unknown(code, tmp_path):
    with pytest.warns(UserWarning, match="to mean unknown"):
        data = with_trait(tmp_path, [1, code, 5, 3, 3, code, 2, 4, 3, 3])
    assert data.attributes.extra.tolist() == [0, 0.5, 1, 0.5, 0.5, 0.5, 0.25, 0.75, 0.5, 0.5]
    model = zk.fit_on(zk.ESZSL(), data).add_classes({"emu": {"size": -999, "food": -999, "extra": code}})
    assert model.attributes_.loc["emu"].tolist() == pytest.approx(data.attributes.mean().tolist())


def test_a_code_among_answers_and_categories(tmp_path):
    traits = TRAITS.assign(digs=[1, 0, -999, 1, 0, 0, 1, -999, 1, 0]).replace({"leaf": "-999"})
    attributes = load(tmp_path, traits).attributes
    assert attributes.columns.tolist() == ["size", "food: fish", "food: seed", "digs"]
    assert attributes.digs.tolist()[:3] == [1, 0, 0.5]


@pytest.mark.parametrize("code", [-1, -9, 99, 999, 9999, -888, -32768])
def test_what_may_be_a_code_is_asked_about(code, tmp_path):
    cells = [1, code, 5, 3, 3, code, 2, 4, 3, 3]
    with pytest.raises(zk.InputError, match=f"'extra' holds {code}.*missing="):
        with_trait(tmp_path, cells)
    assert with_trait(tmp_path, cells, missing=code).attributes.extra.bee == 0.5
    assert with_trait(tmp_path, cells, missing="").attributes.extra.bee in (0, 1)


@pytest.mark.parametrize(
    "cells",
    [
        [-1, 0, 1, 1, -1, 0, 0, 1, -1, 0],
        [-999, -4000, 20, -2500, 0, 300, -60, -1200, 5, -7],
        [-99, -80, 20, 35, 100, 150, -60, -12, 5, -7],
        [99, 99, 80, 45, 10, 60, 75, 30, 5, 50],
    ],
)
def test_measurements_that_look_like_codes(cells, tmp_path):
    expected = (np.array(cells) - min(cells)) / np.ptp(cells)
    np.testing.assert_allclose(with_trait(tmp_path, cells).attributes.extra, expected)


def test_a_word_for_unknown_can_be_named(tmp_path):
    cells = [1, "No data", 5, 3, 3, ".", 2, 4, 3, 3]
    with pytest.raises(zk.InputError, match="'no data'.*missing="):
        with_trait(tmp_path, cells)
    assert (
        with_trait(tmp_path, cells, missing="no data, .").attributes.extra[["bee", "fox"]].tolist()
        == [0.5] * 2
    )


def test_a_code_among_the_features_is_refused(tmp_path):
    features = FEATURES.assign(b=FEATURES.b.mask(Y == "cat", [-999, 1, 2] * 8))
    with pytest.raises(zk.InputError, match="'b' of .* holds -999"):
        load(tmp_path, features=features)
    assert load(tmp_path, features=features, drop="b").origin["features"] == ["a", "c"]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("References", ["511;543", "12"] * 5),
        ("papers", ["1,200,300,400,500,600", "12"] * 5),
        ("papers", ["2,13,594", "1,37"] * 5),
        ("papers", ["11 25 31", "11 47"] * 5),
        ("from", ["Smith 2001", "Jones et al. (1998)"] * 5),
        ("Mass.Source", ["Ref_1", "Ref_2"] * 5),
        ("Size source", ["Handbook", "Museum"] * 5),
        ("Data_Source", ["Handbook", "Museum"] * 5),
        ("Diet-EnteredBy", ["P", "Q"] * 5),
        ("Observer", ["P", "Q"] * 5),
        ("Reference.animal", ["ant", "bee"] * 5),
        ("HAGRID", [f"{i**2:05}" for i in range(10)]),
        ("position", range(101, 111)),
        ("position", [1, 2, 3, 5, 6, 7, 8, 12, 13, 14]),
        ("position", [3, 1, 4, 10, 5, 9, 2, 6, 8, 7]),
        ("split", ["train", "val"] * 4 + ["test"] * 2),
        ("photographed", ["yes"] * 8 + ["no"] * 2),
        ("broods", [1, "NA"] * 5),
        ("genus", [*"abcdefgh", "a", "b"]),
    ],
)
def test_columns_that_are_no_traits(name, cells, tmp_path):
    with pytest.warns(UserWarning, match=f"'{name}' is left out"):
        data = with_trait(tmp_path, cells, name)
    pd.testing.assert_frame_equal(data.attributes, load(tmp_path).attributes)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("Light source", ["sun", "lamp"] * 5),
        ("pollinated by", ["wind", "bees"] * 5),
        ("skin fold", ["yes", "no"] * 5),
        ("reference length", [1.5, 2.25] * 5),
        ("mass", [3, 8, 20, 21, 35, 60, 61, 90, 140, 300]),
        ("mass", ["1 250", "12,5"] * 5),
    ],
)
def test_traits_that_look_like_bookkeeping(name, cells, tmp_path):
    assert not with_trait(tmp_path, cells, name).traits["read as"][name].startswith("left out")


def test_rare_categories_are_dropped_but_still_understood(tmp_path):
    data = with_trait(tmp_path, ["red", "red", "red", "blue", "blue", "blue", "blue", "pink", "pink", "gold"])
    assert data.attributes.filter(like="extra").columns.tolist() == ["extra: blue", "extra: red"]
    model = zk.fit_on(zk.ESZSL(), data).add_classes({"emu": {"size": 3, "food": "fish", "extra": "gold"}})
    assert model.attributes_.filter(like="extra").loc["emu"].tolist() == [0, 0]


def test_a_column_of_long_lists_counts_once(tmp_path):
    rng = np.random.default_rng(0)
    lists = ["; ".join(rng.choice(list("abcdefghijklmnopqrstuvw"), 12, replace=False)) for _ in NAMES]
    assert with_trait(tmp_path, lists).attributes.filter(like="extra").var(ddof=0).sum() == pytest.approx(1)


@pytest.mark.parametrize("tick", ["x", "yes", "1", "✓"])
def test_one_typed_no_does_not_move_the_blanks(tick, tmp_path):
    cells = [tick] * 6 + [""] * 4
    typed = [*cells[:-1], "0" if tick == "1" else "no"]
    for column in (cells, typed):
        assert with_trait(tmp_path, column).attributes.extra.tolist() == [1] * 6 + [0] * 4


def test_among_full_answers_a_blank_is_unknown(tmp_path):
    assert with_trait(tmp_path, ["yes", "no"] * 4 + ["", "?"]).attributes.extra.tolist()[-2:] == [0.5, 0.5]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("code", np.repeat([3, 17, 40, 41, 8, 99, 150, 2], 3)),
        ("mean size", np.repeat(TRAITS["size"][:8], 3).to_numpy()),
        ("flag", np.repeat([0, 1], 12)),
        ("is_training_image", [0, 1, 1] * 8),
        ("fold", [0, 1, 2] * 8),
        ("picture", np.arange(24) ** 2 + 500),
        ("label", np.repeat(np.arange(8), 3)),
    ],
)
def test_features_that_give_the_class_away(name, values, tmp_path):
    with pytest.warns(UserWarning, match=name):
        assert load(tmp_path, features=FEATURES.assign(**{name: values})).origin["features"] == [
            "a",
            "b",
            "c",
        ]


def test_the_user_names_the_columns(tmp_path):
    traits, features = TRAITS.assign(source=["cow", "goat"] * 5), FEATURES.assign(flag=np.repeat([0, 1], 12))
    data = load(tmp_path, traits, features, columns="Source, size, a, flag")
    assert data.attributes.columns.tolist() == ["size", "source: cow", "source: goat"]
    assert data.origin["features"] == ["a", "flag"]
    data = load(tmp_path, drop=["food", "c"])
    assert (data.attributes.columns.tolist(), data.origin["features"]) == (["size"], ["a", "b"])
    with pytest.raises(zk.InputError, match="Unknown column 'fod'. Did you mean 'food'"):
        load(tmp_path, drop="fod")


def as_r_writes(separator, quote):
    return TRAITS.set_index("animal").to_csv(sep=separator, index_label=False, quoting=2 * quote)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *(("traits.txt", as_r_writes(separator, quote)) for separator in "\t ,;" for quote in (True, False)),
        ("traits.txt", TRAITS.to_csv(index=False, sep="\t")),
        ("traits.csv", TRAITS.to_csv(index=False, sep=" ")),
        ("traits.txt", TRAITS.to_string(index=False)),
        ("traits.csv", TRAITS.to_csv(index=False) + ",,other\n"),
        ("traits.csv", TRAITS[:4].to_csv(index=False) + TRAITS[4:].to_csv(index=False)),
    ],
)
def test_other_layouts_read_the_same(name, text, tmp_path):
    attributes = load(tmp_path, text, name=name).attributes
    pd.testing.assert_frame_equal(attributes, load(tmp_path).attributes)


@pytest.mark.parametrize(
    "traits",
    [
        TRAITS,
        TRAITS[::-1],
        TRAITS[::-1][["animal", "food"]],
        TRAITS[::-1].assign(wild=["no", "yes"] * 5),
        TRAITS[::-1][["animal"]].assign(a=[0, 1] * 5, b=[1, 1, 0, 0, 1] * 2),
    ],
)
def test_a_table_with_no_header_is_refused(traits, tmp_path):
    with pytest.raises(zk.InputError, match="no header"):
        load(tmp_path, traits.to_csv(index=False, header=False))


def test_unquoted_decimal_commas_are_not_taken_for_row_names(tmp_path):
    with pytest.raises(zk.InputError):
        load(tmp_path, "animal,size\n" + "".join(f"{name},{i},5\n" for i, name in enumerate(NAMES)))


def test_several_rows_for_a_class_get_advice_that_works(tmp_path):
    for table, word in ((TRAITS.melt("animal"), "Pivot"), (pd.concat([TRAITS, TRAITS]), "average")):
        with pytest.raises(zk.InputError, match=word) as refusal:
            load(tmp_path, table)
        advice = str(refusal.value).partition("In pandas: ")[2].partition(". If")[0]
        mended = load(tmp_path, eval(advice).reset_index())
        assert mended.attributes["size"].tolist() == load(tmp_path).attributes["size"].tolist()


@given(st.text(st.characters(categories=["Lo"], min_codepoint=0x3400, max_codepoint=0x9FFF), min_size=1))
def test_valid_utf8_is_read_as_utf8(tmp_path_factory, name):
    (path := tmp_path_factory.mktemp("text") / "t.csv").write_bytes(
        f"class,size\nant,1\n{name * 3},2\n".encode()
    )
    assert Table(path).head[1][0] == name * 3


@pytest.mark.parametrize("columns", [["size", "food"], ["size"]])
def test_added_rows_are_attributes_or_traits_and_never_mistaken(columns, tmp_path):
    data = load(tmp_path, columns=columns)

    def added(rows):
        model = zk.ESZSL().fit(data.train.X, data.train.y, data.attributes[:8], origin=data.origin)
        return model.add_classes(rows).attributes_.loc["yak"].tolist()

    raw = TRAITS.set_index("animal")[columns][8:]
    for rows in (
        data.attributes[8:],
        data.attributes.loc["yak"],
        raw,
        raw.reset_index(),
        raw.to_dict("index"),
    ):
        assert added(rows) == data.attributes.loc["yak"].tolist()
    with pytest.raises(zk.InputError, match="scaled for another trait table"):
        added(0.9 * data.attributes[8:])

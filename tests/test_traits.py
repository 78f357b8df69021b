"""Trait tables and feature tables, as people save them."""

import csv
import io
import unicodedata

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import zsl_kit as zk
from zsl_kit.data.tables.cells import read_number

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

CLEAN = """species,length,weight,webbed,colour,notes
Geai bleu é,28.5,250,no,blue + white,Loud near feeders
Gadwall,51,1250,yes,brown,
Ivory Gull,,750,yes,white,Rarely seen far south
Bobolink,6,500,no,,
"""
EXPECTED = [
    [0.5, 0, 0, 1, 0, 1],
    [1, 1, 1, 0, 1, 0],
    [0.5, 0.5, 1, 0, 0, 1],
    [0, 0.25, 0, 1 / 3, 1 / 3, 2 / 3],
]
FEATURES = "id,class,a,b\n1,GADWALL,1.5,2\n2,ivory_gull,3,4\n3,Geai bleu e\u0301,5,6\n"
SEMICOLONS = CLEAN.replace(",", ";")
SAVED = {
    "clean": CLEAN,
    "windows": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "decomposed": unicodedata.normalize("NFD", CLEAN),
    "cp1252": CLEAN.encode("cp1252"),
    "utf-16 tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "german": SEMICOLONS.replace("28.5", "28,5").replace("1250", "1.250"),
    "thousands": CLEAN.replace("1250", '"1,250"'),
    "title": "My birds,,,,,\n,,,,,\n# made in May\n" + CLEAN + ",,,,,\n\n",
    "two headers": "Name,Size,,,,\n" + CLEAN,
    "units and totals": CLEAN.replace("notes\n", "notes\n,cm,g,,,\n") + "Total,85.5,2750,,,\n",
    "units in cells": CLEAN.replace(",250,", ",200-300 g,").replace("500", "500g"),
    "loose words": CLEAN.replace("yes", " TRUE")
    .replace(",no,", ",,")
    .replace("Gull,,", "Gull,n/a,")
    .replace("brown", "Brown"),
    "a heading and a footnote": CLEAN.replace("Gadwall", "Water birds,,,,,\nGadwall") + "Source: my diary\n",
    "plus and minus": CLEAN.replace(",yes,", ",+,").replace(",no,", ",-,"),
    "no corner, and an id": "".join(f"{i or 'ID'},{line}\n" for i, line in enumerate(CLEAN[7:].splitlines())),
}


def load(folder, traits=CLEAN, features=FEATURES, name="traits.csv"):
    (folder / name).write_bytes(traits.encode() if isinstance(traits, str) else traits)
    (folder / "features.csv").write_bytes(features.encode())
    return zk.load_dataset(folder)


@pytest.mark.parametrize("form", SAVED)
def test_every_form_reads_the_same(form, tmp_path):
    data = load(tmp_path, SAVED[form])
    np.testing.assert_allclose(data.attributes, EXPECTED)
    assert data.train.y.tolist() == ["Gadwall", "Ivory Gull", "Geai bleu é"]
    assert data.train.X.tolist() == [[1.5, 2], [3, 4], [5, 6]]
    assert data.unseen_classes.tolist() == ["Bobolink"]


def test_a_workbook_with_a_notes_sheet_first(tmp_path):
    file = io.BytesIO()
    with pd.ExcelWriter(file) as book:
        pd.DataFrame({"About": ["my birds"]}).to_excel(book, sheet_name="About")
        table = pd.read_csv(io.StringIO(CLEAN)).iloc[:, ::-1].assign(weight=[1.125, 5.125, 3.125, 2.125])
        table.to_excel(book, sheet_name="Birds", index=False, startrow=2, startcol=1)
    data = load(tmp_path, file.getvalue(), name="Traits.XLSX")
    np.testing.assert_allclose(data.attributes.iloc[:, [5, 4, 3, 0, 1, 2]], EXPECTED)


def with_column(table, name, cells, separator=","):
    lines = zip(table.splitlines(), [name, *cells], strict=True)
    return "".join(f"{line}{separator}{cell}\n" for line, cell in lines)


@pytest.mark.parametrize("name", ["SpeciesID", "taxonId", "species-id", "Species No.", "Nr", "ID#", "idx"])
def test_an_identifier_is_no_trait_and_no_feature(name, tmp_path):
    data = load(tmp_path, with_column(CLEAN, name, [4, 7, 9, 12]), with_column(FEATURES, name, [4, 7, 9]))
    assert (data.attributes.shape[1], data.train.X.shape[1]) == (6, 2)


@pytest.mark.parametrize("name", ["eyelid", "Rigid", "egg number", "body mass index"])
def test_a_name_that_only_looks_like_an_identifier(name, tmp_path):
    assert name in load(tmp_path, with_column(CLEAN, name, [4, 7, 9, 12])).attributes


@pytest.mark.parametrize(
    "form", ["1{}.03.2020", "2020-0{}", "0{}/2020", "{} May 2020", "May {}, 2020", "{}-Jun-20"]
)
def test_dates_are_left_out_and_settle_no_decimal_mark(form, tmp_path):
    dates = [f'"{form.format(day)}"' for day in (1, 1, 2, 2)]
    traits = with_column(SAVED["thousands"].replace("28.5", "28-29"), "checked", dates)
    data = load(tmp_path, traits, with_column(FEATURES, "when", dates[:3]))
    np.testing.assert_allclose(data.attributes, EXPECTED)
    assert data.train.X.tolist() == [[1.5, 2], [3, 4], [5, 6]]


def test_a_spreadsheets_day_counts_are_dates_only_under_such_a_name(tmp_path):
    days = [45366, 45402, 45433, 45465]
    for name, kept in {
        "Date seen": False,
        "checked": False,
        "Max recorded mass": True,
        "Validated": True,
    }.items():
        assert (name in load(tmp_path, with_column(CLEAN, name, days)).attributes) == kept


def test_fractions_are_measurements_under_any_name(tmp_path):
    values = [0.5, 1.25, 0.75, 2]
    data = load(tmp_path, with_column(CLEAN, "NO", values), with_column(FEATURES, "index", values[:3]))
    assert ("NO" in data.attributes, data.train.X[:, 2].tolist()) == (True, values[:3])


def test_graded_signs_are_categories(tmp_path):
    data = load(tmp_path, with_column(CLEAN, "growth", ["+", "-", "++", "+"]))
    assert data.attributes.filter(like="growth").to_numpy().tolist() == [
        [0, 0, 1],
        [0, 1, 0],
        [1, 0, 0],
        [0, 0, 1],
    ]


def test_a_workbook_with_merged_cells_and_formatting_to_its_last_row(tmp_path):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in csv.reader(CLEAN.replace("notes\n", "notes\n,cm,g,,,\n").splitlines()):
        book.active.append(row)
    book.active.merge_cells("A1:A2")
    book.active.merge_cells("D4:D5")
    book.active.cell(1_048_576, 16_384).font = openpyxl.styles.Font(bold=True)
    book.save(file)
    np.testing.assert_allclose(load(tmp_path, file.getvalue(), name="traits.xlsx").attributes, EXPECTED)


def test_it_says_how_it_read(tmp_path):
    with pytest.warns(UserWarning, match="'notes' is left out: free text"):
        report = load(tmp_path).traits["read as"]
    assert report["length"] == "number, 6 to 51; 1 blank, taken as the average"
    assert report["webbed"] == "yes or no"
    assert report["colour"].startswith("categories: 'blue', 'brown', 'white'")


def test_a_very_wide_range_goes_on_a_log_scale(tmp_path):
    data = load(tmp_path, "name,grams\nGadwall,1\nIvory Gull,10\nGeai bleu é,10\nSwan,10000\n")
    np.testing.assert_allclose(data.attributes.grams, [0, 0.25, 0.25, 1])


def test_twins_by_what_can_be_learnt(tmp_path):
    with pytest.warns(UserWarning, match="cannot be told apart by them: 'Crow', 'Rook'"):
        load(
            tmp_path,
            "name,size,bald\nGadwall,1,no\nIvory Gull,2,no\nGeai bleu é,3,no\nCrow,4,no\nRook,4,yes\n",
        )


@pytest.mark.parametrize(
    ("traits", "features", "message"),
    [
        (CLEAN.replace("Gadwall", "Gadwal"), FEATURES, r"'GADWALL' \(did you mean 'Gadwal'\?\)"),
        (CLEAN + "gad wall,1,2,no,red,\n", FEATURES, "lists 'gad wall' twice, again in row 6"),
        (CLEAN + ",1,2,no,red,\n", FEATURES, "Row 6 .* no class"),
        (
            CLEAN.replace("28.5", "about 28"),
            FEATURES,
            "'length' holds numbers, but 'Geai bleu é' has 'about 28'",
        ),
        (CLEAN.replace("1250", "1.25 kg").replace("0,", "0 g,"), FEATURES, "numbers in g, but 'Gadwall'"),
        (SEMICOLONS.replace("28.5", "28").replace("1250", "1.250"), FEATURES, "thousands or a fraction"),
        (CLEAN.replace("1250", "1.25 kg"), FEATURES, "'weight' holds numbers, but 'Gadwall' has '1.25 kg'"),
        (
            "class,a,b\nGadwall,x,\nIvory Gull,,x\nGeai bleu é,x,x\nCrow,,\n",
            FEATURES,
            "row 5, 'Crow', has no traits",
        ),
        (
            "class,a,b\nGadwall,+,\nIvory Gull,,+\nGeai bleu é,+,+\nCrow,,\n",
            FEATURES,
            "'Crow', has no traits",
        ),
        ("class,a,b\nGadwall,x,no\nIvory Gull,,x\nGeai bleu é,x,x\nCrow,,\n", FEATURES, "'Crow', has no"),
        (CLEAN, FEATURES.replace("a,b", "a,a"), "more than one column called 'a'"),
        (CLEAN.replace("Loud near", "Loud, near"), FEATURES, "Row 2 .* 7 cells"),
        (CLEAN.replace("weight", "Length"), FEATURES, "more than one column"),
        ("trait,Gadwall,Ivory Gull\nsize,1,2\nlegs,2,3\n", FEATURES, "classes in columns"),
        (CLEAN.partition("\n")[0], FEATURES, "holds no table"),
        ("", FEATURES, "holds no table"),
        (CLEAN, FEATURES.replace(",3,", ",,"), "'a' in row 3 .* not a number"),
        (CLEAN, "Gadwall,1.5,2\nIvory Gull,3,4\n", "starts with numbers"),
        (CLEAN, "id,a\n250,2\n3,4\n", "needs a column called 'class'"),
        ("size,legs\n1,2\n3,2\n", FEATURES, "No column .* names the samples' classes"),
        (CLEAN, "a,b\n1,2\n3,4\n", "needs a column called 'class'"),
    ],
)
def test_what_cannot_be_read_is_named(traits, features, message, tmp_path):
    with pytest.raises(zk.InputError, match=message):
        load(tmp_path, traits, features)


def test_features_with_decimal_commas(tmp_path):
    data = load(
        tmp_path,
        features="Samples\n\n" + FEATURES.replace(",", ";").replace("1.5", "1,5").replace(";6", ";6.000"),
    )
    assert data.train.X.tolist() == [[1.5, 2], [3, 4], [5, 6000]]
    assert data.train.ids.tolist() == ["1", "2", "3"]


@given(st.floats(-1e9, 1e9), st.sampled_from([",.", ".,", " ,", "'."]))
def test_numbers_in_any_locale(value, marks):
    text = f"{value:,.2f}".translate(str.maketrans(",.", marks))
    assert read_number(text, None, "x") == (float(f"{value:.2f}"), "")

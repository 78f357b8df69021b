import functools
import http.server
import shutil
import threading
import zipfile

import hdf5storage
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import loadmat, savemat

import zsl_kit as zk

NAMES = ["zebra", "ant", "mole", "cat", "bee", "yak"]  # not sorted, as in the published CUB
LABELS = np.repeat(np.arange(1, 7), 5)
FEATURES = np.random.default_rng(0).random((8, 30))
ATT = np.random.default_rng(1).random((3, 6))


def write_folder(folder, save=savemat, **changes):
    rows = np.arange(1, 31, dtype=np.uint16)[:, None]
    held = rows[:20:5]
    meta = {
        "att": ATT,
        "original_att": 100 * ATT,
        "allclasses_names": np.array(NAMES, dtype=object)[:, None],
        "trainval_loc": np.setdiff1d(rows[:20], held)[:, None],
        "train_loc": rows[:15],
        "val_loc": rows[15:],
        "test_seen_loc": held,
        "test_unseen_loc": rows[20:],
    } | changes
    folder.mkdir(parents=True, exist_ok=True)
    save(str(folder / "att_splits.mat"), {key: value for key, value in meta.items() if value is not None})
    save(str(folder / "res101.mat"), {"features": FEATURES, "labels": LABELS[:, None]})
    return folder


def test_hangul_is_a_fair_zero_shot_task(hangul):
    assert (len(hangul.seen_classes), len(hangul.unseen_classes)) == (120, 30)
    assert (hangul.attributes.sum(axis=1) == 3).all()
    assert not hangul.attributes.duplicated().any()
    assert hangul.attributes.loc[hangul.seen_classes].any().all()
    fonts = [{name.split("/")[1] for name in split.ids} for split in (hangul.train, hangul.test)]
    assert not fonts[0] & fonts[1]
    assert all(name.isascii() for name in hangul.attributes.index)
    assert hangul.train.image(0).size == (20, 20)


@pytest.mark.parametrize("save", [savemat, hdf5storage.savemat], ids=["v5", "v7.3"])
def test_xlsa17_is_read_from_one_and_in_the_right_orientation(tmp_path, save):
    data = zk.load_dataset(write_folder(tmp_path, save))
    assert data.attributes.index.tolist() == NAMES
    np.testing.assert_array_equal(data.attributes, ATT.T)
    np.testing.assert_allclose(data.train.X[0], FEATURES[:, 1], rtol=1e-6)
    assert data.train.y[0] == "zebra"
    assert data.unseen_classes.tolist() == ["bee", "yak"]
    assert (len(data.train), len(data.test_seen), len(data.test_unseen)) == (16, 4, 10)
    assert data.train.image(0) is None


def test_names_come_from_text_files_or_numbers(tmp_path):
    write_folder(tmp_path, allclasses_names=None)
    assert zk.load_dataset(tmp_path).attributes.index[0] == "class_001"
    (tmp_path / "allclasses.txt").write_bytes(("\ufeff" + " \r\n\r\n".join(NAMES)).encode())
    (tmp_path / "attributes.txt").write_text("1 red\n2 big\n3 4 legs\n")
    table = zk.load_dataset(tmp_path).attributes
    assert (table.index.tolist(), table.columns.tolist()) == (NAMES, ["red", "big", "4 legs"])
    (tmp_path / "allclasses.txt").write_text("\n".join(["Classes", *NAMES]))
    with pytest.raises(zk.InputError, match="names 7 classes but att has 6"):
        zk.load_dataset(tmp_path)


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"trainval_loc": np.arange(1, 31)}, "14 test rows"), ({"trainval_loc": None}, "no trainval_loc")],
)
def test_test_rows_never_reach_training(tmp_path, changes, message):
    clean = zk.load_dataset(write_folder(tmp_path / "clean"))
    with pytest.warns(UserWarning, match=message):
        assert zk.load_dataset(write_folder(tmp_path / "odd", **changes)).fingerprint == clean.fingerprint


def test_a_missing_split_is_derived_and_announced(tmp_path):
    write_folder(tmp_path, trainval_loc=None, test_seen_loc=None, test_unseen_loc=None)
    with pytest.warns(UserWarning, match="seed 0"):
        first, second = zk.load_dataset(tmp_path), zk.load_dataset(tmp_path)
    assert len(first.unseen_classes) == 2
    assert first.fingerprint == second.fingerprint
    assert not set(first.train.ids) & set(first.test.ids)


@pytest.mark.parametrize("file", ["res101.mat", "att_splits.mat"])
@pytest.mark.parametrize("share", [0, 0.05, 0.5, 0.99])
def test_a_truncated_file_is_named(tmp_path, file, share):
    path = write_folder(tmp_path) / file
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(zk.InputError, match=f"{file}.*cut short"):
        zk.load_dataset(tmp_path)


def test_other_broken_sources(tmp_path):
    with pytest.raises(zk.InputError, match="Did you mean 'hangul'"):
        zk.load_dataset("hangool")
    with pytest.raises(zk.InputError, match="lacks res101.mat and att_splits.mat"):
        zk.load_dataset(tmp_path)
    with pytest.raises(zk.InputError, match="test_seen_loc.*from 1 to 30"):
        zk.load_dataset(write_folder(tmp_path, test_seen_loc=np.array([0, 5])))


@pytest.fixture
def archive(tmp_path, monkeypatch):
    monkeypatch.setenv("ZSL_KIT_CACHE", str(tmp_path / "cache"))
    (tmp_path / "site").mkdir()
    with zipfile.ZipFile(tmp_path / "site/xlsa17.zip", "w") as zipped:
        for name in ("CUB", "AWA2"):
            for file in write_folder(tmp_path / "source").iterdir():
                zipped.write(file, f"xlsa17/data/{name}/{file.name}")
    return tmp_path / "site/xlsa17.zip"


@pytest.fixture
def server(archive):
    requests = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *args):
            requests.append(self.path)

    with http.server.HTTPServer(
        ("127.0.0.1", 0), functools.partial(Handler, directory=archive.parent)
    ) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{httpd.server_port}", requests
        httpd.shutdown()


def test_benchmarks_are_downloaded_once(server, monkeypatch, capsys):
    monkeypatch.setenv("ZSL_KIT_ARCHIVE", f"{server[0]}/xlsa17.zip")
    assert [zk.load_dataset(name).name for name in ("CUB", "AwA2", "cub")] == ["CUB", "AWA2", "CUB"]
    assert server[1] == ["/xlsa17.zip"]
    assert "100%" in capsys.readouterr().err


def test_a_bad_download_is_not_kept(server, archive):
    (archive.parent / "login").write_text("<html>Please log in</html>")
    with pytest.raises(zk.InputError, match="Could not download"):
        zk.load_dataset("CUB", archive=f"{server[0]}/missing.zip")
    with pytest.raises(zk.InputError, match="not a zip file"):
        zk.load_dataset("CUB", archive=f"{server[0]}/login")
    assert len(zk.load_dataset("CUB", archive=f"{server[0]}/xlsa17.zip").train) == 16


def test_a_local_archive(archive):
    assert len(zk.load_dataset("CUB", archive=archive).train) == 16
    with pytest.raises(zk.InputError, match="Could not take SUN"):
        zk.load_dataset("SUN", archive=archive)
    assert archive.exists()


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("CUB", (150, 50, 7057)),
        ("AWA1", (40, 10, 19832)),
        ("AWA2", (40, 10, 23527)),
        ("SUN", (645, 72, 10320)),
        ("APY", (20, 12, 5932)),
    ],
)
def test_published_split_files(real_data, tmp_path, name, sizes):
    """The features are not at hand, so the labels are made up to fit each split."""
    shutil.copy(real_data / "splits" / name / "att_splits.mat", tmp_path)
    meta = loadmat(tmp_path / "att_splits.mat")
    train, seen, unseen = (
        meta[f"{key}_loc"].ravel().astype(int) - 1 for key in ("trainval", "test_seen", "test_unseen")
    )
    labels = 1 + np.arange(len(train) + len(seen) + len(unseen))
    labels[train], labels[seen] = 1 + np.arange(len(train)) % sizes[0], 1
    labels[unseen] = 1 + sizes[0] + np.arange(len(unseen)) % sizes[1]
    savemat(tmp_path / "res101.mat", {"features": np.tile(np.arange(len(labels)), (2, 1)), "labels": labels})
    data = zk.load_dataset(tmp_path)
    assert (len(data.seen_classes), len(data.unseen_classes), len(data.train)) == sizes
    np.testing.assert_array_equal(data.train.X[:, 0], train)
    assert data.attributes.index[0] == meta["allclasses_names"][0, 0][0]


def test_flowers(real_data):
    data = zk.load_dataset(real_data / "FLO")
    assert (len(data.train), len(data.test_seen), len(data.test_unseen)) == (5631, 1403, 1155)
    assert data.attributes.index[0] == "pink primrose"
    assert not set(data.train.ids) & set(data.test.ids)


def test_the_fingerprint_follows_features_labels_and_attributes(toy):
    def fingerprint(X=toy.train.X, y=toy.train.y, table=toy.attributes):
        return zk.Dataset.from_arrays(X, y, table, toy.test.X, toy.test.y).fingerprint

    assert fingerprint() == fingerprint(table=toy.attributes[::-1]) == toy.fingerprint
    others = {
        fingerprint(X=toy.train.X + 1),
        fingerprint(y=toy.train.y[::-1]),
        fingerprint(table=2 * toy.attributes),
    }
    assert len(others | {toy.fingerprint}) == 4


def test_held_out_data_holds_training_samples_only(toy):
    part = toy.held_out()
    assert sorted([*part.train.ids, *part.test.ids]) == sorted(toy.train.ids)
    assert set(part.unseen_classes) < set(toy.seen_classes)


@given(st.lists(st.integers(1, 12), min_size=4, max_size=25), st.integers(0, 99))
def test_held_out_classes(counts, seed):
    y = np.random.default_rng(seed).permutation(np.repeat(np.arange(len(counts)), counts))
    held = []
    for train, test in zk.HeldOutClasses(2, random_state=seed).split(y, pd.Series(y)):
        assert sorted([*train, *test]) == list(range(len(y)))
        held.append(set(y) - set(y[train]))
        assert len(held[-1]) == max(2, round(len(counts) / 5))
        spare = {c: counts[c] for c in set(y[train]) if counts[c] > 1}
        assert all(c in y[test] for c, n in spare.items() if n >= 5)
        assert abs(np.isin(y[test], list(spare)).sum() - sum(spare.values()) / 5) < 1
    assert not held[0] & held[1]

"""From a folder of photos to names."""

import json
import shutil
import struct
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import command
from PIL import Image, ImageOps
from tiny_models import tiny_backbone

import zsl_kit as zk
from zsl_kit.analysis.scores import harmonic_mean, mean_class_accuracy
from zsl_kit.data.photos import extraction
from zsl_kit.data.photos.backbones import Backbone, load_backbone
from zsl_kit.data.photos.files import open_photo

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
NAMES = ["=1+1", "<script>alert(1)<script>", *(f"kind {i}" for i in range(14))]
PATTERNS = np.array([[i >> bit & 1 for bit in range(4)] for i in range(16)])
UNSEEN = [6, 11]


def photo(kind, rng):
    """A class's four traits say which corners are dark."""
    levels = 200 - 130 * np.kron(PATTERNS[kind].reshape(2, 2), np.ones((16, 16)))[..., None]
    return Image.fromarray((levels + rng.normal(0, 15, (32, 32, 3))).clip(0, 255).astype(np.uint8))


@pytest.fixture
def folder(tmp_path):
    rng = np.random.default_rng(0)
    for kind, name in enumerate(NAMES):
        for place, n in (("own/photos", 0 if kind in UNSEEN else 6), ("new", 2)):
            for i in range(n):
                (tmp_path / place / name).mkdir(parents=True, exist_ok=True)
                photo(kind, rng).save(tmp_path / place / name / f"{i}.png")
    traits = pd.DataFrame(np.where(PATTERNS, "yes", "no"), NAMES, ["a", "b", "c", "<b>d"])
    traits.to_csv(tmp_path / "own/traits.csv", index_label="kind")
    return tmp_path / "own"


def counting(monkeypatch, stop_after=None):
    seen, real = [], Backbone.__call__

    def call(self, pixels):
        if len(seen) == stop_after:
            raise KeyboardInterrupt
        seen.append(len(pixels))
        return real(self, pixels)

    monkeypatch.setattr(Backbone, "__call__", call)
    return seen


def test_run_then_predict(folder, tmp_path, page):
    done = command("run", "--dataset", "own", "--backbone", "pixels", "--out", "run", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "estimated, not tested" in done.stdout
    result = json.loads((tmp_path / "run/result.json").read_text())
    estimate = zk.estimate(zk.Kriging(), zk.load_dataset(folder, backbone="pixels"))
    assert (result["scores"], result["spread"]) == (estimate.to_dict(), estimate.spread)

    page.on("dialog", lambda dialog: pytest.fail("a class name ran as a script"))
    page.goto((tmp_path / "run/report.html").as_uri())
    assert "These are estimates" in page.inner_text("body")
    assert "<b>d" in page.inner_text("body")

    shutil.copy(tmp_path / "new/kind 0/0.png", tmp_path / "=A1.png")
    predict = ("predict", "run/model.safetensors", "new", "=A1.png", "--out", "names.csv")
    assert command(*predict, cwd=tmp_path).returncode == 0
    table = pd.read_csv(tmp_path / "names.csv")
    assert table.columns[:6].tolist() == [
        "file",
        "prediction",
        "probability",
        "seen",
        "prediction_2",
        "probability_2",
    ]
    assert table.file.iloc[-1] == "'=A1.png"
    true = table.file[:-1].map(lambda file: Path(file).parent.name).replace("=1+1", "'=1+1")
    assert (table.prediction[:-1] == true).mean() > 0.9
    assert set(table.prediction[~table.seen]) == {NAMES[i] for i in UNSEEN}
    assert "exists" in command(*predict, cwd=tmp_path).stderr


def test_any_kind_of_picture_gives_the_same_features(tmp_path):
    plain = Image.fromarray(np.kron([[255, 40], [120, 200]], np.ones((24, 24))).astype(np.uint8))
    plain.convert("RGB").save(tmp_path / "0.png")
    plain.save(tmp_path / "grey.bmp")
    plain.convert("CMYK").save(tmp_path / "cmyk.JPG", quality=98)
    Image.fromarray(np.asarray(plain).astype(np.uint16) * 257).save(tmp_path / "16 bits.png")
    Image.merge("LA", [plain.point(lambda v: v % 255), plain.point(lambda v: 255 * (v < 255))]).save(
        tmp_path / "clear.png"
    )
    (exif := Image.Exif())[0x0112] = 6
    plain.rotate(90).save(tmp_path / "turned.jpg", exif=exif, quality=98)
    X, kept, skipped = extraction.extract(sorted(tmp_path.glob("*.*")), load_backbone("pixels"))
    assert (len(kept), skipped) == (6, {})
    assert np.abs(X - X[0]).max() < 0.03


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
def test_every_orientation_is_turned_as_pillow_turns_it(suffix, tmp_path):
    picture = Image.fromarray(np.random.default_rng(0).integers(256, size=(8, 12, 3), dtype=np.uint8))
    for orientation in range(1, 9):
        (exif := Image.Exif())[0x0112] = orientation
        picture.save(path := tmp_path / f"{orientation}.{suffix}", exif=exif)
        with Image.open(path) as image:
            assert np.array_equal(open_photo(path, 100), ImageOps.exif_transpose(image))


def test_a_mistyped_exif_tag_does_no_harm(tmp_path):
    tags = struct.pack("<HHIHH", 0x0112, 3, 1, 6, 0) + struct.pack("<HHI4s", 0x0128, 2, 2, b"2")
    exif = b"Exif\0\0II*\0\x08\0\0\0\x02\0" + tags + b"\0\0\0\0"
    Image.new("RGB", (12, 8)).save(tmp_path / "odd.jpg", exif=exif)
    assert open_photo(tmp_path / "odd.jpg", 100).size == (8, 12)


def test_bad_files_are_listed_and_skipped(folder):
    header = b"IHDR" + struct.pack(">IIBBBBB", 60_000, 60_000, 8, 2, 0, 0, 0)
    huge = b"\x89PNG\r\n\x1a\n\0\0\0\r" + header + struct.pack(">I", zlib.crc32(header)) + b"\0\0\0\0IDAT"
    home = folder / "photos/kind 0"
    files = {
        "huge.png": huge,
        "cut.png": (home / "0.png").read_bytes()[:500],
        "a.txt": b"a",
        ".DS_Store": b"a",
    }
    for name, content in files.items():
        (home / name).write_bytes(content)
    shutil.copy(home / "0.png", folder / "photos/loose.png")
    with pytest.warns(
        UserWarning, match=r"(?s)4 file.*a.txt \(not a photo.*cut.png \(damaged.*huge.png \(too large.*loose"
    ):
        data = zk.load_dataset(folder, backbone="pixels")
    assert len(data.train) == 84
    assert data.train.image(0).size == (32, 32)
    assert "<img" in zk.explore.samples(data.train).data


def test_the_cache_resumes_and_goes_by_content(folder, monkeypatch):
    batches = counting(monkeypatch, stop_after=1)
    with pytest.raises(KeyboardInterrupt):
        zk.load_dataset(folder, backbone="pixels")
    batches.append(0)
    first = zk.load_dataset(folder, backbone="pixels")
    assert sum(batches) == 84
    (folder / "photos/kind 0/0.png").rename(folder / "photos/kind 0/00.png")
    assert zk.load_dataset(folder, backbone="pixels").fingerprint == first.fingerprint
    assert sum(batches) == 84
    photo(2, np.random.default_rng(9)).save(folder / "photos/kind 0/1.png")
    assert zk.load_dataset(folder, backbone="pixels").fingerprint != first.fingerprint
    assert sum(batches) == 85


def test_names_are_checked_before_any_photo(folder, monkeypatch):
    batches = counting(monkeypatch)
    (folder / "photos/kind 13").rename(folder / "photos/kidn 13")
    with pytest.raises(zk.InputError, match="did you mean 'kind 13'"):
        zk.load_dataset(folder, backbone="pixels")
    assert batches == []


def test_a_model_insists_on_its_own_features(folder, tmp_path, toy):
    data, new = zk.load_dataset(folder, backbone=tiny_backbone(tmp_path / "net")), tmp_path / "new"
    zk.fit_on(zk.ESZSL(), data).save(saved := tmp_path / "model")
    names = zk.predict(saved, new)
    (tmp_path / "net").rename(tmp_path / "moved")
    pd.testing.assert_frame_equal(zk.predict(saved, new, backbone=tmp_path / "moved"), names)
    tiny_backbone(tmp_path / "net", seed=1)
    with pytest.raises(zk.InputError, match="not the backbone that this model was trained with"):
        zk.predict(saved, new)
    with pytest.raises(zk.InputError, match="Give it photos"):
        zk.predict(saved, folder / "traits.csv")
    for other in (
        zk.fit_on(zk.ESZSL(), toy),
        zk.ESZSL().fit(2 * data.train.X, data.train.y, data.attributes),
    ):
        with pytest.raises(zk.InputError, match="no backbone"):
            zk.predict(other, new)


def test_a_table_of_features_is_matched_by_column(toy, tmp_path):
    zk.course.write_example(toy, tmp_path / "own")
    model = zk.fit_on(zk.Kriging(), zk.load_dataset(tmp_path / "own"))
    new = pd.DataFrame(toy.test.X).add_prefix("X").iloc[:, ::-1].assign(extra=1.0, file="mine")
    new.to_csv(tmp_path / "new.csv", index=False)
    names = zk.predict(model, tmp_path / "new.csv", top=1)
    assert names.prediction.tolist() == model.predict(toy.test.X).tolist()
    assert set(names.file) == {"mine"}
    new.drop(columns="X3").to_csv(tmp_path / "new.csv")
    with pytest.raises(zk.InputError, match="lacks the columns 'x3'"):
        zk.predict(model, tmp_path / "new.csv")


def test_added_classes_are_read_as_the_first_were(folder, tmp_path):
    everything = zk.load_dataset(folder, backbone="pixels").attributes
    shutil.copy(folder / "traits.csv", grown := tmp_path / "grown.csv")
    pd.read_csv(grown).drop(UNSEEN).to_csv(folder / "traits.csv", index=False)
    zk.fit_on(zk.Kriging(), zk.load_dataset(folder, backbone="pixels")).save(saved := tmp_path / "model")
    typed = {"kind 4": {"A": "No", "b": True, "c": "y", "<b>d": 0}}
    for rows in (grown, typed, pd.read_csv(grown, index_col=0).iloc[UNSEEN]):
        model = zk.load_model(saved).add_classes(rows)
        assert model.attributes_.loc["kind 4"].tolist() == everything.loc["kind 4"].tolist()
        assert zk.predict(model, tmp_path / "new/kind 4").prediction.tolist() == ["kind 4"] * 2
    with pytest.raises(zk.InputError, match="'KIND_4' already"):
        model.add_classes({"KIND_4": typed["kind 4"]})
    with pytest.raises(zk.InputError, match="'maybe'"):
        model.add_classes({"other": typed["kind 4"] | {"b": "maybe"}})


def test_attributes_that_were_changed_lose_their_readings(folder):
    data = zk.load_dataset(folder, backbone="pixels@8")
    model = zk.ESZSL().fit(data.train.X, data.train.y, 2 * data.attributes + 1, origin=data.origin)
    assert model.add_classes({"new": [1, 3, 2, 3]}).attributes_.loc["new"].tolist() == [1, 3, 2, 3]


def test_an_estimates_folds_share_no_sample_with_training(toy):
    doubled = zk.Dataset.from_arrays(
        np.r_[toy.train.X, toy.train.X[::3]], np.r_[toy.train.y, toy.train.y[::3]], toy.attributes
    )
    folds = list(doubled.folds(5, 3))
    hidden = [name for fold in folds for name in np.unique(fold.test_unseen.y)]
    assert sorted(hidden) == toy.seen_classes.tolist()
    assert not any(np.isin(fold.test.X[:, 0], fold.train.X[:, 0]).any() for fold in folds)


@pytest.mark.full
def test_birds_at_the_defaults(real_data):
    data = zk.load_dataset(real_data / "birds")
    names = zk.predict(zk.fit_on(zk.Kriging(), data), real_data / "birds/to_identify")
    true = names.file.map(lambda file: Path(file).parent.name)
    seen = true.isin(data.seen_classes)
    assert harmonic_mean(*(mean_class_accuracy(true[r], names.prediction[r]) for r in (seen, ~seen))) > 50


def test_photo_models_from_every_release_still_read_photos_and_traits(tmp_path):
    for kind in (6, 7):
        photo(kind, np.random.default_rng(kind)).save(tmp_path / f"{kind}.png")
    model = zk.load_model(Path(__file__).parent / "stored/format_1/photos.safetensors")
    model.add_classes({"k6": {"a": "no", "b": "dark", "c": "30 cm", "d": 0}})
    assert model.attributes_.loc["k6"].tolist() == [0, 1, 0, 1, 0]
    assert zk.predict(model, tmp_path).prediction.tolist() == ["k6", "k7"]

"""The layouts of a user's folder, classes that have only names, and the grocery photos."""

import functools
import http.server
import io
import shutil
import threading
import zipfile

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from tiny_models import tiny_backbone

import zsl_kit as zk
from zsl_kit.data import grocery
from zsl_kit.data.photos.backbones import load_backbone
from zsl_kit.data.photos.extraction import extract_texts
from zsl_kit.data.tables.additions import new_classes

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SEEN = ["Blue Jay", "Gadwall", "Ivory Gull", "Bobolink"]
NAMES = [*SEEN, "Least Tern"]
TRAITS = "species,size\n" + "".join(f"{name},{i}.5\n" for i, name in enumerate(NAMES))
PHOTOS = [f"photos/{name}/0.png" for name in SEEN]
RNG = np.random.default_rng(0)


@pytest.fixture(scope="module")
def siglip(tmp_path_factory):
    return tiny_backbone(tmp_path_factory.mktemp("siglip"), kind="Siglip")


def picture():
    Image.fromarray(RNG.integers(256, size=(8, 8, 3), dtype=np.uint8)).save(file := io.BytesIO(), "png")
    return file.getvalue()


def load(folder, photos=PHOTOS, files=None, backbone="pixels@8", **options):
    texts = {name: text.encode() for name, text in ({"traits.csv": TRAITS} | (files or {})).items() if text}
    for name, content in (texts | {name: picture() for name in photos}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return zk.load_dataset(folder, backbone=backbone, **options)


def labels(pattern):
    return "label,image\n" + "".join(f"{name},{pattern.format(i)}\n" for i, name in enumerate(SEEN))


@pytest.mark.parametrize(
    ("pattern", "files"),
    [
        ("Train/{name}/0.png", {}),
        ("photos/train/{name}/0.png", {}),
        ("images/00{i}.{name}/0.png", {}),
        ("photos/{i}.png", {"labels.csv": labels("{}.png")}),
        ("photos/{i}.png", {"photos/labels.csv": labels("{}")}),
        ("photos/day {i}/{i}.png", {"labels.csv": labels("photos\\day {0}\\{0}.PNG")}),
        ("train/{i}.png", {"train.csv": labels("{}.png")}),
        ("{i}.png", {"labels.csv": labels("{}.png")}),
    ],
)
def test_layouts_of_training_photos(pattern, files, tmp_path):
    photos = [pattern.format(i=i, name=name.replace(" ", "_")) for i, name in enumerate(SEEN)]
    data = load(tmp_path, photos, files)
    assert data.unseen_classes.tolist() == ["Least Tern"]
    for i, name in enumerate(data.train.y):
        assert np.array_equal(data.train.image(i), Image.open(tmp_path / photos[SEEN.index(name)]))


@pytest.mark.parametrize(
    ("photos", "files"),
    [
        (["test/gadwall/0.png", "test/least_tern/0.png"], {}),
        (["val/gadwall/0.png", "val/least_tern/0.png"], {}),
        (["test/a.png", "test/b.png"], {"test.csv": "file,class\na.png,Gadwall\nb.png,Least Tern"}),
    ],
)
def test_photos_to_test_on_and_to_pool(photos, files, tmp_path):
    data = load(tmp_path, [*PHOTOS, *photos, "unlabeled/a.png", "unlabeled/more/b.png"], files)
    assert (len(data.train), data.test_seen.y.tolist(), data.test_unseen.y.tolist()) == (
        4,
        ["Gadwall"],
        ["Least Tern"],
    )
    assert np.array_equal(data.test.image(1), Image.open(tmp_path / photos[1]))
    assert (data.unlabeled.y.tolist(), data.unlabeled.image(1).size) == (["", ""], (8, 8))


def test_tables_to_test_on_and_to_pool(tmp_path):
    files = {
        "train.csv": "class,a,b\nGadwall,1.5,2\nBobolink,3,4\n",
        "test.csv": "b;class;a\n5,5;least tern;6\n2;Gadwall;1,5\n",
        "unlabeled.csv": "id,b,a\nx,7,8\n",
    }
    with pytest.warns(UserWarning, match="1 test samples.*copies of training"):
        data = load(tmp_path, [], files, backbone=None)
    assert (data.test_unseen.X.tolist(), data.test_unseen.y.tolist()) == ([[6, 5.5]], ["Least Tern"])
    assert (data.unlabeled.X.tolist(), data.unlabeled.ids.tolist()) == ([[8, 7]], ["x"])
    with pytest.warns(UserWarning, match="test.csv is no test set"):
        assert not len(load(tmp_path, [], {"test.csv": files["unlabeled.csv"]}, backbone=None).test)


@pytest.mark.parametrize(
    ("photos", "files", "message"),
    [
        ([*PHOTOS, "test/a.png"], {}, "no test set, since its photos have no classes"),
        ([*PHOTOS, "test/Gadwall/a.png", "val/Gadwall/a.png"], {}, "'val' in .* went unused"),
        (PHOTOS, {"unlabeled.csv": "a,b\n1,2"}, "'unlabeled.csv' in .* went unused"),
        ([f"photos/{i}.png" for i in range(5)], {"labels.csv": labels("{}")}, r"4.png \(not in labels.csv"),
    ],
)
def test_nothing_is_passed_over_in_silence(photos, files, message, tmp_path):
    with pytest.warns(UserWarning, match=message):
        load(tmp_path, photos, files)


@pytest.mark.parametrize(
    ("photos", "files", "message"),
    [
        ([*PHOTOS, "test/Least Turn/0.png"], {}, "did you mean 'Least Tern'"),
        (PHOTOS, {"test.csv": "class,a\nGadwall,1.5"}, "needs a column that names photos"),
        (["photos/0.png"], {}, "labels.csv"),
        (["photos/0.png"], {"labels.csv": labels("{}.png")}, "Row 3 .* '1.png', which is not in"),
        (["Gadwall/0.png"], {}, "Move them into"),
        ([], {}, "no photos to learn from, and pixels reads no text"),
        (PHOTOS, {"traits.csv": "\n".join(["class", *NAMES])}, "only names"),
        (
            PHOTOS,
            {"traits.csv": "", "birds.csv": TRAITS},
            "lacks the traits; it holds 'birds.csv', 'photos/'",
        ),
        ([], {"features.npz": "-"}, "'features.npz'.*Dataset.from_arrays"),
        ([], {"traits.csv": "", "classes.txt": "-", "predicates.txt": "-"}, "To make traits.csv"),
    ],
)
def test_a_refusal_says_what_was_found_and_what_to_do(photos, files, message, tmp_path):
    with pytest.raises(zk.InputError, match=message):
        load(tmp_path, photos, files)


@pytest.mark.parametrize("photos", [PHOTOS, []])
@pytest.mark.parametrize(
    ("name", "header"),
    [
        ("traits.csv", "class\n"),
        ("traits.csv", "My birds,\n\nCommon name,\n"),
        ("traits.csv", "bird\n"),
        ("traits.txt", ""),
    ],
)
def test_names_alone_describe_the_classes(name, header, photos, siglip, tmp_path):
    files = {"traits.csv": "", name: header + "\n".join(NAMES[::-1])}
    data = load(tmp_path, photos, files, siglip, prompt="the {name} bird")
    expected = extract_texts([f"the {name} bird" for name in NAMES], load_backbone(siglip))
    np.testing.assert_array_equal(data.text_features.loc[NAMES], expected)
    assert data.attributes.equals(data.text_features)
    assert (data.train.X.shape, len(data.attributes)) == ((len(photos), 32), 5)


def test_a_first_name_is_never_lost_as_the_header(siglip, tmp_path):
    with pytest.raises(zk.InputError, match="'Suriname', which may be a class"):
        load(tmp_path, files={"traits.csv": "\n".join(["Suriname", *NAMES])}, backbone=siglip)


def test_codes_describe_nothing(siglip, tmp_path):
    with pytest.warns(UserWarning, match="nothing describes the classes"):
        load(tmp_path, ["photos/sp. 1/0.png"], {"traits.csv": "class\nsp. 1\nsp. 2\nsp. 12"}, siglip)


def test_a_prompt_needs_a_place_for_the_name_and_a_reader(siglip, tmp_path):
    with pytest.raises(zk.InputError, match="where the class name goes"):
        load(tmp_path, backbone=siglip, prompt="a bird")
    with pytest.raises(zk.InputError, match="reads no text"):
        load(tmp_path, prompt="a {}")


def test_descriptions_become_attributes(siglip, tmp_path):
    table = pd.DataFrame(
        {"name": NAMES, "Description": ["blue crest. loud call", "a duck", "white", "dark", ""]}
    )
    data = load(tmp_path, files={"traits.csv": table.to_csv(index=False)}, backbone=siglip)
    crest, call, tern = extract_texts(["blue crest.", "loud call", "Least Tern"], load_backbone(siglip))
    for name, vector in {"Blue Jay": crest + call, "Least Tern": tern}.items():
        np.testing.assert_allclose(data.attributes.loc[name], vector / np.linalg.norm(vector), atol=1e-6)
    added, _ = new_classes({"Teal": {"description": "a duck"}}, data.attributes, data.origin)
    np.testing.assert_allclose(added.loc["Teal"], data.attributes.loc["Gadwall"])


@pytest.mark.parametrize("traits", [TRAITS, "\n".join(["class", *NAMES])])
def test_new_classes_from_names(traits, siglip, tmp_path):
    first = shutil.copytree(siglip, tmp_path / "first")
    data = load(tmp_path / "own", files={"traits.csv": traits}, backbone=first, prompt="a wild {}")
    moved = first.rename(tmp_path / "moved")
    (tmp_path / "more.csv").write_text("species\nGadwall\nLeast Tern\n")
    known, expected = data.attributes.loc[SEEN], data.text_features.loc[["Least Tern"]]
    blank = {"Least Tern": {"size": "?"}}
    for rows in (
        "Least Tern",
        ["Least Tern"],
        pd.DataFrame({"class": ["Least Tern"]}),
        tmp_path / "more.csv",
        blank,
    ):
        attributes, text = new_classes(rows, known, data.origin, moved)
        np.testing.assert_array_equal(text, expected)
        np.testing.assert_array_equal(attributes, [[np.nan]] if traits == TRAITS else expected)
        assert attributes.index.tolist() == text.index.tolist() == ["Least Tern"]
    with pytest.raises(zk.InputError, match="does not exist"):
        new_classes("Least Tern", known, data.origin)


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """A server with a small archive in the published layout, and a copy in which one photo was changed."""
    classes = "".join(f"Fruit-{i},{i},Fruit,0\n" for i in range(5))
    files = {"LICENSE": "MIT", "dataset/classes.csv": "name,id,kind,kind id\n" + classes}
    for part in ("train", "test"):
        photos = {f"{part}/{i}_{n}.png": i for i in range(5) for n in range(15)}
        files[f"dataset/{part}.txt"] = "".join(f"{file}, {i}, 0\n" for file, i in photos.items())
        files |= {f"dataset/{file}": picture() for file in photos}
    for name, changes in {"changed": {"dataset/test/2_0.png": picture()}, "whole": {}}.items():
        with zipfile.ZipFile(tmp_path / f"{name}.zip", "w") as archive:
            for file, content in (files | changes).items():
                archive.writestr(f"Store-abc/{file}", content)
    used = grocery._used_files(zipfile.Path(tmp_path / "whole.zip", "Store-abc/"))
    monkeypatch.setattr(grocery, "CONTENT_HASH", grocery._content_hash(used))
    requests = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

    with http.server.HTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(grocery, "PUBLISHED", f"http://127.0.0.1:{server.server_port}/whole.zip")
        yield requests
        server.shutdown()


def test_groceries_are_downloaded_once_and_checked_by_content(shop, siglip, monkeypatch):
    monkeypatch.setenv("ZSL_KIT_ARCHIVE", "xlsa17.zip")
    with pytest.raises(zk.InputError, match="content differs"):
        zk.load_dataset("grocery", archive=grocery.PUBLISHED.replace("whole", "changed"), backbone=siglip)
    data = zk.load_dataset("grocery", backbone=siglip)
    assert (len(data.train), len(data.test_seen), data.unseen_classes.tolist()) == (40, 40, ["Fruit-2"])
    assert data.test_unseen.ids.tolist() == [f"test/2_{n}.png" for n in (0, 1, 3, 4, 6, 7, 9, 10, 12, 13)]
    expected = extract_texts(["a photo of Fruit 2, a kind of Fruit."], load_backbone(siglip))
    np.testing.assert_array_equal(data.text_features.loc[["Fruit-2"]], expected)
    (data.train.folder / data.train.ids[0]).write_bytes(b"damaged")
    again = zk.load_dataset("Grocery", backbone=siglip)
    assert (again.fingerprint, again.train.image(0).size) == (data.fingerprint, (8, 8))
    assert shop == ["/changed.zip", "/whole.zip"]


def test_an_example_folder_of_groceries_has_photos_and_names(shop, siglip, tmp_path):
    data = zk.load_dataset("grocery", backbone=siglip)
    zk.course.write_example(data, tmp_path / "own")
    own = zk.load_dataset(tmp_path / "own", backbone=siglip, prompt="a photo of {}, a kind of Fruit.")
    assert sorted(own.train.X.tolist()) == sorted(data.train.X.tolist())
    assert own.attributes.equals(data.attributes)


def test_the_real_groceries_pass_the_check(real_data):
    folder = grocery.grocery_folder(real_data / "grocery.zip")
    assert len(list(folder.rglob("*.jpg"))) == 650 + 650 + 160

"""Backbones give the features that their own library gives, or are refused; and the cache keeps them whole."""

import json
import sqlite3
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file, save_file
from tiny_models import FAMILIES, tiny_backbone

import zsl_kit as zk
from zsl_kit.data.photos import hub, network
from zsl_kit.data.photos.backbones import load_backbone, recorded_backbone
from zsl_kit.data.photos.cache import FeatureCache
from zsl_kit.data.photos.extraction import extract, extract_texts

transformers = pytest.importorskip("transformers")
EXPECTED = {
    "Dinov2": lambda model, x: model(**x).pooler_output,
    "ViT": lambda model, x: model(**x).last_hidden_state[:, 0],
    "ViTMAE": lambda model, x: model(**x).last_hidden_state[:, 0],
    "IJepa": lambda model, x: model(**x).last_hidden_state.mean(1),
    "Segformer": lambda model, x: model(**x).last_hidden_state.mean((2, 3)),
    "PoolFormer": lambda model, x: model(**x).last_hidden_state.mean((2, 3)),
    "MobileViT": lambda model, x: model(**x).pooler_output,
    "Siglip": lambda model, x: model.vision_model(**x).pooler_output,
    "CLIP": lambda model, x: model.visual_projection(model.vision_model(**x).pooler_output),
}


@pytest.fixture
def photos(tmp_path):
    rng = np.random.default_rng(0)
    for i in range(5):
        blocks = Image.fromarray(rng.integers(256, size=(3, 4, 3), dtype=np.uint8))
        blocks.resize((60, 44 + 4 * i)).save(tmp_path / f"{i}.png")
    return sorted(tmp_path.glob("*.png"))


def use_precision(monkeypatch, precision):
    monkeypatch.setattr(network, "pick_precision", lambda *_: precision)


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-3), ("bfloat16", 0.1)])
@pytest.mark.parametrize("kind", FAMILIES)
def test_each_family_gives_what_transformers_gives(kind, precision, tolerance, photos, tmp_path, monkeypatch):
    use_precision(monkeypatch, precision)
    path = tiny_backbone(tmp_path / "net", kind=kind)
    model = transformers.AutoModel.from_pretrained(path, **({"mask_ratio": 0.0} if kind == "ViTMAE" else {}))
    inputs = transformers.AutoImageProcessor.from_pretrained(path)(
        list(map(Image.open, photos)), return_tensors="pt"
    )
    expected = EXPECTED[kind](model.eval(), inputs).detach().numpy()
    X, _, _ = extract(photos, load_backbone(path, "cpu"))
    assert np.linalg.norm(X - expected) < tolerance * np.linalg.norm(expected - expected.mean(0))
    monkeypatch.setenv("ZSL_KIT_CACHE", str(tmp_path / "another cache"))
    np.testing.assert_array_equal(extract(photos, load_backbone(path, "cpu"))[0], X)


@pytest.mark.parametrize("kind", ["Siglip", "CLIP"])
def test_texts_and_photos_meet_as_in_the_model_itself(kind, photos, tmp_path, monkeypatch):
    use_precision(monkeypatch, "float32")
    path, texts = tiny_backbone(tmp_path / "net", kind=kind), ["a jay", "a long " * 20 + "gull"]
    backbone = load_backbone(path, "cpu")
    tokenizer = transformers.AutoTokenizer.from_pretrained(path)
    tokens = tokenizer(texts, padding="max_length", truncation=True, max_length=48, return_tensors="pt")
    inputs = transformers.AutoImageProcessor.from_pretrained(path)(Image.open(photos[0]), return_tensors="pt")
    output = transformers.AutoModel.from_pretrained(path)(**tokens, **inputs)
    pairs = (
        (extract_texts(texts, backbone), output.text_embeds),
        (extract(photos[:1], backbone)[0], output.image_embeds),
    )
    for ours, theirs in pairs:
        np.testing.assert_allclose(
            ours / np.linalg.norm(ours, axis=1, keepdims=True), theirs.detach(), atol=1e-5
        )


def test_bfloat16_is_given_up_where_it_loses_too_much(tmp_path, monkeypatch):
    use_precision(monkeypatch, "bfloat16")
    path = tiny_backbone(tmp_path / "net")
    assert load_backbone(path, "cpu").network.model.dtype == torch.bfloat16
    weights = load_file(path / "model.safetensors")
    weights["dinov2.layernorm.bias"] += 500  # which leaves bfloat16 no digits for the photo
    save_file(weights, path / "model.safetensors", {"format": "pt"})
    assert load_backbone(path, "cpu").network.model.dtype == torch.float32


def test_a_size_after_the_name_takes_the_whole_photo(photos, tmp_path, monkeypatch):
    use_precision(monkeypatch, "float32")
    path = tiny_backbone(tmp_path / "net", kind="Siglip")
    pixels = np.asarray(Image.open(photos[0]).resize((48, 48), Image.Resampling.BICUBIC)) / 127.5 - 1
    x = torch.tensor(pixels).float().permute(2, 0, 1)[None]
    expected = transformers.AutoModel.from_pretrained(path).vision_model(x, interpolate_pos_encoding=True)
    X, _, _ = extract(photos[:1], load_backbone(f"{path}@48", "cpu"))
    np.testing.assert_allclose(X, expected.pooler_output.detach(), atol=1e-4)


def test_a_processor_is_found_where_save_pretrained_puts_it_and_is_never_guessed(photos, tmp_path):
    path = tiny_backbone(tmp_path / "net", kind="Siglip")
    X, _, _ = extract(photos, load_backbone(path))
    settings = json.loads((path / "preprocessor_config.json").read_text())
    (path / "preprocessor_config.json").unlink()
    with pytest.raises(zk.InputError, match="no image processor"):
        load_backbone(path)
    (path / "processor_config.json").write_text(json.dumps({"image_processor": settings}))
    np.testing.assert_array_equal(extract(photos, load_backbone(path))[0], X)


@pytest.mark.parametrize(
    ("kind", "lost"),
    [
        ("Dinov2", "mlp.fc1.weight"),
        ("Siglip", "head.probe"),
        ("CLIP", "visual_projection"),
        ("CLIP", "text_projection"),
    ],
)
def test_missing_weights_are_refused(kind, lost, photos, tmp_path):
    file = tiny_backbone(tmp_path / "net", kind=kind) / "model.safetensors"
    save_file({name: w for name, w in load_file(file).items() if lost not in name}, file, {"format": "pt"})
    with pytest.raises(zk.InputError, match=f"lacks the weights .*{lost}"):
        backbone = load_backbone(file.parent)
        extract(photos, backbone)
        extract_texts(["a jay"], backbone)


def test_a_changed_processor_is_another_backbone(tmp_path):
    record = load_backbone(path := tiny_backbone(tmp_path / "net")).record
    file = path / "preprocessor_config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"do_normalize": False}))
    with pytest.raises(zk.InputError, match="not the backbone"):
        recorded_backbone(record)


def test_the_first_recipe_stays_as_it_was(photos, tmp_path):
    (path := tiny_backbone(tmp_path / "net", kind="ViT")).joinpath("preprocessor_config.json").unlink()
    mean, std = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
    record = {"backbone": str(path), "side": 32, "recipe": 1, "weights": hub.content_hash(path, [mean, std])}
    pixels = (np.asarray(Image.open(photos[0]).resize((32, 32), Image.Resampling.BICUBIC)) / 255 - mean) / std
    output = transformers.AutoModel.from_pretrained(path)(torch.tensor(pixels).float().permute(2, 0, 1)[None])
    X, _, _ = extract(photos[:1], recorded_backbone(record))
    np.testing.assert_allclose(X, output.last_hidden_state[:, 0].detach(), atol=1e-4)


def test_a_device_that_is_not_there(tmp_path):
    with pytest.raises(zk.InputError, match="CUDA GPUs"):
        load_backbone(tmp_path, "cuda:99")


def test_the_size_of_a_download_is_said_before_it_starts(tmp_path, monkeypatch, capsys):
    sizes = {"model.safetensors": 812e6, "pytorch_model.bin": 812e6, "tokenizer.json": 2e6, "model.onnx": 9e8}

    said = []

    def snapshot(name, dry_run=False, allow_patterns=(), **_):
        if dry_run:
            return [
                SimpleNamespace(filename=f, file_size=size, will_download=True) for f, size in sizes.items()
            ]
        if "model*.safetensors*" in allow_patterns:
            said.append(capsys.readouterr().err)
        return tmp_path

    monkeypatch.setattr("huggingface_hub.snapshot_download", snapshot)
    with pytest.raises(zk.InputError, match="not a vision model"):
        hub.download("some/model", None)
    (tmp_path / "preprocessor_config.json").write_text('{"size": 224}')
    assert hub.download("some/model", None) == tmp_path
    assert said == ["Downloading the backbone some/model, once: 814 MB.\n"]


def test_a_damaged_cache_is_made_again(photos):
    backbone = load_backbone("pixels")
    X, file = extract(photos, backbone)[0], FeatureCache(backbone.identity).path
    sound, rng = file.read_bytes(), np.random.default_rng(0)
    pages = [sound[:start] + bytes(4096) + sound[start + 4096 :] for start in range(0, len(sound), 4096)]
    places = [*rng.integers(len(sound), size=30), *range(4096 - 90, 4096, 6)]  # the latter are in the schema
    flips = [sound[:at] + bytes([sound[at] ^ 64]) + sound[at + 1 :] for at in places]
    for damaged in [*pages, *flips, sound[:5000], b"not a database"]:
        file.write_bytes(damaged)
        np.testing.assert_array_equal(extract(photos, backbone)[0], X)


@pytest.mark.parametrize(
    ("pragma", "cause"), [("max_page_count = 3", "disk is full"), ("query_only = 1", "readonly")]
)
def test_a_cache_that_cannot_be_written_is_named_and_kept(pragma, cause, photos, monkeypatch):
    backbone, connect = load_backbone("pixels"), sqlite3.connect
    X, _, _ = extract(photos[:1], backbone)

    def limited(*arguments, **options):
        (database := connect(*arguments, **options)).execute(f"PRAGMA {pragma}")
        return database

    monkeypatch.setattr(sqlite3, "connect", limited)
    with pytest.raises(zk.InputError, match=f"{cause}.*ZSL_KIT_CACHE"):
        extract(photos, backbone)
    np.testing.assert_array_equal(extract(photos[:1], backbone)[0], X)

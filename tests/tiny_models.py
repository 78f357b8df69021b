"""Random models of each family of backbone, small enough to make in a moment."""

import json
import string

import pytest
import torch

LAYERS = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 1, "num_attention_heads": 2}
VISION = LAYERS | {"image_size": 32, "patch_size": 8}
TEXT = LAYERS | {"vocab_size": 40, "max_position_embeddings": 48, "eos_token_id": 1, "bos_token_id": 0}
SQUARE = {"size": {"height": 32, "width": 32}}
CROPPED = {"size": {"shortest_edge": 40}, "crop_size": {"height": 32, "width": 32}}
STAGES = {"depths": [1, 1, 1, 1], "hidden_sizes": [8, 8, 16, 24]}
# The class that saves the checkpoint, its settings, and its processor's class and settings.
FAMILIES = {
    "Dinov2": ("Dinov2ForImageClassification", VISION, "Bit", CROPPED),
    "ViT": ("ViTForImageClassification", VISION, "ViT", SQUARE),
    "ViTMAE": ("ViTMAEModel", VISION, "ViT", SQUARE),
    "IJepa": ("IJepaModel", VISION, "ViT", SQUARE),
    "Segformer": ("SegformerModel", STAGES | {"num_attention_heads": [1, 1, 1, 1]}, "Segformer", SQUARE),
    "PoolFormer": ("PoolFormerModel", STAGES, "PoolFormer", CROPPED),
    "MobileViT": (
        "MobileViTModel",
        {"hidden_sizes": [8, 8, 8], "neck_hidden_sizes": [8] * 6 + [24], "initializer_range": 0.3},
        "MobileViT",
        CROPPED,
    ),
    "Siglip": ("SiglipModel", {"text_config": TEXT, "vision_config": VISION}, "Siglip", SQUARE),
    "CLIP": (
        "CLIPModel",
        {"text_config": TEXT, "vision_config": VISION, "projection_dim": 16},
        "CLIP",
        CROPPED,
    ),
}


def tiny_backbone(path, seed=0, kind="Dinov2"):
    """Save a model with its processor and, if it reads text, a tokenizer that has a token for each letter."""
    transformers = pytest.importorskip("transformers")
    model, settings, processor, sizes = FAMILIES[kind]
    torch.manual_seed(seed)
    getattr(transformers, model)(getattr(transformers, f"{kind}Config")(**settings)).save_pretrained(path)
    processing = sizes | {"image_processor_type": f"{processor}ImageProcessor"}
    (path / "preprocessor_config.json").write_text(json.dumps(processing))
    if "text_config" in settings:
        from tokenizers import Tokenizer, models, normalizers, processors

        tokens = ["<unk>", "</s>", *string.ascii_lowercase, *string.digits, " "]
        letters = Tokenizer(models.BPE({token: i for i, token in enumerate(tokens)}, [], unk_token="<unk>"))
        letters.normalizer = normalizers.Lowercase()
        letters.post_processor = processors.TemplateProcessing("$A </s>", special_tokens=[("</s>", 1)])
        tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=letters, pad_token="</s>")
        tokenizer.save_pretrained(path)
    return path

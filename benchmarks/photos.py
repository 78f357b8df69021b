"""Time the extraction of features beside a plain float32 transformers loop, with the same network.

python -m benchmarks.photos path/to/photos
"""

import argparse
import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from PIL import Image
from transformers import AutoImageProcessor, AutoModel

from zsl_kit.data.photos.backbones import DEFAULT, load_backbone
from zsl_kit.data.photos.extraction import extract
from zsl_kit.data.photos.files import files_under


@torch.inference_mode()
def plain(paths: list[Path], name: str) -> None:
    processor, model = AutoImageProcessor.from_pretrained(name), AutoModel.from_pretrained(name).eval()
    for start in range(0, len(paths), 16):
        photos = [Image.open(path).convert("RGB") for path in paths[start : start + 16]]
        model(**processor(photos, return_tensors="pt"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--backbone", default=DEFAULT)
    options = parser.parse_args()
    paths, name = files_under(options.folder), options.backbone.partition("@")[0]
    plain(paths[:1], name)  # downloads and imports, for both
    seconds = {}
    with TemporaryDirectory() as os.environ["ZSL_KIT_CACHE"]:
        for what in ("plain", "zsl_kit", "zsl_kit, cached"):
            start = time.perf_counter()
            plain(paths, name) if what == "plain" else extract(paths, load_backbone(options.backbone))
            seconds[what] = time.perf_counter() - start
            print(
                f"{what:16}{len(paths) / seconds[what]:8.1f} photos/s {seconds['plain'] / seconds[what]:7.2f}x"
            )


if __name__ == "__main__":
    main()

"""Time the extraction of features beside transformers' own pipeline, on the same network. Both include loading it.

python -m benchmarks.photos path/to/photos
"""

import argparse
import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from transformers import AutoImageProcessor, AutoModel, pipeline

from zsl_kit.data.photos.backbones import DEFAULT, load_backbone
from zsl_kit.data.photos.extraction import extract
from zsl_kit.data.photos.files import files_under


def plain(paths: list[Path], name: str) -> None:
    model, processor = AutoModel.from_pretrained(name), AutoImageProcessor.from_pretrained(name)
    vision = getattr(model, "vision_model", model)
    features = pipeline("image-feature-extraction", model=vision, image_processor=processor, pool=True)
    features(list(map(str, paths)), batch_size=8)


def ours(paths: list[Path], name: str) -> None:
    extract(paths, load_backbone(name))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--backbone", default=DEFAULT)
    parser.add_argument("--photos", type=int, default=200, help="how many to use")
    parser.add_argument("--cpu-time", action="store_true", help="for one thread on a busy machine")
    parser.add_argument("--float32", action="store_true", help="as on a CPU without bfloat16")
    options = parser.parse_args()
    if options.float32:
        torch.cpu._is_avx512_bf16_supported = lambda: False
    paths = files_under(options.folder)[: options.photos]
    clock = time.process_time if options.cpu_time else time.perf_counter
    plain(paths[:1], options.backbone)  # downloads and imports, for both
    seconds = {}
    with TemporaryDirectory() as os.environ["ZSL_KIT_CACHE"]:
        for what, run in {"pipeline": plain, "zsl_kit": ours}.items():
            start = clock()
            run(paths, options.backbone)
            seconds[what] = clock() - start
            speed, ratio = len(paths) / seconds[what], seconds["pipeline"] / seconds[what]
            print(f"{what:16}{speed:8.1f} photos/s {ratio:7.2f}x")


if __name__ == "__main__":
    main()

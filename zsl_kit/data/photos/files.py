"""Find photos, and open them the right way up and in plain RGB."""

import os
import warnings
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

MAX_PIXELS = 120_000_000
FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "GIF", "PPM", "JPEG2000")
LITTER = ("thumbs.db", "desktop.ini", "__macosx")
# ImageOps.exif_transpose also writes the other tags back, and fails if a camera gave one the wrong type.
UPRIGHT = {
    2: "FLIP_LEFT_RIGHT",
    3: "ROTATE_180",
    4: "FLIP_TOP_BOTTOM",
    5: "TRANSPOSE",
    6: "ROTATE_270",
    7: "TRANSVERSE",
    8: "ROTATE_90",
}

warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # MAX_PIXELS stands in for it


class Unreadable(Exception):
    """A file is no photo that can be used. The message says why, in a few words."""


def is_litter(name: str) -> bool:
    """Say whether a file or folder is one that systems leave behind and do not show."""
    return name.startswith((".", "~$")) or name.lower() in LITTER


def files_under(folder: Path) -> list[Path]:
    """Return the visible files in a folder and all those below it, sorted."""
    found: list[Path] = []
    visited = set()
    for root, folders, files in os.walk(folder, followlinks=True):
        fresh = (real := os.path.realpath(root)) not in visited  # a link may lead back up
        visited.add(real)
        folders[:] = sorted(name for name in folders if fresh and not is_litter(name))
        found += (Path(root, name) for name in files if fresh and not is_litter(name))
    return sorted(found)


def open_photo(path: Path, side: int, *, decode: bool = True) -> Image.Image:
    """Return a photo, decoded no larger than is needed to fill a square of this side. Transparency is white.

    Without ``decode``, only check its header.
    """
    try:
        with Image.open(path, formats=FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            if not decode:
                return image
            image.draft("RGB", (2 * side, 2 * side))  # any smaller, and a JPEG would differ from its PNG
            image.load()  # which turns a TIFF upright by itself
            turn = UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
            upright = image if turn is None else image.transpose(Image.Transpose[turn])
            if upright.mode.startswith(("I", "F")):  # Pillow would clip these to 8 bits, not scale them
                levels = np.asarray(upright, np.float32)
                top = 65535 if upright.mode.startswith("I;16") else levels.max(initial=1e-9)
                upright = Image.fromarray((255 * levels / top).round().clip(0, 255).astype(np.uint8))
            if upright.has_transparency_data:
                upright = Image.alpha_composite(
                    Image.new("RGBA", upright.size, "white"), upright.convert("RGBA")
                )
            return upright.convert("RGB")
    except Image.DecompressionBombError:
        raise Unreadable(f"too large, over {MAX_PIXELS // 10**6} megapixels") from None
    except UnidentifiedImageError:
        raise Unreadable("not a photo in a known format") from None
    except Exception as error:  # each of Pillow's decoders has its own kinds
        raise Unreadable(f"damaged or unreadable: {error}") from None

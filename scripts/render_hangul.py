"""Render zsl_kit/data/hangul.npz from the Nanum fonts (Debian: fonts-nanum and fonts-nanum-extra).

python scripts/render_hangul.py FONT_FOLDER
"""

import itertools
import sys
import unicodedata
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from zsl_kit.data import hangul

INITIALS = "\u1100\u1102\u1103\u1105\u1106\u1107\u1109\u110b\u110c\u1112"  # g n d r m b s - j h
VOWELS = "\u1161\u1165\u1169\u116e\u1173\u1175"  # a eo o u eu i
FINALS = ["", *"\u11a8\u11ab\u11af\u11b7\u11bc"]  # - g n l m ng
AWKWARD = {"nan", "nig", "dong", "bum"}  # spreadsheets read the first as a missing value; the rest are rude
TEST_FAMILY = "NanumBarunGothic"
N_CLASSES, N_UNSEEN, SIDE = 150, 30, 20
TRAIN_COPIES, TEST_COPIES = 2, 4


def choose_syllables(rng: np.random.Generator) -> list[str]:
    """Return the classes, unseen ones first. Every letter of those occurs in a seen one."""
    blocks = (unicodedata.normalize("NFC", "".join(p)) for p in itertools.product(INITIALS, VOWELS, FINALS))
    # Some of the fonts draw only the 2,350 common syllables, which EUC-KR spells in two bytes.
    common = [s for s in blocks if len(s.encode("euc_kr")) == 2 and hangul.romanised(s) not in AWKWARD]
    chosen = rng.choice(common, N_CLASSES, replace=False).tolist()
    seen_letters = set(unicodedata.normalize("NFD", "".join(chosen[N_UNSEEN:])))
    assert seen_letters == set(INITIALS + VOWELS + "".join(FINALS))
    return chosen


def render(syllable: str, font: ImageFont.FreeTypeFont, rng: np.random.Generator) -> np.ndarray:
    """Draw a syllable slightly turned, and crop it loosely."""
    page = Image.new("L", (160, 160))
    ImageDraw.Draw(page).text((80, 80), syllable, fill=255, font=font, anchor="mm")
    page = page.rotate(rng.uniform(-4, 4), Image.Resampling.BICUBIC)
    box = np.array(page.getbbox()) + np.array([-1, -1, 1, 1]) * rng.uniform(2, 8, 4)
    ink = np.asarray(page.resize((SIDE, SIDE), Image.Resampling.BOX, tuple(box))) / 255
    return (hangul.INK_LEVELS * ink / ink.max()).round().astype(np.uint8)


def main(folder: Path) -> None:
    rng = np.random.default_rng(0)
    syllables = choose_syllables(rng)
    rows = []
    for path in sorted(folder.glob("Nanum*.ttf")):
        if "YetHangul" in path.stem:  # the same modern glyphs as the font it extends
            continue
        font, train = ImageFont.truetype(path, 88), not path.stem.startswith(TEST_FAMILY)
        for i in range(N_UNSEEN if train else 0, N_CLASSES):
            for _ in range(TRAIN_COPIES if train else TEST_COPIES):
                rows.append((render(syllables[i], font, rng), np.uint8(i), path.stem, train))
    pixels, syllable, fonts, is_train = map(np.array, zip(*rows, strict=True))
    np.savez_compressed(
        Path(hangul.__file__).with_name("hangul.npz"),
        syllables=syllables,
        pixels=pixels,
        syllable=syllable,
        font=fonts,
        train=is_train,
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))

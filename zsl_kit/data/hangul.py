"""The embedded data set: Korean syllables as pixels, with their letters as attributes.

``hangul.npz`` is made by ``scripts/render_hangul.py`` from the Nanum fonts, copyright NAVER Corporation,
under the SIL Open Font License 1.1.
"""

import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd

from zsl_kit.data.dataset import Dataset, Split

INK_LEVELS = 15


def romanised(syllable: str) -> str:
    """Return Unicode's name for a syllable.

    >>> romanised("한")
    'han'
    """
    return unicodedata.name(syllable).split()[-1].lower()


def letters(syllable: str) -> dict[str, str]:
    """Return a syllable's letters, spelt as in its romanised name.

    >>> letters("한"), letters("오")
    ({'initial': 'h', 'vowel': 'a', 'final': 'n'}, {'initial': 'silent', 'vowel': 'o', 'final': 'none'})
    """
    vowel = romanised(unicodedata.normalize("NFD", syllable)[1])
    initial, _, final = romanised(syllable).partition(vowel)
    return {"initial": initial or "silent", "vowel": vowel, "final": final or "none"}


def load_hangul() -> Dataset:
    """Load 150 syllables, 30 of them unseen. Test samples are in a font family that training lacks."""
    with np.load(Path(__file__).with_name("hangul.npz")) as file:
        stored = dict(file)
    syllables = stored["syllables"].tolist()
    names = np.array([romanised(syllable) for syllable in syllables])
    attributes = pd.get_dummies(pd.DataFrame(map(letters, syllables), names), prefix_sep=" ", dtype=float)

    pixels, y = stored["pixels"], names[stored["syllable"]]
    ids = [f"{name}/{font}/{i}" for i, (name, font) in enumerate(zip(y, stored["font"], strict=True))]
    X = pixels.reshape(len(pixels), -1).astype(np.float32) / INK_LEVELS
    everything = Split(X, y, np.array(ids), pixels.shape[1:])
    train = stored["train"]
    seen = np.isin(y, y[train])
    return Dataset("hangul", attributes, *map(everything.take, (train, ~train & seen, ~seen)))

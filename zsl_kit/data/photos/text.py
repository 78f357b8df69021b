"""Class names and descriptions, as features in the same space as photos."""

import re
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from zsl_kit.data.photos.backbones import Backbone
from zsl_kit.data.photos.extraction import extract_texts
from zsl_kit.errors import InputError

PROMPT = "a photo of a {}."
PLACE = re.compile(r"\{(name)?\}", re.IGNORECASE)


def checked_prompt(prompt: str | None, backbone: Backbone) -> str:
    """Return the prompt to use, or say why this one cannot be."""
    if prompt is None:
        return PROMPT
    if not backbone.reads_text:
        raise InputError(f"{backbone.record['backbone']} reads no text, so a prompt has nothing to do.")
    if not (isinstance(prompt, str) and PLACE.search(prompt)):
        raise InputError(
            f"The prompt needs {{}} where the class name goes, as in '{PROMPT}', not {prompt!r}."
        )
    return prompt


def spoken(name: object) -> str:
    """Return a class name as it would stand in a sentence.

    >>> spoken("001.Black_footed_Albatross"), spoken("Granny-Smith"), spoken("7 Up")
    ('Black footed Albatross', 'Granny Smith', '7 Up')
    """
    unnumbered = re.sub(r"^\d+\.\s*(?=[^\W\d])", "", str(name))
    return re.sub(r"(?<=\w)[_+-]+(?=\w)", " ", unnumbered)


def text_features(texts: Mapping[str, str], backbone: Backbone) -> pd.DataFrame:
    """Return a row for each class, from its text."""
    return pd.DataFrame(extract_texts(list(texts.values()), backbone), list(texts), dtype=float).add_prefix(
        "text "
    )


def name_features(names: Iterable[str], prompt: str, backbone: Backbone) -> pd.DataFrame:
    """Return a row for each class, from the prompt with its name in it."""
    template = PLACE.sub("{}", prompt)
    return text_features({name: template.replace("{}", spoken(name)) for name in names}, backbone)


def description_features(descriptions: pd.Series, backbone: Backbone | None) -> pd.DataFrame:
    """Return a row of length 1 for each class. Where its description is blank, its name stands in.

    A text encoder stops after some fifty words, so each sentence is read alone and their features are averaged.
    """
    assert backbone, "a column is read as descriptions only where the backbone reads text"
    texts = [text or spoken(name) for name, text in descriptions.items()]
    sentences = pd.Series(texts, descriptions.index).map(re.compile(r"(?<=\w{3}[.!?])\s+").split).explode()
    rows = pd.DataFrame(extract_texts(sentences.tolist(), backbone), sentences.index, dtype=float)
    means = rows.groupby(level=0, sort=False).mean()
    return (means / np.linalg.norm(means, axis=1, keepdims=True)).add_prefix(f"{descriptions.name} ")

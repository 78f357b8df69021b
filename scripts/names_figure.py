"""Draw the README's photos, named with and without training: python -m scripts.names_figure"""

import textwrap

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

import zsl_kit as zk
from scripts.make_figures import FIGURES

SIDE, GAP, LINE, MARGIN = 170, 10, 40, 150
RIGHT, WRONG = "#1b7837", "#b2182b"

if __name__ == "__main__":
    data = zk.load_dataset("grocery")
    test = data.test_unseen
    models = {"Untrained SigLIP": zk.NearestText(), "With our training": zk.WithText(zk.Kriging())}
    names = {label: zk.fit_on(model, data).predict(test.X) for label, model in models.items()}
    # One photo for each of the first unseen classes on which the two disagree, whichever of them is right.
    disputed = np.flatnonzero(np.not_equal(*names.values()))
    shown = disputed[np.unique(test.y[disputed], return_index=True)[1]][:5]

    sheet = Image.new("RGB", (MARGIN + len(shown) * (SIDE + GAP), SIDE + 3 * LINE + GAP), "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(14)
    for line, (label, guesses) in enumerate(({"True class": test.y} | names).items()):
        top = SIDE + GAP + line * LINE
        pen.text((GAP, top), label, "black", font)
        for column, row in enumerate(shown):
            left, right = MARGIN + column * (SIDE + GAP), guesses[row] == test.y[row]
            sheet.paste(ImageOps.fit(test.image(row), (SIDE, SIDE)), (left, 0))
            text = textwrap.fill(guesses[row].replace("-", " ") + ("" if right else " (wrong)"), 24)
            pen.text((left, top), text, "black" if not line else RIGHT if right else WRONG, font)
    sheet.save(FIGURES / "names.jpg", quality=90)

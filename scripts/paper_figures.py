"""Save the charts of finished sweeps in figures/: python -m scripts.paper_figures runs/ibvae-paper ..."""

import io
import re
import sys
from pathlib import Path

from PIL import Image

from scripts.lab_driver import chromium
from scripts.make_figures import FIGURES

HEADING = "xpath=preceding::h2[1]"

if __name__ == "__main__":
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1000, "height": 900})
        for folder in map(Path, sys.argv[1:]):
            page.goto((folder / "report.html").resolve().as_uri())
            for chart in page.locator(".js-plotly-plot").all():
                name = re.sub(r"\W+", "_", f"{folder.name} {chart.locator(HEADING).inner_text()}").lower()
                picture = Image.open(io.BytesIO(chart.screenshot(style=".modebar { display: none }")))
                picture.save(FIGURES / f"{name}.png", optimize=True)

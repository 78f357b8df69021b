"""The lessons' Mermaid diagrams as SVG files, so that the site needs no script from the network to show them.

After changing a diagram, run ``python -m scripts.site.diagrams``. It lets JupyterLab draw them in chromium.
"""

import hashlib
import re
import shutil
from pathlib import Path
from urllib.parse import unquote

import nbformat

from zsl_kit.batch.lessons import lessons

FOLDER = Path(__file__).parents[2] / "figures" / "diagrams"
DIAGRAM = re.compile(r"```mermaid\n.*?```", re.DOTALL)


def picture_of(diagram: str) -> Path:
    """Return the file for a diagram, which is named by a hash of its text."""
    return FOLDER / f"{hashlib.sha256(diagram.encode()).hexdigest()[:12]}.svg"


def as_pictures(markdown: str, folder: Path) -> str:
    """Put an image in place of each diagram, and copy its file into the page's folder."""

    def image(match: re.Match[str]) -> str:
        picture = picture_of(match[0])
        if not picture.exists():
            raise SystemExit(f"This diagram has no picture. Run python -m {__name__}\n{match[0]}")
        shutil.copyfile(picture, folder / picture.name)
        labels = ", ".join(re.findall(r'"([^"]+)"', match[0]))
        return f"```{{image}} {picture.name}\n:class: diagram\n:alt: 'A diagram of {labels.replace(chr(39), '')}'\n```"

    return DIAGRAM.sub(image, markdown)


def main() -> None:
    from scripts.lab_driver import PANEL, chromium, jupyter_lab

    cells = [cell for lesson in lessons() for cell in nbformat.read(lesson, 4).cells]
    wanted = {picture_of(diagram): diagram for cell in cells for diagram in DIAGRAM.findall(cell.source)}
    FOLDER.mkdir(exist_ok=True)
    for unused in set(FOLDER.iterdir()) - set(wanted):
        unused.unlink()
    with chromium() as browser, jupyter_lab(browser) as lab:
        for picture, diagram in wanted.items():
            if not picture.exists():
                code = f"from IPython.display import Markdown\nMarkdown({diagram!r})"
                lab.page.evaluate(f"{PANEL}.content.widgets[0].model.clearExecution()")
                lab.run(code, charts=0)
                address = lab.output.locator(".jp-RenderedMermaid img").get_attribute("src") or ""
                picture.write_text(unquote(address.partition(",")[2]), encoding="utf-8")


if __name__ == "__main__":
    main()

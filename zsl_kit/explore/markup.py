"""Small pieces of HTML. Every function escapes the text that it is given, and follows the page's colours."""

import base64
import html
import io
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd
from PIL import Image

from zsl_kit.data import Split

THUMBNAIL, GALLERY, LISTED = 60, 20, 6
FAINT = "color:var(--jp-ui-font-color2,#777)"


def _text(value: object) -> str:
    # MathJax does not look for a formula across elements.
    return html.escape(str(value)).replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")


def page(*parts: str) -> str:
    """Join pieces of markup."""
    style = "color:var(--jp-ui-font-color1,#222);line-height:1.4;overflow-wrap:anywhere;white-space:normal"
    return f'<div style="{style}">{"".join(parts)}</div>'


def heading(text: object) -> str:
    return f'<div style="font-weight:600;font-size:1.1em;margin:6px 0 4px">{_text(text)}</div>'


def paragraph(text: str) -> str:
    return f"<div>{_text(text)}</div>"


def note(text: str) -> str:
    return f'<div style="{FAINT};margin:6px 0 2px">{_text(text)}</div>' if text else ""


def error(text: str) -> str:
    return f'<div role="alert" style="border-left:4px solid #d0443c;padding:4px 8px">{_text(text)}</div>'


def busy(text: str) -> str:
    return f'<div role="status"><i class="fa fa-spinner fa-spin"></i> {_text(text)}</div>'


def figures(values: dict[str, str]) -> str:
    """Return a line of large numbers, each after its name."""
    return "".join(
        f'<span style="margin-right:22px;white-space:nowrap"><span style="{FAINT}">{_text(name)}</span> '
        f'<b style="font-size:1.25em">{_text(value)}</b></span> '
        for name, value in values.items()
    )


def side_by_side(*parts: str) -> str:
    """Return pieces of markup in equal columns, or under each other where there is no room."""
    columns = "".join(f'<div style="flex:1 1 330px;min-width:0">{part}</div>' for part in parts if part)
    return f'<div style="display:flex;flex-wrap:wrap;gap:12px">{columns}</div>'


def table(rows: Iterable[Sequence[object]], header: Sequence[str] = ()) -> str:
    """Return a table whose first column is a name and whose others are numbers."""

    def line(cells: Sequence[object], style: str = "") -> str:
        sides = ["text-align:left"] + ["text-align:right;padding-left:18px;white-space:nowrap"] * (
            len(cells) - 1
        )
        return (
            "<tr>"
            + "".join(f'<td style="{s};{style}">{_text(c)}</td>' for s, c in zip(sides, cells, strict=True))
            + "</tr>"
        )

    return f"<table>{line(header, FAINT) if header else ''}{''.join(map(line, rows))}</table>"


def tally(names: Any, limit: int = 5) -> str:
    """Return a table of the commonest names, with their counts."""
    return table(pd.Series(names).value_counts().head(limit).items())


def picture(image: Image.Image | None, caption: object = "", size: int = THUMBNAIL) -> str:
    if image is None:
        return ""
    small, file = image.convert("RGB"), io.BytesIO()
    small.thumbnail((2 * size, 2 * size))
    small.save(file, "JPEG", quality=88)
    return (
        f'<span style="display:inline-block;margin:0 5px 3px 0;vertical-align:top">'
        f'<img src="data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}" alt="" style="display:block;'
        f'margin:0;width:{size}px;height:{size}px;object-fit:cover;border:1px solid #8884;border-radius:3px">'
        f'<span style="display:block;width:{size}px;font-size:10px;line-height:1.2;text-align:center">'
        f"{_text(caption)}</span></span>"
    )


def gallery(
    samples: Split, rows: Any, captions: Any = None, size: int = THUMBNAIL, listed: int = LISTED
) -> str:
    """Return the first of these samples as pictures, or a list of the first ``listed`` if there are none.

    Each has its class as its caption, unless ``captions`` gives others.
    """
    rows = list(rows[:GALLERY])
    shown = list(zip(rows, samples.y[rows] if captions is None else captions, strict=False))
    if pictures := "".join(picture(samples.image(row), caption, size) for row, caption in shown):
        return f"<div>{pictures}</div>"
    return "".join(
        f'<div style="margin-top:3px">{_text(caption)}<div style="{FAINT};font-size:11px">{_text(samples.ids[row])}'
        "</div></div>"
        for row, caption in shown[:listed]
    )

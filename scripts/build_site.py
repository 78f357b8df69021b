"""Build the web site in site/: the executed lessons, the manual and the API reference.

The pages need no network. Any warning from Sphinx, and any broken link within the site, fails the build.
"""

import argparse
import re
import shutil
import sys
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit

from plotly.offline import get_plotlyjs
from sphinx.cmd.build import build_main

from scripts.site import lesson_pages, reference
from zsl_kit.batch.lessons import lessons
from zsl_kit.files import write_whole

ROOT = Path(__file__).parents[1]
SETTINGS = ROOT / "scripts" / "site"
LINK = re.compile(r"\]\((?![a-z]+:)([^)#]+)")  # the file that a Markdown link leads to, if it is ours


def contents(caption: str, pages: list[str]) -> str:
    """Return one part of the sidebar."""
    return "\n".join(["", "```{toctree}", ":hidden:", f":caption: {caption}", "", *pages, "```", ""])


def copy_manual(source: Path) -> list[str]:
    """Copy the manual and the files that it links to, and return its pages in the README's order."""
    readme = ROOT / "README.md"
    linked = [ROOT / link for link in LINK.findall(readme.read_text(encoding="utf-8"))]
    found = [*linked, *sorted(ROOT.glob("docs/*.md")), ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md"]
    pages = list(dict.fromkeys(path for path in found if path.suffix == ".md"))
    for page in (readme, *pages):
        text = page.read_text(encoding="utf-8")
        for path in (page, *((page.parent / link).resolve() for link in LINK.findall(text))):
            if path.is_file() and not (copy := source / path.relative_to(ROOT)).exists():
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, copy)
    (source / "README.md").rename(source / "index.md")
    for copy in source.rglob("*.md"):
        text = re.sub(r"(\]\([./]*)README\.md", r"\1index.md", copy.read_text(encoding="utf-8"))
        copy.write_text(text, encoding="utf-8")
    return [page.relative_to(ROOT).as_posix() for page in pages]


class Links(HTMLParser):
    """What a page offers to link to, what it links to, and what it loads."""

    def __init__(self, page: Path) -> None:
        super().__init__()
        self.anchors: set[str] = {""}
        self.targets: list[tuple[str, str]] = []
        self.feed(page.read_text(encoding="utf-8"))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.anchors.update(value for name, value in attrs if name == "id" and value)
        self.targets += [(tag, value) for name, value in attrs if name in ("href", "src") and value]


def broken_links(site: Path) -> list[str]:
    """Return the links within the site that lead nowhere, and whatever a page would load from the network."""
    pages = {page.resolve(): Links(page) for page in site.rglob("*.html")}
    broken = []
    for page, links in pages.items():
        for tag, link in links.targets:
            parts = urlsplit(link)
            target = (page.parent / unquote(parts.path)).resolve() if parts.path else page
            if parts.scheme or parts.netloc:
                sound = tag == "a" or parts.scheme == "data"
            else:
                sound = (
                    unquote(parts.fragment) in pages[target].anchors if target in pages else target.exists()
                )
            if not sound:
                broken.append(f"{page.name}: {link}")
    return broken


def build(site: Path, executed: Path, run: bool = True) -> list[str]:
    """Write the site, and return its faults. Lessons in ``executed`` are reused if their code is unchanged.

    Without ``run``, the other lessons appear with no results.
    """
    source, pages = executed.with_name("source"), executed.with_name("html")
    shutil.rmtree(source, ignore_errors=True)
    shutil.rmtree(pages, ignore_errors=True)
    manual = copy_manual(source)
    course = [lesson_pages.write(lesson, source, executed, run) for lesson in lessons()]
    with (source / "index.md").open("a", encoding="utf-8") as index:
        index.write(contents("Course", course) + contents("Manual", manual))
        index.write(contents("Reference", reference.write(source)))

    options = ["--quiet", "--fresh-env", "--fail-on-warning", "--conf-dir", str(SETTINGS)]
    failed = build_main(
        [*options, "--doctree-dir", str(source.with_name("doctrees")), str(source), str(pages)]
    )
    write_whole(pages / "_static" / "plotly.min.js", get_plotlyjs())
    shutil.copytree(pages, site, dirs_exist_ok=True)
    return ["Sphinx gave the warnings above."] if failed else broken_links(pages)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reuse", action="store_true", help="run only the lessons whose code has changed")
    reuse, site = parser.parse_args().reuse, ROOT / "site"
    executed = site / ".build" / "executed"
    if not reuse:
        shutil.rmtree(site, ignore_errors=True)
    if faults := build(site, executed):
        sys.exit("\n".join(faults))
    print(f"Open {site / 'index.html'}")


if __name__ == "__main__":
    main()

"""The web site, built with one executed lesson."""

import inspect
import re

import nbformat
import pytest

import zsl_kit as zk
from scripts import build_site
from scripts.site import lesson_pages
from scripts.site.reference import is_estimator
from zsl_kit.batch.lessons import lessons

FIRST = "notebooks/01-recognising-the-unseen.html"
pytestmark = pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")  # from within Sphinx


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    lesson_pages.results(lessons()[0], folder / ".build" / "executed", run=True)
    assert build_site.build(folder, folder / ".build" / "executed", run=False) == []
    return folder


def words(page):
    return re.sub(r"<[^>]+>", "", page.read_text(encoding="utf-8"))


def test_no_page_shows_a_solution(site):
    for lesson in lessons():
        text = words(site / "notebooks" / f"{lesson.stem}.html")
        solutions = [
            cell for cell in nbformat.read(lesson, 4).cells if "solution" in cell.metadata.get("tags", [])
        ]
        assert text.count("# your code here") == len(solutions) > 0
        assert "Well done" not in text
    assert "2 * u * s" not in words(site / FIRST)


def test_a_method_has_all_its_parameters_and_its_equations_on_one_page(site):
    for name in filter(lambda name: is_estimator(getattr(zk, name)), zk.__all__):
        text = words(site / "reference" / "methods" / f"{name}.html")
        assert [p for p in inspect.signature(getattr(zk, name)).parameters if p not in text] == []
    page = site / "reference" / "methods" / "DGDI.html"
    assert "<math" in page.read_text(encoding="utf-8")
    assert "(From Neural.)" in words(page)


def test_broken_links_are_found(tmp_path):
    links = ["a.html#here", "#here", "https://example.org", "a.html#gone", "b.html"]
    page = (
        "".join(f'<a href="{link}"></a>' for link in links) + '<p id="here"><script src="//example.org/a.js">'
    )
    (tmp_path / "a.html").write_text(page)
    assert build_site.broken_links(tmp_path) == [
        "a.html: a.html#gone",
        "a.html: b.html",
        "a.html: //example.org/a.js",
    ]


def test_charts_and_search_work_with_no_network(site, page):
    page.context.set_offline(True)
    page.goto((site / FIRST).as_uri())
    page.locator(".chart").first.scroll_into_view_if_needed()
    page.locator(".chart .main-svg").first.wait_for()
    page.goto(f"{(site / 'search.html').as_uri()}?q=hubness")
    page.locator("ul.search a", has_text="3. Hubness").first.wait_for()

import re
from pathlib import Path

import pytest

import zsl_kit as zk

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = page.read_text(encoding="utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), {"__name__": __name__})
    assert [link for link in re.findall(r"\]\(([^)#]+)", text) if not (page.parent / link).exists()] == []


def test_every_method_is_documented_and_exported():
    text = (ROOT / "docs/methods.md").read_text(encoding="utf-8")
    for name, cls in zk.METHODS.items():
        assert f"`{name}`" in text
        assert getattr(zk, cls.__name__) is cls

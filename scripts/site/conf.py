"""Sphinx's settings, and the few hooks that the site needs."""

import re
from typing import Any

from docutils import nodes
from docutils.utils.math import MathError
from docutils.utils.math.latex2mathml import tex2mathml
from sphinx.application import Sphinx
from sphinx.util.logging import getLogger

import zsl_kit
from scripts.site.reference import is_estimator, with_every_parameter

project = html_title = "zsl_kit"
release = zsl_kit.__version__
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

html_theme = "furo"
html_static_path = ["static"]
html_css_files = ["site.css"]
html_math_renderer = "mathml"
html_copy_source = html_show_copyright = False
pygments_dark_style = "monokai"

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 4
nb_execution_mode = "off"
nb_merge_streams = True
nb_code_prompt_show, nb_code_prompt_hide = "Show the result", "Hide the result"
autodoc_typehints = "none"
autodoc_member_order = "alphabetical"
napoleon_use_ivar = True


def write_mathml(translator: Any, node: nodes.Element) -> None:
    """Write an equation as MathML, which browsers draw with no script and no network."""
    block = isinstance(node, nodes.math_block)
    tex = re.sub(r"\\[bB]igg?\b", "", node.astext()).replace(r"\dots", r"\ldots")  # docutils lacks these
    try:
        mathml = tex2mathml(tex, as_block=block)
        translator.body.append(f'<div class="equation">{mathml}</div>' if block else mathml)
    except MathError as error:
        getLogger(__name__).warning(f"{error} in {node.astext()}", location=node)
    raise nodes.SkipNode


def list_every_parameter(
    app: Sphinx, what: str, name: str, thing: Any, options: Any, lines: list[str]
) -> None:
    if is_estimator(thing):
        lines[:] = with_every_parameter(thing).splitlines()


def skip_scikit_learns(app: Sphinx, what: str, name: str, thing: Any, *_: Any) -> bool | None:
    """Leave out the methods that scikit-learn adds to our classes, whose docstrings link to its own manual."""
    return name.endswith(("_request", "metadata_routing")) or None


def add_charts(app: Sphinx, page: str, *_: Any) -> None:
    if page.startswith("notebooks/"):
        app.add_js_file("plotly.min.js", loading_method="defer")
        app.add_js_file("site.js", loading_method="defer")


def setup(app: Sphinx) -> None:
    app.add_html_math_renderer("mathml", (write_mathml, None), (write_mathml, None))
    app.connect("autodoc-process-docstring", list_every_parameter, priority=100)  # before napoleon's
    app.connect("autodoc-skip-member", skip_scikit_learns)
    app.connect("html-page-context", add_charts)

"""Drive a real JupyterLab through Playwright, for the widget tests, the benchmarks and the screenshots."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
from playwright.sync_api import Browser, Locator, Page, sync_playwright

PATIENCE = 120_000  # milliseconds: a busy machine is slow, and a test that passes does not wait
SCREEN = {"width": 1366, "height": 900}
PANEL = "window.jupyterapp.shell.currentWidget"


def find_chromium() -> str | None:
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:  # software WebGL, for machines with no graphics card
        yield playwright.chromium.launch(
            executable_path=find_chromium(), args=["--enable-unsafe-swiftshader"]
        )


class Lab:
    """A notebook of one cell, open in JupyterLab."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self.output = page.locator(".jp-OutputArea")

    def run(self, code: str, charts: int = 1) -> None:
        """Put code in the cell, run it, and wait until that many charts are drawn."""
        self.page.evaluate(
            f"""async code => {{
                {PANEL}.content.widgets[0].model.sharedModel.setSource(code);
                await window.jupyterapp.commands.execute('notebook:run-cell');
            }}""",
            code,
        )
        if (
            error := self.output.locator(
                "[data-mime-type='application/vnd.jupyter.stderr']", has_text="Traceback"
            )
        ).count():
            raise RuntimeError(error.inner_text())
        self.page.wait_for_function(
            "n => document.querySelectorAll('.jp-OutputArea .cartesianlayer > .xy').length >= n",
            arg=charts,
        )

    def ask(self, code: str) -> Any:
        """Return the value of an expression in the kernel, once the kernel has dealt with all earlier events."""
        request = {"code": f"print(__import__('json').dumps({code}))", "store_history": False}
        printed = self.page.evaluate(
            f"""async request => {{
                const future = {PANEL}.sessionContext.session.kernel.requestExecute(request);
                let text = '';
                future.onIOPub = message => {{ text += message.content.text ?? message.content.evalue ?? ''; }};
                await future.done;
                return text;
            }}""",
            request,
        )
        return json.loads(printed)

    def settle(self) -> None:
        """Wait until the kernel is idle, and every chart shows the kernel's figure at its final size."""
        self.ask("0")
        self.page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
        self.page.wait_for_function(
            """[...document.querySelectorAll('.jp-OutputArea .js-plotly-plot')].every(chart => !chart.clientWidth
                || !chart.ariaBusy && Math.abs(chart._fullLayout.width - chart.clientWidth) < 2)"""
        )

    def reload(self) -> None:
        """Save the notebook and load the page again."""
        self.page.evaluate(f"{PANEL}.context.save()")
        self.page.reload()
        self.wait_until_ready()

    def wait_until_ready(self) -> None:
        self.page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'"
        )
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")
        self.page.add_style_tag(content=".Toastify, .jp-cell-toolbar { display: none !important }")

    def chart(self, expression: str, index: int = 0) -> Any:
        """Evaluate JavaScript on a chart's element, named ``chart``."""
        return self.output.locator(".js-plotly-plot").nth(index).evaluate(f"chart => {expression}")

    def wait_for_chart(self, condition: str, index: int = 0) -> None:
        chart = f"document.querySelectorAll('.jp-OutputArea .js-plotly-plot')[{index}]"
        self.page.wait_for_function(f"(chart => {condition})({chart})")

    def control(self, label: str) -> Locator:
        return self.output.locator(".widget-inline-hbox", has=self.page.get_by_text(label, exact=True))

    def choose(self, label: str, option: str) -> None:
        self.control(label).locator("select").select_option(label=option)

    def find(self, text: str) -> None:
        self.control("Find a class").locator("input").fill(text)

    def type_into(self, label: str, text: str) -> None:
        """Type into the number beside a slider."""
        readout = self.control(label).locator(".widget-readout")
        readout.fill(text)
        readout.press("Enter")

    def slide(self, label: str, share: float) -> None:
        """Click a slider at this share of its length."""
        box = self.control(label).locator(".noUi-base").bounding_box()
        assert box
        self.page.mouse.click(box["x"] + share * box["width"], box["y"] + box["height"] / 2)

    def click_point(self, trace: int, point: int, index: int = 0) -> None:
        self.settle()
        self.output.locator(".js-plotly-plot").nth(index).scroll_into_view_if_needed()
        x, y = self.chart(
            f"""{{
                const box = chart.getBoundingClientRect(), {{xaxis, yaxis}} = chart._fullLayout;
                const t = chart._fullData[{trace}], half = t.type == 'bar' ? 0.5 : 1, flat = t.orientation == 'h';
                return [box.x + xaxis._offset + xaxis.l2p(t.x[{point}] * (flat ? half : 1)),
                        box.y + yaxis._offset + yaxis.l2p(t.y[{point}] * (flat ? 1 : half))];
            }}""",
            index,
        )
        self.page.mouse.move(x, y)
        self.output.locator(
            ".hovertext"
        ).first.wait_for()  # plotly reports a click on what it last hovered over
        self.page.mouse.click(x, y)

    def lasso(self, left: float, top: float, right: float, bottom: float, index: int = 0) -> None:
        """Draw round a rectangle, given in shares of the plot's area."""
        self.settle()
        box = self.output.locator(".nsewdrag").nth(index).bounding_box()
        assert box
        corners = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top + 0.01)]
        for i, (x, y) in enumerate(corners):
            self.page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=2)
            if i == 0:
                self.page.mouse.down()
        self.page.mouse.up()

    def theme(self, name: str) -> None:
        self.page.evaluate(
            "theme => window.jupyterapp.commands.execute('apputils:change-theme', {theme})", name
        )
        self.page.locator(f"body[data-jp-theme-name='{name}']").wait_for(state="attached")
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")


def _once_listening(server: subprocess.Popen[bytes], folder: Path) -> str:
    """Return the server's address. It writes that to a file some time before it opens the port."""
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        for file in folder.glob(".*/jpserver-*.json"):
            with suppress(ValueError, OSError):
                facts = json.loads(file.read_text())
                socket.create_connection(("127.0.0.1", facts["port"])).close()
                return facts["url"]
        time.sleep(0.2)
    raise RuntimeError("JupyterLab did not start.")


@contextmanager
def jupyter_lab(browser: Browser) -> Iterator[Lab]:
    """Start JupyterLab on loopback, with settings of its own, and open an empty notebook."""
    with TemporaryDirectory() as home:
        folder, token = Path(home), secrets.token_hex()
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell()])
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, folder / "explore.ipynb")
        names = (
            "JUPYTER_RUNTIME_DIR",
            "JUPYTER_CONFIG_DIR",
            "JUPYTERLAB_SETTINGS_DIR",
            "JUPYTERLAB_WORKSPACES_DIR",
        )
        environment = (
            os.environ | {name: str(folder / f".{name}") for name in names} | {"JUPYTER_TOKEN": token}
        )
        options = [
            "--no-browser",
            "--ip=127.0.0.1",
            "--allow-root",
            "--expose-app-in-browser",
            "--log-level=ERROR",
        ]
        options += ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
        options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
        server = subprocess.Popen([sys.executable, "-m", "jupyterlab", *options], cwd=folder, env=environment)
        try:
            url = _once_listening(server, folder)
            with browser.new_context(viewport=SCREEN) as context:  # type: ignore[arg-type]
                page = context.new_page()
                page.set_default_timeout(PATIENCE)
                page.goto(f"{url}lab/tree/explore.ipynb?token={token}")
                lab = Lab(page)
                lab.wait_until_ready()
                yield lab
        finally:
            server.terminate()
            server.wait()

"""The explorers in a real JupyterLab: act with the mouse, then check the page and the kernel."""

import io
import json
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from plotly.offline import get_plotlyjs

from scripts.lab_driver import PANEL, PATIENCE, jupyter_lab
from zsl_kit.plots.theme import SEEN, UNSEEN

HOSTILE = ["<img src=x>", "<b>x</b>", "$a_1$ & co"]
SETUP = f"""
import numpy as np, pandas as pd, sys, time, zsl_kit as zk
hangul = zk.load_dataset("hangul")
ridge = zk.fit_on(zk.RidgeToAttributes(penalty=10, preprocess=None, calibrate=False), hangul)

# Noisy classes with long names, and traits that are small and not round, as CUB's are.
rng = np.random.default_rng(0)
names = [*(f"{{i:03}}.Long_named_Warbler_{{i}}" for i in range(27)), *{HOSTILE}]
table = pd.DataFrame(rng.random((30, 6)) / 7, names).add_prefix("trait ")
means = 7 * table @ rng.normal(size=(6, 20))
train, test = np.repeat(names[:22], 12), np.repeat(names, 12)
X, X_test = (means.loc[y].to_numpy() + 0.8 * rng.normal(size=(len(y), 20)) for y in (train, test))
data, untested = zk.Dataset.from_arrays(X, train, table, X_test, test), zk.Dataset.from_arrays(X, train, table)
wrapper = zk.fit_on(zk.SelfLearning(zk.Gaussian(unseen_samples=30), rounds=2, cautious=False), data)
model, direct = wrapper.inductive_, zk.fit_on(zk.RidgeToAttributes(), data)
"""
LIT = "chart.data.flatMap(t => (t.selectedpoints ?? []).map(i => chart._fullData[chart.data.indexOf(t)].customdata[i]))"
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def lab(browser):
    with jupyter_lab(browser) as lab:
        lab.run(SETUP, charts=0)
        yield lab


def assert_it_fits(lab):
    area = lab.output.bounding_box()
    for part in lab.output.locator(".main-svg, .widget-html, select").all():
        if box := part.bounding_box():
            assert box["x"] + box["width"] <= area["x"] + area["width"] + 1 <= 1367
    cut_off = """all => all.filter(part => part.clientWidth
        && (part.scrollWidth > part.clientWidth + 1 || part.scrollHeight > part.clientHeight + 1)).length"""
    assert lab.output.locator(".widget-html, .widget-html-content").evaluate_all(cut_off) == 0
    assert lab.output.get_by_role("alert").count() == 0


def lit(lab, index=0):
    lab.settle()
    return sorted(lab.chart(LIT, index))


def has_points(lab, index=0):
    """Say whether a map shows coloured pixels, which its axes are not."""
    picture = Image.open(io.BytesIO(lab.output.locator(".nsewdrag").nth(index).screenshot()))
    return (np.ptp(np.asarray(picture.convert("RGB")), axis=2) > 80).sum() > 1000


def lasso(lab, *box, index=0):
    """Draw a loop, wait until the kernel has answered it, and return the selected rows."""
    lab.settle()
    revision = lab.chart("chart.layout.selectionrevision", index)
    lab.lasso(*box, index=index)
    lab.wait_for_chart(f"chart.layout.selectionrevision > {revision}", index)
    return lab.ask("e.selection.index.tolist()")


def test_a_map_opens_on_a_busy_machine_and_plotly_comes_once_from_the_kernel(lab):
    scripts, requests = [], []
    lab.page.on(
        "websocket", lambda s: s.on("framereceived", lambda f: len(f) > 3e6 and scripts.append(len(f)))
    )
    lab.page.on("request", lambda request: requests.append(request.url))
    lab.run("", charts=0)
    lab.reload()
    devtools = lab.page.context.new_cdp_session(lab.page)
    devtools.send("Emulation.setCPUThrottlingRate", {"rate": 2})
    try:
        lab.run("display(zk.explore.latent([model, direct], data)); time.sleep(1)", charts=2)
        lab.settle()
    finally:
        devtools.send("Emulation.setCPUThrottlingRate", {"rate": 1})
    assert has_points(lab, 0)
    assert has_points(lab, 1)
    lab.run("zk.explore.hubness()")
    assert len(scripts) == 1
    assert all(re.match(r"(blob:)?http://127.0.0.1|data:", url) for url in requests)


def test_a_map_that_loses_its_webgl_context_is_drawn_again(lab):
    lab.run("zk.explore.latent(model, data)")
    lab.settle()
    canvas = "chart.querySelector('.gl-canvas-context')"
    lab.chart(
        f"(window.lost = {canvas}).getContext('webgl').getExtension('WEBGL_lose_context').loseContext()"
    )
    lab.wait_for_chart(f"![null, window.lost].includes({canvas}) && !chart.ariaBusy")
    assert has_points(lab)


def test_a_lasso_and_a_click_outlast_a_change_of_view(lab):
    lab.run("e = zk.explore.latent(model, data); e")
    rows = lasso(lab, 0.3, 0.3, 0.6, 0.7)
    assert 0 < len(rows) < 400
    for label, option in (("Space", "attribute"), ("Map", "t-SNE")):
        lab.choose(label, option)
        expect(lab.output).to_contain_text({"Space": "In attribute space", "Map": "t-SNE flattens"}[label])
        assert lit(lab) == rows
        assert lab.output.locator(".selectionlayer path, .select-outline").count() == 0
        expect(lab.output).to_contain_text(f"{len(rows)} selected")
    assert lab.chart("chart._fullData[0].x[0]") == lab.ask(
        "float(e.atlases[0].map('attribute', 't-SNE')[0, 0])"
    )

    lab.click_point(1, 0)
    expect(lab.output).to_contain_text("Nearest real samples in the full attribute space")
    lab.choose("Map", "PCA")
    lab.choose("Space", "input")
    expect(lab.output).to_contain_text("Nearest real samples in the full input space")
    assert_it_fits(lab)
    lab.output.locator(".nsewdrag").dblclick(position={"x": 4, "y": 4}, force=True)
    expect(lab.output).to_contain_text("Draw a loop")
    assert lit(lab) == []


def test_two_maps_have_one_selection(lab):
    lab.run("e = zk.explore.latent([model, direct], data); e", charts=2)
    first = lasso(lab, 0.1, 0.1, 0.5, 0.9)
    second = lasso(lab, 0.5, 0.2, 0.8, 0.6, index=1)
    left, right = ([row for row in lit(lab, index) if row < 360] for index in (0, 1))
    assert left == right == [row for row in second if row < 360] != [row for row in first if row < 360]
    assert lab.output.locator(".selectionlayer path, .select-outline").count() == 0
    left, right = (chart.bounding_box() for chart in lab.output.locator(".js-plotly-plot").all())
    assert left["y"] == right["y"]
    assert_it_fits(lab)


def test_commonest_classes_count_real_samples_only(lab):
    lab.run("e = zk.explore.latent(model, data); e")
    assert len(lasso(lab, 0.01, 0.01, 0.99, 0.99)) > 400
    expect(lab.output.locator("tr td:last-child")).to_have_text(["12"] * 5)


def test_a_class_is_found_and_lit_on_the_map(lab):
    lab.run("e = zk.explore.latent(model, data); e")
    lab.find("WARBLER 24")
    expect(lab.output).to_contain_text("Real samples: 12.")
    assert lit(lab) == lab.ask("np.flatnonzero(e.atlases[0].points['class'] == names[24]).tolist()")
    lab.find("dodo")
    expect(lab.output).to_contain_text("No class here has such a name")
    assert lit(lab) == []


def test_an_uncalibrated_models_attribute_space_is_no_blob(lab):
    lab.run("e = zk.explore.latent(ridge, hangul); e")
    lab.choose("Space", "attribute")
    expect(lab.output).to_contain_text("In attribute space")
    lab.settle()
    samples, prototypes = (lab.chart(f"Array.from(chart._fullData[{trace}].x)") for trace in (1, 4))
    assert np.std(samples) > 0.5 * np.std(prototypes)
    lab.click_point(1, 0)
    expect(lab.output).to_contain_text("Its true class ranks")
    expect(lab.output.locator("img")).to_have_count(6)
    expect(lab.output.locator("table")).not_to_contain_text("%")


def test_the_legend_shows_on_a_dark_page_and_right_or_wrong_has_its_own_colours(lab):
    lab.run("e = zk.explore.latent(model, data); e")
    lab.choose("Colour", "right or wrong")
    expect(lab.output.locator(".colorbar")).to_contain_text("wrong")
    lab.theme("JupyterLab Dark")
    try:
        styles = "all => all.map(getComputedStyle).map(s => s.fill == 'none' ? s.stroke : s.fill)"
        colours = lab.output.locator(".legendpoints path").evaluate_all(styles)
    finally:
        lab.theme("JupyterLab Light")
    assert len(colours) == 5
    assert all(max(map(int, re.findall(r"\d+", colour)[:3])) > 120 for colour in colours)
    assert not {SEEN, UNSEEN} & {colour for _, colour in lab.chart("chart.layout.coloraxis.colorscale")}


def test_without_umap_the_map_is_pca_and_says_why(lab):
    lab.run("sys.modules['umap'] = None; e = zk.explore.latent(model, data); e")
    lab.choose("Map", "UMAP")
    expect(lab.output.get_by_role("alert")).to_contain_text(re.compile("UMAP could not be imported.*PCA"))
    expect(lab.control("Map").locator("select")).to_have_value("PCA")
    expect(lab.output).to_contain_text("PCA draws")


def test_a_hub_is_followed_through_a_correction_and_a_reload(lab):
    lab.run("e = zk.explore.hubness(direct, data); e")
    lab.click_point(0, 0)
    hub = lab.ask("zk.hubness(direct, data).occurrence.idxmax()")
    expect(lab.control("Find a class").locator("input")).to_have_value(hub)
    guesses = "direct.predict(data.test_unseen.X, data.unseen_classes)"
    stolen = lab.ask(f"int((data.test_unseen.y[{guesses} == {hub!r}] != {hub!r}).sum())")
    expect(lab.output).to_contain_text(f"draws {stolen} samples of other classes")

    lab.type_into("k", "3")
    lab.output.get_by_role("button", name="CSLS").click()
    expect(lab.output).to_contain_text("It is transductive")
    lab.reload()
    expect(lab.output.locator("table").first).to_contain_text(
        lab.ask("f'{zk.hubness(direct, data, 3, \"csls\").skewness:.2f}'")
    )
    lab.output.locator(".bars").wait_for()
    names, counts, opacity = lab.chart(
        "[chart.data[0].customdata, chart.data[0].y, chart.data[0].marker.opacity]"
    )
    assert dict(zip(names, counts, strict=True)) == lab.ask(
        "zk.hubness(direct, data, 3, 'csls').occurrence.to_dict()"
    )
    assert names[opacity.index(1)] == hub
    assert_it_fits(lab)


def test_hubness_simulation(lab):
    lab.run("e = zk.explore.hubness(); e")
    lab.slide("Dimensions", 0.01)
    expect(lab.output.locator("table")).to_contain_text(
        lab.ask("f'{zk.analysis.hubness.random_hubness(2).skewness:.2f}'")
    )


def test_calibration_opens_at_the_models_scores_and_reaches_zero(lab):
    lab.run("e = zk.explore.calibration(model, data); e")
    lab.settle()
    scores = lab.ask("zk.evaluate(model, data).to_dict()")
    assert lab.ask("[e.penalty.value == model.penalty_, e.point.h]") == [True, pytest.approx(scores["h"])]
    expect(lab.output).to_contain_text(f"U {scores['u']:.1f} S {scores['s']:.1f}")
    lab.click_point(1, 0)
    expect(lab.control("Penalty on seen classes")).to_contain_text("0 (none)")
    expect(lab.output).to_contain_text(re.compile(rf"S [\d.]+ H {scores['h_uncalibrated']:.1f}"))
    lab.slide("Penalty on seen classes", 0.95)
    lab.wait_for_chart(f"chart._fullData.at(-1).x[0] > {scores['u']}")
    assert_it_fits(lab)


def test_the_generator_records_only_the_users_edits(lab):
    lab.run("e = zk.explore.generator(model, data); e")
    lab.choose("Edit", "trait 3")
    expect(lab.output).to_contain_text("trait 3 is")
    lab.settle()
    assert lab.ask("e.edits") == {}
    lab.slide("Value, % of its range", 0.01)
    expect(lab.output).to_contain_text("Edited: trait 3")
    lab.output.get_by_role("button", name="Undo edits").click()
    expect(lab.output).not_to_contain_text("Edited")
    lab.settle()
    clicked = lab.chart("chart.data[0].customdata[0]")
    lab.click_point(0, 0)
    expect(lab.control("Blend with").locator("option:checked")).to_contain_text(f"{clicked} (")
    lab.type_into("Blend, %", "30%")
    blend = lab.ask("(0.7 * table.loc[e.first.value] + 0.3 * table.loc[e.second.value]).tolist()")
    expect(lab.output).to_contain_text(f"trait 3 is {blend[3]:.3g}")
    lab.settle()
    assert lab.ask("[e.edits, e.attributes.tolist()]") == [{}, pytest.approx(blend)]
    assert_it_fits(lab)


def test_pseudo_labels(lab):
    lab.run("e = zk.explore.pseudo_labels(wrapper, data); e", charts=2)
    expect(lab.output).to_contain_text(f"kept {lab.ask('int(wrapper.rounds_[0].kept.sum())')} wrong")
    lab.slide("Keep", 0.999)
    left_out = lab.ask("int((wrapper.rounds_[0].peakiness <= 5).sum())")
    expect(lab.output).to_contain_text(f"left out {left_out}")
    lab.wait_for_chart(f"chart._fullData[0].x.length == {left_out}")
    lab.click_point(0, 0)
    expect(lab.output).to_contain_text("round: label")
    lab.click_point(0, 0, index=1)
    lab.wait_for_chart(f"{LIT}.length > 0")
    assert_it_fits(lab)


def test_classes(lab):
    lab.run("e = zk.explore.classes(model, data); e", charts=2)
    worst = lab.ask("zk.confusions(model, data).index[0]")
    expect(lab.output.locator("option:checked")).to_contain_text(worst)
    name = lab.ask("e.table.index[e.table.to_rival < 100 - e.table.accuracy - 1][1]")
    lab.find(name)
    expect(lab.output).to_contain_text(f"goes to {lab.ask(f'e.table.rival[{name!r}]')}")
    expect(lab.output.locator("select option")).to_have_count(1)
    lab.settle()
    trace = lab.chart("chart.data.findIndex(t => t.x.at(-1) > 0)")
    point = lab.chart(f"chart.data[{trace}].x.length - 1")
    rival = lab.chart(f"chart.data[{trace}].customdata[{point}]")
    lab.click_point(trace, point)
    expect(lab.output.locator(".gtitle")).to_contain_text(rival)
    lab.find("")
    expect(lab.output.locator("select option")).to_have_count(30)
    expect(lab.output.locator("option:checked")).to_contain_text(name)
    lab.output.locator("select").select_option(index=0)
    expect(lab.output.locator(".ytick").first).to_contain_text(worst)
    assert_it_fits(lab)


def test_data_with_no_test_set_is_shown_by_fold(lab):
    lab.run("e = zk.explore.hubness(direct, untested); e")
    lab.choose("Fold", "2")
    hidden = lab.ask("[*untested.folds()][1].test_unseen.y.tolist()")
    expect(lab.output).to_contain_text(f"'{hidden[0]}'")
    lab.output.locator(".bars").wait_for()
    assert set(hidden) <= set(lab.chart("chart.data[0].customdata"))
    assert_it_fits(lab)


def test_finished_progress_bars_leave_nothing_in_a_saved_notebook(lab):
    lab.page.evaluate(
        """() => { window.sawBar = false;
            new MutationObserver(() => sawBar ||= !!document.querySelector('.jp-OutputArea progress'))
                .observe(document.body, {childList: true, subtree: true}) }"""
    )
    code = "for _ in zk.progress.progress(range(2), 'Waiting'):\n    time.sleep(0.3)\nprint('the results')"
    lab.run(code, charts=0)
    lab.page.wait_for_function("sawBar")
    saved = json.dumps(lab.page.evaluate(f"{PANEL}.content.widgets[0].model.toJSON().outputs"))
    assert "widget" not in saved
    lab.reload()
    expect(lab.output).to_have_text("the results", use_inner_text=True)


def test_a_front_end_without_plotlys_type_gets_html(lab, page):
    lab.run("zk.plots.show(zk.plots.score_bars({'ridge': zk.evaluate(direct, data)}))")
    (output,) = lab.page.evaluate(f"{PANEL}.content.widgets[0].model.toJSON().outputs")
    script = {"body": get_plotlyjs(), "headers": {"Access-Control-Allow-Origin": "*"}}
    page.route("**/*", lambda route: route.fulfill(content_type="text/javascript; charset=utf-8", **script))
    page.set_content("".join(output["data"]["text/html"]))
    expect(page.locator(".xtick")).to_have_text(["T1", "U", "S", "H"])


def test_the_loss_chart_grows_during_the_fit(lab):
    lab.page.evaluate(
        """() => { window.lengths = new Set(); setInterval(() => {
            const chart = document.querySelector('.jp-OutputArea .js-plotly-plot');
            if (chart?.layout?.title?.text?.startsWith('CVAE')) lengths.add(chart._fullData[0].x.length);
        }, 20) }"""
    )
    fit = "zk.fit_on(zk.CVAE(epochs=12, calibrate=False, verbose=False), hangul)"
    lab.run(f"with zk.explore.live_loss():\n    {fit}")
    lab.page.wait_for_function("lengths.has(12)")
    assert lab.page.evaluate("lengths.size") > 1


def test_an_error_in_a_handler_shows_in_the_panel(lab):
    lab.run("e = zk.explore.hubness(direct, data); e.refresh = lambda: 1 / 0; e")
    lab.slide("k", 0.99)
    expect(lab.output.get_by_role("alert")).to_contain_text("ZeroDivisionError")
    expect(lab.output).not_to_contain_text("skewness")


@pytest.mark.parametrize("explorer", ["hubness", "classes"])
def test_class_names_show_as_typed(lab, explorer):
    lab.run(f"e = zk.explore.{explorer}(model, data); e")
    for name in HOSTILE:
        lab.find(name)
        expect(lab.output.locator(".widget-html").get_by_text(name, exact=True).first).to_be_visible()
        expect(lab.output.locator(".xtick, .ytick").get_by_text(name, exact=True).first).to_be_visible()
        lab.page.wait_for_timeout(300)  # time for MathJax, were it to find a formula
        assert lab.output.locator("img[src=x], b, mjx-container").count() == 0

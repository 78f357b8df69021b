"""The explorers in a real JupyterLab: act with the mouse, then check the page and the kernel."""

import pytest
from playwright.sync_api import expect

from scripts.lab_driver import jupyter_lab

HOSTILE = ["<img src=x>", "<b>x</b>", "$a_1$ & co"]
SETUP = f"""
import numpy as np, zsl_kit as zk
data = zk.load_dataset("hangul")
wrapper = zk.fit_on(zk.SelfLearning(zk.Gaussian()), data)
model, ridge = wrapper.inductive_, zk.fit_on(zk.RidgeToAttributes(), data)

names = dict(zip(data.unseen_classes, {HOSTILE}))
kept = data.test.take(np.isin(data.test.y, [*names, data.seen_classes[0]]))
table = data.attributes.drop(data.unseen_classes[3:]).rename(names)
odd = zk.Dataset.from_arrays(data.train.X, data.train.y, table, kept.X, [names.get(n, n) for n in kept.y])
odd_model = zk.fit_on(zk.Gaussian(calibrate=False), odd)
"""
expect.set_options(timeout=15_000)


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
    assert lab.output.get_by_role("alert").count() == 0


def test_latent(lab):
    lab.run("e = zk.explore.latent(model, data); e")
    lab.click_point(4, 0)
    expect(lab.output).to_contain_text("Nearest real samples in the full latent space")
    assert lab.output.locator("img").count() == 6

    lab.lasso(0.3, 0.3, 0.6, 0.7)
    expect(lab.output).to_contain_text("selected")
    on_page = lab.chart("chart.data.reduce((n, t) => n + (t.selectedpoints?.length ?? 0), 0)")
    assert 0 < lab.ask("len(e.selection)") == on_page < 3000
    expect(lab.output).to_contain_text(f"{on_page} selected")

    lab.choose("Colour", "right or wrong")
    expect(lab.output.locator(".colorbar")).to_contain_text("wrong")
    lab.choose("Space", "attribute")
    x = lab.ask("float(e.atlases[0].map('attribute')[0, 0])")
    lab.wait_for_chart(f"Math.abs(chart._fullData[0].x[0] - {x}) < 1e-5")
    assert_it_fits(lab)


def test_a_slow_projection_shows_a_busy_sign(lab):
    lab.run("e = zk.explore.latent(model, data, max_points=300); e")
    lab.choose("Map", "t-SNE")
    expect(lab.output.get_by_role("status")).to_contain_text("Fitting t-SNE")
    expect(lab.output.get_by_role("status")).to_have_count(0)
    x = lab.ask("float(e.atlases[0].map('latent', 't-SNE')[e.atlases[0].points.seen.argmax(), 0])")
    lab.wait_for_chart(f"Math.abs(chart._fullData[0].x[0] - {x}) < 1e-4")


def test_two_maps_share_a_selection(lab):
    lab.run("e = zk.explore.latent([model, ridge], data); e", charts=2)
    lab.lasso(0.3, 0.3, 0.6, 0.7, index=1)
    expect(lab.output).to_contain_text("selected")
    lab.wait_for_chart("chart.data[1].selectedpoints?.length > 0", index=0)
    assert lab.chart("chart.data[1].selectedpoints", 0) == lab.chart("chart.data[1].selectedpoints", 1)
    left, right = (chart.bounding_box() for chart in lab.output.locator(".js-plotly-plot").all())
    assert left["y"] == right["y"]
    assert_it_fits(lab)


def test_hubness(lab):
    lab.run("e = zk.explore.hubness(ridge, data); e")
    lab.click_point(0, 0)
    hub = lab.ask("e.results['RidgeToAttributes'].occurrence.idxmax()")
    drawn = "data.test_unseen.y[ridge.predict(data.test_unseen.X, data.unseen_classes) == {0!r}] != {0!r}"
    stolen = lab.ask(f"int(({drawn.format(hub)}).sum())")
    expect(lab.output).to_contain_text(f"draws {stolen} samples of other classes")

    lab.slide("k", 0.99)
    lab.wait_for_chart("Array.from(chart._fullData[0].y).reduce((a, b) => a + b) == 4800")
    lab.output.get_by_role("button", name="CSLS (transductive)").click()
    expect(lab.output.locator("table")).to_contain_text(
        lab.ask("f'{zk.hubness(ridge, data, 10, \"csls\").t1:.1f}'")
    )
    assert lab.ask("[e.k.value, e.correction.value]") == [10, "csls"]
    assert_it_fits(lab)


def test_hubness_simulation(lab):
    lab.run("e = zk.explore.hubness(); e")
    skews = []
    for share in (0.01, 0.99):
        lab.slide("Dimensions", share)
        lab.page.wait_for_timeout(500)
        skews.append(lab.ask("e.result.skewness"))
        expect(lab.output.locator("table")).to_contain_text(f"{skews[-1]:.2f}")
    assert skews[1] > skews[0] + 1


def test_calibration(lab):
    lab.run("e = zk.explore.calibration(model, data); e")
    expect(lab.output).to_contain_text("best in hindsight")
    before = lab.ask("e.point.u")
    lab.slide("Penalty on seen classes", 0.95)
    lab.wait_for_chart(f"chart._fullData.at(-1).x[0] > {before}")
    expect(lab.output).to_contain_text(f"S {lab.ask('e.point.s'):.1f}")
    lab.click_point(1, 0)
    lab.wait_for_chart(f"chart._fullData.at(-1).x[0] < {before}")
    assert lab.ask("e.penalty.value") < lab.ask("model.penalty_")
    assert_it_fits(lab)


def test_generator(lab):
    lab.run("e = zk.explore.generator(model, data); e")
    picture = lab.output.locator("img").first
    before = picture.get_attribute("src")
    lab.choose("Class", "mon (unseen)")
    expect(picture).not_to_have_attribute("src", before)
    lab.slide("Value", 0.99)
    expect(lab.output).to_contain_text("Edited: initial b")
    assert lab.ask("e.attributes['initial b']") > 0.9
    clicked = lab.ask("e.charts[0].layout.yaxis.ticktext[0]")
    lab.click_point(0, 0)
    expect(lab.control("Blend with").locator("option:checked")).to_contain_text(
        f"{clicked} (", use_inner_text=True
    )
    assert lab.ask("e.second.value") == clicked
    assert_it_fits(lab)


def test_pseudo_labels(lab):
    lab.run("e = zk.explore.pseudo_labels(wrapper, data); e")
    before = lab.chart("chart._fullData[0].x.length")
    lab.slide("Keep if ratio > r", 0.99)
    lab.wait_for_chart(f"chart._fullData[0].x.length > {before}")
    left_out = lab.ask("int((wrapper.rounds_[0].peakiness <= e.r.value).sum())")
    expect(lab.output).to_contain_text(f"left out {left_out:,}")
    lab.slide("GCE's q", 0.99)
    expect(lab.output).to_contain_text("GCE, q = 1")
    lab.click_point(1, 0)
    expect(lab.output).to_contain_text("round: label")
    assert_it_fits(lab)


def test_the_loss_chart_grows_during_the_fit(lab):
    lab.page.evaluate(
        """() => { window.lengths = new Set(); setInterval(() => {
            const chart = document.querySelector('.jp-OutputArea .js-plotly-plot');
            if (chart?.layout?.title?.text?.startsWith('CVAE')) lengths.add(chart._fullData[0].x.length);
        }, 20) }"""
    )
    lab.run(
        "with zk.explore.live_loss():\n    zk.fit_on(zk.CVAE(epochs=12, calibrate=False, verbose=False), data)"
    )
    lab.page.wait_for_function("lengths.has(12)")
    assert lab.page.evaluate("lengths.size") > 1


def test_an_error_in_a_handler_shows_in_the_panel(lab):
    lab.run("e = zk.explore.hubness(ridge, data); e._measure = lambda: 1 / 0; e")
    lab.slide("k", 0.99)
    expect(lab.output.get_by_role("alert")).to_contain_text("ZeroDivisionError")
    expect(lab.output).not_to_contain_text("skewness")


def test_class_names_show_as_typed(lab):
    lab.run("e = zk.explore.hubness(odd_model, odd); e")
    assert sorted(lab.output.locator(".xtick").all_text_contents()) == sorted(HOSTILE)
    lab.run("e = zk.explore.latent(odd_model, odd); e")
    for name in HOSTILE:
        lab.ask(f"e.show_point(int((e.atlases[0].points['class'] == {name!r}).argmax()))")
        lab.page.wait_for_timeout(500)  # time for MathJax, were it to find a formula
        expect(lab.output.get_by_text(name, exact=True).first).to_be_visible()
        assert lab.output.locator("img[src=x], b, mjx-container").count() == 0

"""Take the screenshots in figures/, from a real JupyterLab: python -m scripts.make_figures"""

import io
from pathlib import Path

from PIL import Image

from scripts.lab_driver import Lab, chromium, jupyter_lab

FIGURES = Path(__file__).parents[1] / "figures"
MODELS = """
import zsl_kit as zk
data = zk.load_dataset("hangul")
trained = zk.fit_on(zk.SelfTraining(zk.IBVAE()), data)
ibvae = trained.inductive_
ridges = [zk.fit_on(model, data) for model in (zk.RidgeToAttributes(), zk.RidgeToFeatures())]
"""


def shoot(lab: Lab, name: str) -> None:
    lab.page.mouse.move(0, 0)
    lab.page.wait_for_timeout(1500)  # for the kernel's answer to the last click
    lab.settle()
    output = lab.output.locator(".jp-OutputArea-output").last
    picture = Image.open(io.BytesIO(output.screenshot(style=".hoverlayer, .modebar { display: none }")))
    picture.save(FIGURES / f"{name}.png", optimize=True)


def explorers(lab: Lab) -> None:
    lab.page.set_viewport_size({"width": 1366, "height": 1200})
    lab.run("zk.explore.classes(ibvae, data)", charts=2)
    shoot(lab, "classes")
    lab.run("zk.explore.latent(ibvae, data)")
    lab.click_point(1, 40)
    shoot(lab, "latent")
    lab.run("zk.explore.hubness(ridges[0], data)")
    lab.click_point(0, 0)
    shoot(lab, "hubness")
    lab.run("zk.explore.hubness()")
    shoot(lab, "hubness_simulation")
    lab.run("zk.explore.calibration(zk.fit_on(zk.Kriging(), data), data)")
    lab.slide("Penalty on seen classes", 0.75)
    shoot(lab, "calibration")
    lab.run("zk.explore.generator(ibvae, data)")
    shoot(lab, "generator")
    lab.run("zk.explore.pseudo_labels(trained, data)", charts=3)
    lab.click_point(3, 0)
    shoot(lab, "pseudo_labels")
    lab.run("with zk.explore.live_loss():\n    zk.fit_on(zk.CVAE(calibrate=False, verbose=False), data)")
    shoot(lab, "live_loss")
    lab.theme("JupyterLab Dark")
    lab.run("zk.explore.latent([ibvae, ridges[0]], data)", charts=2)
    lab.lasso(0.55, 0.1, 0.95, 0.5)
    shoot(lab, "latent_pair_dark")


if __name__ == "__main__":
    with chromium() as browser, jupyter_lab(browser) as lab:
        lab.run(MODELS, charts=0)
        explorers(lab)

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from conftest import fit, small

import zsl_kit as zk

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
NEURAL = [name for name, cls in zk.METHODS.items() if "device" in cls().get_params()]


@pytest.mark.parametrize("name", NEURAL)
def test_graphs_match_the_eager_loop_and_leave_the_random_state(name, toy):
    before = torch.cuda.get_rng_state(), torch.get_rng_state(), torch.backends.cuda.matmul.fp32_precision
    graphed, eager = (fit(small(name, device="auto", cuda_graphs=on), toy) for on in (True, False))
    assert graphed.device_.startswith("cuda")
    pd.testing.assert_frame_equal(graphed.history_, eager.history_, check_exact=True)
    np.testing.assert_array_equal(graphed.decision_function(toy.test.X), eager.decision_function(toy.test.X))
    assert torch.equal(before[0], torch.cuda.get_rng_state())
    assert torch.equal(before[1], torch.get_rng_state())
    assert before[2] == torch.backends.cuda.matmul.fp32_precision


@pytest.mark.parametrize("precision", ["float32", "tf32", "bfloat16"])
@pytest.mark.parametrize("name", ["dgdi", "ibvae"])
def test_every_precision_learns(name, precision, toy):
    assert zk.evaluate(fit(small(name, device="cuda:0", precision=precision), toy), toy).t1 > 70


def test_a_gpu_model_predicts_the_same_without_a_gpu(toy, tmp_path):
    model = fit(small("ibvae", device="cuda"), toy)
    model.save(tmp_path / "m.safetensors")
    np.save(tmp_path / "X.npy", toy.test.X)
    code = (
        "import sys, torch, numpy as np, zsl_kit as zk; assert not torch.cuda.is_available(); d = sys.argv[1];"
        "np.save(d + '/p.npy', zk.load_model(d + '/m.safetensors').predict_proba(np.load(d + '/X.npy')))"
    )
    subprocess.run(
        [sys.executable, "-c", code, tmp_path], env=os.environ | {"CUDA_VISIBLE_DEVICES": ""}, check=True
    )
    np.testing.assert_array_equal(np.load(tmp_path / "p.npy"), model.predict_proba(toy.test.X))


def test_the_gpu_still_works_after_divergence(toy):
    with pytest.raises(zk.DivergenceError):
        fit(small("ibvae", device="cuda", learning_rate=100.0), toy)
    assert zk.evaluate(fit(small("ibvae", device="cuda"), toy), toy).t1 > 70


@pytest.mark.parametrize("wrapper", [zk.SelfTraining, zk.SelfLearning, zk.AnchoredClustering])
def test_wrappers_on_a_gpu(wrapper, toy):
    graphed, eager = (
        zk.fit_on(wrapper(small("ibvae", device="cuda", cuda_graphs=on), rounds=2, cautious=False), toy)
        for on in (True, False)
    )
    np.testing.assert_array_equal(graphed.decision_function(toy.test.X), eager.decision_function(toy.test.X))
    assert zk.evaluate(graphed, toy).t1 > 70

import math

import numpy as np
import pytest
import torch
from conftest import fit, small
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map

import zsl_kit as zk
from zsl_kit.core import neural
from zsl_kit.nn import hardware, precision
from zsl_kit.nn.loop import Plan, adam, descend, train

NEURAL = [name for name, cls in zk.METHODS.items() if issubclass(cls, neural.Neural)]


class Trace(TorchDispatchMode):
    """Lists a step's operations with their shapes and Python arguments, and fails on what a graph cannot hold."""

    def __init__(self):
        super().__init__()
        self.operations = []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        def sketch(value):
            return (value.shape, value.dtype) if isinstance(value, torch.Tensor) else value

        if operation.namespace == "aten":
            assert torch.Tag.data_dependent_output not in operation.tags, f"{operation} reads a value"
            assert operation is not torch.ops.aten.lift_fresh.default, "a tensor is made from Python data"
            if operation is torch.ops.aten.index.Tensor:
                assert all(index is None or index.dtype != torch.bool for index in args[1]), (
                    "a mask sets a shape"
                )
            else:
                assert torch.Tag.dynamic_output_shape not in operation.tags, f"{operation} has no fixed shape"
            self.operations.append((operation, tree_map(sketch, (args, kwargs))))
        return operation(*args, **(kwargs or {}))


@torch.enable_grad()
def assert_fit_for_capture(step):
    step()
    traces = []
    for _ in range(3):
        with Trace() as trace:
            step()
        traces.append(trace.operations)
    assert traces[0] == traces[1] == traces[2] != []


@pytest.mark.parametrize("name", [*NEURAL, "self_training", "some_classes"])
def test_every_step_is_fit_for_capture(name, toy, monkeypatch):
    checked = []

    def checking(plan, *args, **kwargs):
        assert_fit_for_capture(plan.step)
        checked.append(plan)
        return train(plan, *args, **kwargs)

    monkeypatch.setattr(neural, "train", checking)
    if name == "some_classes":
        fit(small("ibvae", epochs=1, batch_size=8, max_classes=10), toy)
    elif name == "self_training":
        fit(zk.SelfTraining(small("ibvae", calibrate=False), rounds=1), toy, unlabeled=toy.test.X)
    else:
        fit(small(name, epochs=1), toy)
    assert len(checked) >= 2


@pytest.mark.parametrize(
    "step",
    [
        lambda: torch.rand(3).sum().item(),
        lambda: torch.rand(9)[torch.rand(9) > 0.5],
        lambda: torch.tensor([1.0, 2.0]),
        lambda: torch.ones(2) * np.random.default_rng().random(),
    ],
)
def test_the_capture_check_can_fail(step):
    with pytest.raises(AssertionError):
        assert_fit_for_capture(step)


def test_a_dead_units_momentum_ends_at_zero_and_a_live_one_keeps_its_own():
    weight, alive = torch.nn.Parameter(torch.ones(2)), torch.ones(2)
    optimiser = adam([weight], 1e-3)

    def step():
        descend(optimiser, loss := weight @ alive.clone())
        alive[0] = 0
        return {"loss": loss}

    train(Plan(torch.nn.ParameterList([weight]), [optimiser], step), 1, 1050)
    dead, live = optimiser.state[weight]["exp_avg"].tolist()
    assert (dead, live) == (0, pytest.approx(1))


def test_history_and_cosine_decay():
    layer, rates = torch.nn.Linear(1, 1), []
    optimiser = adam(layer.parameters(), 0.1)

    def step():
        rates.append(optimiser.param_groups[0]["lr"].item())
        descend(optimiser, layer.weight.square().sum())
        return {"count": torch.tensor(float(len(rates)))}

    assert train(Plan(layer, [optimiser], step), 2, 3)["count"].to_dict() == {1: 2, 2: 5}
    assert rates == pytest.approx([0.05 * (1 + math.cos(math.pi * i / 6)) for i in range(6)])


@pytest.mark.parametrize("name", ["dgdi", "ibvae"])
def test_divergence_stops_with_advice(name, toy):
    model = small(name, learning_rate=100.0)
    with pytest.raises(zk.DivergenceError, match="in epoch 1. Lower learning_rate"):
        fit(model, toy)
    assert not hasattr(model, "classes_")


@pytest.mark.parametrize("name", ["dgdi", "ibvae"])
def test_bfloat16_learns_as_float32_does(name, toy):
    exact, rounded = (fit(small(name, precision=p, calibrate=False), toy) for p in ("float32", "bfloat16"))
    assert not exact.history_.equals(rounded.history_)
    np.testing.assert_allclose(rounded.history_.reconstruction, exact.history_.reconstruction, rtol=0.05)


@pytest.mark.parametrize(("supported", "expected"), [(True, "bfloat16"), (False, "float32")])
def test_bfloat16_is_used_only_in_hardware(supported, expected, monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: supported)
    assert precision.pick_precision("auto", hardware.CPU) == expected


@pytest.mark.parametrize(
    ("device", "message"), [("cuda:99", "CUDA GPUs. Use device='cpu'"), ("gpu", "must be")]
)
def test_a_missing_device_is_named(device, message, toy):
    with pytest.raises(zk.InputError, match=message):
        fit(small("dgdi", device=device), toy)


@pytest.mark.parametrize("model", [zk.DGDI(), zk.IBVAE()], ids=str)
def test_default_epochs_follow_the_data(model):
    assert model.n_epochs(600) > 1.9 * model.n_epochs(3600)
    few, usual, many = (model.n_epochs(n) * math.ceil(n / 64) for n in (600, 3600, 25_000))
    assert usual / 3 < few < usual
    assert many < 3 * usual

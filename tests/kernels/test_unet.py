import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from cutline import CutlineError
from cutline.kernels.unet.network import Layer, UNet, inside

pytestmark = pytest.mark.kernels

LAYERS = (
    Layer(3, 16),
    Layer(16, 32, stride=2),
    Layer(32, 48),
    Layer(48, 16),
    Layer(16, 16, skip=0),
)


def random_weights(rng):
    weights = {}
    for index, layer in enumerate(LAYERS):
        filters = rng.standard_normal((3, 3, layer.inputs, layer.outputs), np.float32)
        weights[f"layer{index}"] = filters / (2 * layer.inputs**0.5)
        weights[f"layer{index}_bias"] = rng.standard_normal(layer.outputs, np.float32)
    return weights


def by_definition(values, weights):
    outputs = []
    for index, layer in enumerate(LAYERS):
        if layer.skip is not None:
            values = outputs[layer.skip] + values.repeat(2, 0).repeat(2, 1)
        windows = sliding_window_view(np.pad(values, [(1, 1), (1, 1), (0, 0)]), (3, 3), (0, 1))
        sums = np.einsum("yxirc,rcio->yxo", windows, weights[f"layer{index}"].astype(float))
        values = (sums + weights[f"layer{index}_bias"]).clip(0)[:: layer.stride, :: layer.stride]
        outputs.append(values)
    return values


@pytest.mark.parametrize("shape", [(2, 2), (4, 52), (10, 14), (38, 6), (24, 24)])
def test_the_output_is_as_defined_and_the_same_on_any_threads(shape, monkeypatch):
    rng = np.random.default_rng(shape)
    weights, values = random_weights(rng), rng.standard_normal((*shape, 3), np.float32)
    network, found = UNet(LAYERS, weights), []
    for threads in ("1", "3"):
        monkeypatch.setenv("CUTLINE_THREADS", threads)
        maps = network.blank_maps(*shape)
        for output in maps[1:]:
            output.fill(np.nan)  # Whatever the memory held must not get through.
        inside(maps[0])[...] = values
        network.run(maps)
        found.append(inside(maps[-1]))
    assert np.allclose(found[0], by_definition(values, weights), atol=2e-4)
    assert np.array_equal(*found)


def test_what_does_not_fit_never_reaches_a_kernel():
    weights = random_weights(np.random.default_rng(0))
    with pytest.raises(CutlineError, match="halves evenly"):
        UNet(LAYERS, weights).blank_maps(5, 8)
    with pytest.raises(CutlineError, match="layer 2"):
        UNet(LAYERS, weights | {"layer2": weights["layer1"]})

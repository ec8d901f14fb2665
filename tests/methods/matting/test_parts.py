"""Each kernel of the matte against an independent route."""

import numpy as np
import pytest
from scipy import ndimage

from cutline.kernels.unet.network import UNet
from cutline.methods.matting import foreground, laplacian, network
from cutline.methods.matting.evidence import FEATURE_NAMES
from cutline.methods.matting.grid import CellMeans, interpolated
from cutline.methods.matting.sampling import Sources, vote
from cutline.methods.matting.trimaps import BACKDROP, NO_DATA, OBJECT, UNKNOWN


def dense_laplacian(colours, has_data):
    """Equation 12 of Levin et al., window by window."""
    height, width = has_data.shape
    index, matrix = np.arange(height * width).reshape(height, width), np.zeros((has_data.size,) * 2)
    for y, x in np.ndindex(max(height - 2, 0), width - 2):
        window = np.s_[y : y + 3, x : x + 3]
        if has_data[window].all():
            nodes, centred = (
                index[window].ravel(),
                colours[:, *window].reshape(3, 9).T.astype(float),
            )
            centred -= centred.mean(axis=0)
            inverse = np.linalg.inv(centred.T @ centred / 9 + laplacian._RIDGE * np.eye(3))
            matrix[np.ix_(nodes, nodes)] += np.eye(9) - (1 + centred @ inverse @ centred.T) / 9
    return matrix


@pytest.mark.kernels
@pytest.mark.parametrize("shape", [(1, 5), (3, 3), (9, 8), (12, 17), (14, 24)])
@pytest.mark.parametrize("grey", [False, True])
def test_the_solve_agrees_with_the_dense_laplacian(shape, grey):
    rng = np.random.default_rng(sum(shape))
    colours = rng.random((3, *shape), np.float32)
    colours[1:] = colours[0] if grey else colours[1:]
    trimap = rng.choice([BACKDROP, OBJECT, UNKNOWN, NO_DATA], shape, p=[0.1, 0.1, 0.77, 0.03])
    targets, weights = rng.random(shape), rng.uniform(0.01, 0.5, shape)
    start = np.where(trimap == UNKNOWN, 0.5, trimap == OBJECT)
    free, expected = (trimap == UNKNOWN).ravel(), start.ravel().copy()
    matrix = dense_laplacian(colours, trimap != NO_DATA) + np.diag(weights.ravel())
    right_side = (weights * targets).ravel()[free] - matrix[free][:, ~free] @ expected[~free]
    expected[free] = np.linalg.solve(matrix[free][:, free], right_side)
    found = laplacian.smooth(colours, trimap, start, targets, weights, tolerance=1e-6)
    np.testing.assert_allclose(found.ravel(), expected, atol=2e-3)


@pytest.mark.kernels
def test_the_votes_find_the_backdrop_colour_that_explains_a_pixel():
    """The backdrop is green and blue in turns, so its mean colour would explain nothing."""
    rng = np.random.default_rng(0)
    red, others = np.float32([0.9, 0.1, 0.1]), np.float32([[0.1, 0.9, 0.1], [0.1, 0.1, 0.9]])
    behind, alpha = others[rng.integers(2, size=(40, 41))], rng.random((40, 41, 1), np.float32)
    alpha[:, :10], alpha[:, 30:] = 1, 0
    colours, alpha = np.moveaxis(alpha * red + (1 - alpha) * behind, 2, 0), alpha[..., 0]
    mixed = (alpha > 0) & (alpha < 1)
    votes = vote(colours, mixed, (Sources.of(alpha == 1, colours), Sources.of(alpha == 0, colours)))
    assert np.abs(votes.alpha - alpha)[mixed].max() < 0.01


@pytest.mark.kernels
def test_cell_means_agree_with_numpy():
    colours = np.random.default_rng(0).integers(65536, size=(12, 10, 3), dtype=np.uint16)
    chosen = np.ones((12, 10), bool)
    chosen[:3, :3] = chosen[5, 5] = False
    cells = CellMeans.of(colours, chosen, 3)
    assert cells.counts.tolist() == [[0, 9, 9, 3], [9, 8, 9, 3], [9, 9, 9, 3], [9, 9, 9, 3]]
    np.testing.assert_allclose(cells.colours[:, 3, 3], colours[9:, 9].mean(axis=0) / 65535, 1e-6)
    assert not cells.colours[:, 0, 0].any()


def test_interpolation_agrees_with_scipy():
    cells, window = np.random.default_rng(0).random((7, 9), np.float32), np.s_[4:21, 0:25]
    expected = ndimage.zoom(cells, 3, order=1, mode="nearest", grid_mode=True)
    np.testing.assert_allclose(interpolated(cells, 3, window), expected[window], atol=1e-6)


@pytest.mark.kernels
def test_the_foreground_minimises_its_cost(monkeypatch):
    monkeypatch.setattr(foreground, "_SWEEPS", 500)
    rng = np.random.default_rng(0)
    alpha = np.pad(rng.uniform(0.1, 0.9, (4, 5)), ((0, 0), (1, 1)), constant_values=(0, 1))
    alpha = alpha.astype(np.float32)
    pixels = 0.2 + 0.6 * alpha + rng.normal(0, 0.01, alpha.shape)
    pixels[0, 0], pixels[0, -1] = 0, 1  # Leave room, since colours stay within those that are seen.
    # Least squares in F and B. A pure pixel holds its own side and shows nothing of the other.
    rows, sides = [], []

    def require(weight, value, *terms):
        rows.append(np.zeros((2, *alpha.shape)))
        for place, factor in terms:
            rows[-1][place] = np.sqrt(weight) * factor
        sides.append(np.sqrt(weight) * value)

    for here, a in np.ndenumerate(alpha):
        require(1 if 0 < a < 1 else 1e8, pixels[here], ((0, *here), a), ((1, *here), 1 - a))
        for there in ((here[0] + 1, here[1]), (here[0], here[1] + 1)):
            if there[0] < 4 and there[1] < 7:
                b = alpha[there]
                weight = foreground._SMOOTHNESS + foreground._EDGE_SMOOTHNESS * abs(a - b)
                for side, shows in enumerate((min(a, b) > 0, max(a, b) < 1)):
                    require(weight * shows, 0, ((side, *here), 1), ((side, *there), -1))
    expected = np.linalg.lstsq(np.reshape(rows, (len(rows), -1)), sides)[0].reshape(2, 4, 7)[0]
    found = pixels[..., None].copy()
    foreground.remove_backdrop(found, np.ones((4, 7), bool), alpha)
    np.testing.assert_allclose(found[:, 1:-1, 0], expected[:, 1:-1], atol=1e-3)


def test_the_network_runs_alike_in_pytorch_and_numba(monkeypatch):
    torch = pytest.importorskip("torch")
    from training import matting

    rng = matting.seeded(0)
    model = matting.Network()
    arrays = model.arrays()
    with np.load(network.WEIGHT_FILE) as shipped:
        assert {name: shipped[name].shape for name in shipped} == {
            name: values.shape for name, values in arrays.items()
        }
    fitted = UNet(network.LAYERS, arrays), arrays["head"], arrays["head_bias"]
    monkeypatch.setattr(network, "_fitted", lambda: fitted)
    features = rng.standard_normal((24, 40, len(FEATURE_NAMES)), np.float32)
    expected = model(torch.from_numpy(features).permute(2, 0, 1)[None])[0].sigmoid()
    np.testing.assert_allclose(network.predict(features), expected.detach().numpy(), atol=1e-4)

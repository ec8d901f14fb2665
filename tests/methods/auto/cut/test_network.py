from dataclasses import replace

import numpy as np
import pytest

import cutline
from cutline.methods.auto.cut.inputs import draft
from cutline.methods.auto.cut.inputs.scales import LINK_FEATURES
from cutline.methods.auto.cut.marks import Prompt
from cutline.methods.auto.cut.network import CUT_WEIGHTS
from cutline.methods.auto.cut.recipe import PreparedImage


def test_pytorch_and_numba_agree(torch, photo, prepared, prompt, weights_folder, monkeypatch):
    from training.cut.batches import batch_logits
    from training.cut.layers import CutLayers

    # A copy, since a network keeps the descriptors that the first weights gave it.
    graph = replace(prepared.network)
    layers = CutLayers([(graph, prompt)])
    # Second in a batch, which must make no difference.
    other = PreparedImage(photo.crop(slice(0, 40), slice(0, 50))).network
    click = np.arange(other.features.graph.nodes) == 7
    logits = batch_logits(layers, [other, graph], [Prompt(click, click & False), prompt])
    drafted, expected = logits[:, len(click) :].numpy()
    # Rounding can move a superpixel into the draft or out of it, so both review the same one.
    features = draft.draft_features(graph.features, prompt, drafted)
    monkeypatch.setattr(draft, "draft_features", lambda *_: features)
    CUT_WEIGHTS.save(layers.arrays(), weights_folder)
    # The file holds float16.
    assert np.abs(graph.logits(prompt) - expected).max() < 0.05 * expected.std()


def plain_messages(torch, scale, state, by_node, by_link, by_gap):
    """Each link in both directions, with PyTorch's own gathers."""
    hearing, heard = (
        torch.tensor(np.r_[a, b]).long()
        for a, b in ((scale.tails, scale.heads), (scale.heads, scale.tails))
    )
    signs = np.float32([-1 if name.startswith("direction") else 1 for name in LINK_FEATURES])
    links = torch.tensor(np.r_[scale.links, scale.links * signs])
    gaps = state[heard] - state[hearing]
    logits = links @ by_link + by_node[hearing, :8] + by_node[heard, 8:]
    logits = logits + (by_gap * gaps**2).reshape(len(gaps), -1, 8).sum(dim=1)
    gates = (1 + torch.nn.functional.softsign(logits)) ** 2
    gates = gates * torch.tensor(scale.shares.T.reshape(-1, 1))
    messages = torch.zeros_like(state).index_add(0, hearing, gates.repeat(1, 2) * gaps)
    return torch.cat([state, messages], dim=1)


@pytest.mark.kernels
def test_messages_and_their_gradients_agree_with_plain_pytorch(torch, prepared):
    from training.cut.layers import Messages

    scale = prepared.network.wiring.scales[1]
    shapes = (scale.count, 16), (scale.count, 16), (len(LINK_FEATURES), 8), (16,)
    inputs, slope = [torch.randn(shape) for shape in shapes], torch.randn(scale.count, 32)
    with torch.enable_grad():
        inputs = [values.requires_grad_() for values in inputs]
        outputs = Messages.apply(scale, *inputs), plain_messages(torch, scale, *inputs)
        found, expected = ([out, *torch.autograd.grad(out, inputs, slope)] for out in outputs)
    for ours, theirs in zip(found, expected, strict=True):
        assert (ours - theirs).abs().max() < 1e-4 * theirs.abs().max()


def test_each_scale_holds_whole_nodes_of_the_finer_one(prepared):
    superpixels, parts, regions = prepared.network.wiring.scales
    assert superpixels.count > parts.count > regions.count == 48
    assert len(regions.tails) == 48 * 47 // 2
    for finer, coarser in ((superpixels, parts), (parts, regions)):
        numbers = np.float32(np.arange(coarser.count)[:, None].repeat(8, axis=1))
        spread = coarser.spreading @ numbers
        assert np.array_equal(spread[finer.holders, 0], coarser.holders)
        assert np.allclose(coarser.pooling @ spread, numbers, rtol=1e-4)


def test_many_islands_of_data_are_not_all_linked_to_one_another():
    y, x = np.indices((120, 120))
    image = cutline.Image(np.uint8(x + y), (y % 6 < 5) & (x % 6 < 5))
    regions = PreparedImage(image).network.wiring.scales[-1]
    assert regions.count == 400
    assert len(regions.tails) < 48 * 400
    assert np.isfinite(regions.links).all() and np.isfinite(regions.shares).all()

"""Our pass through SAM's layers gives what Transformers' own does."""

import numpy as np
import pytest

from cutline.methods.sam.masks import NO_POINTS, Question
from tests.methods import demo_photo

pytest.importorskip("transformers", reason="the sam extra is not installed")

import torch
from transformers.models.sam2.modeling_sam2 import Sam2VisionEncoderOutput

from cutline import Image
from cutline.methods.sam import network as network_module
from cutline.methods.sam.loading import load_network
from cutline.methods.sam.picture import picture_of


@pytest.mark.parametrize("corrects", [False, True])
def test_the_masks_are_those_of_transformers(monkeypatch, corrects):
    monkeypatch.setattr(network_module, "_SURE", np.inf)
    network, rng = load_network("tiny", "cpu"), np.random.default_rng(0)
    # Both routes call the same encoder, so noise may stand for its slow answer.
    maps = [torch.from_numpy(rng.random((1, 256, n, n), np.float32)) for n in (256, 128, 64)]
    monkeypatch.setattr(
        network.model.vision_encoder,
        "forward",
        lambda *_, **__: Sam2VisionEncoderOutput(
            fpn_hidden_states=maps, fpn_position_encoding=maps
        ),
    )
    inside, outside, box = rng.random((2, 2)), rng.random((1, 2)), np.sort(rng.random((2, 2)), 0)
    earlier = rng.normal(0, 3, (256, 256)).astype(np.float32) if corrects else None
    embedding = network.encode(np.zeros((4, 4, 3), np.float32), 1024)
    ours = network.decode(embedding, Question(inside, outside, box), earlier)
    first = network.decode(embedding, Question(inside, outside, box), earlier, count=1)

    def in_pixels(points):
        return torch.tensor(points * 1024 - 0.5).float()

    # Or else Transformers swaps an unstable first mask for another.
    monkeypatch.setattr(network.model.mask_decoder, "dynamic_multimask_via_stability", False)
    for several, found, which in ((True, ours, slice(1, 4)), (False, first, slice(1))):
        with torch.inference_mode():
            theirs = network.model(
                pixel_values=torch.zeros(1, 3, 1024, 1024),
                input_points=in_pixels(np.vstack([inside, outside]))[None, None],
                input_labels=torch.tensor([[[1, 1, 0]]]),
                input_boxes=in_pixels(box).reshape(1, 1, 4),
                input_masks=torch.from_numpy(earlier)[None, None] if corrects else None,
                multimask_output=several,
            )
        np.testing.assert_allclose(found.logits[which], theirs.pred_masks[0, 0], atol=1e-2)
        np.testing.assert_allclose(found.quality[which], theirs.iou_scores[0, 0], atol=1e-3)


def test_the_shortcuts_change_a_photo_s_masks_little(monkeypatch, shared_encodings):
    network = load_network("tiny", "cpu")
    embedding = network.encode(picture_of(Image(demo_photo.pixels()), 1024), 1024)
    question = Question(NO_POINTS, NO_POINTS, np.array([[0.12, 0.03], [0.82, 0.99]]))
    quick = network.decode(embedding, question)
    glance = network.decode(embedding.thinned(np.array([0.3, 0.51])), question)
    monkeypatch.setattr(network_module, "_SURE", np.inf)
    exact = network.decode(embedding, question).logits
    assert not np.allclose(quick.logits, exact, atol=0.01)
    assert np.mean((quick.logits > 0) != (exact > 0)) < 1e-3
    assert np.mean((glance.resampled((256, 256), 0) > 0) != (exact[0] > 0)) < 0.05

"""Run the cut's network on several prompts as one graph.

One image's graph is so small that PyTorch would spend most of its time between operations.
"""

from collections.abc import Sequence

import numpy as np
import torch

from cutline.kernels.arrays import Array
from cutline.kernels.layers import Sparse
from cutline.methods.auto.cut.inputs.draft import draft_features
from cutline.methods.auto.cut.inputs.scales import Scale
from cutline.methods.auto.cut.marks import Prompt
from cutline.methods.auto.cut.network import GraphNetwork, Layers, Wiring


def batch_logits(
    layers: Layers, networks: Sequence[GraphNetwork], prompts: Sequence[Prompt]
) -> torch.Tensor:
    """(passes, superpixels) logits, with one image's superpixels after another's."""
    pairs = list(zip((network.features for network in networks), prompts, strict=True))

    def of_drafts(logits: torch.Tensor) -> Array:
        drafts = logits.detach().split([len(prompt.own) for prompt in prompts])
        return np.vstack(
            [draft_features(*pair, one.numpy()) for pair, one in zip(pairs, drafts, strict=True)]
        )

    wiring = Wiring(
        tuple(map(_joined, zip(*(network.wiring.scales for network in networks), strict=True))),
        tuple(
            map(_diagonal, zip(*(network.wiring.by_colour for network in networks), strict=True))
        ),
    )
    marks = Prompt(np.hstack([p.own for p in prompts]), np.hstack([p.other for p in prompts]))
    given = np.vstack([features.given(prompt) for features, prompt in pairs])
    return torch.stack(wiring.passes(layers, wiring.descriptors(layers), marks, given, of_drafts))


def _joined(scales: Sequence[Scale]) -> Scale:
    counts = [scale.count for scale in scales]
    return Scale(
        _renumbered([scale.holders for scale in scales], counts),
        np.vstack([scale.nodes for scale in scales]),
        _renumbered([scale.tails for scale in scales], counts),
        _renumbered([scale.heads for scale in scales], counts),
        np.vstack([scale.links for scale in scales]),
        np.vstack([scale.shares for scale in scales]),
        _diagonal([scale.pooling for scale in scales]),
        _diagonal([scale.spreading for scale in scales]),
    )


def _diagonal(matrices: Sequence[Sparse]) -> Sparse:
    heights, widths = zip(*(matrix.shape for matrix in matrices), strict=True)
    return Sparse(
        (sum(heights), sum(widths)),
        _renumbered([matrix.rows for matrix in matrices], heights),
        _renumbered([matrix.columns for matrix in matrices], widths),
        np.concatenate([matrix.weights for matrix in matrices]),
    )


def _renumbered(indices: Sequence[Array], counts: Sequence[int]) -> Array:
    """All the indices, each array's following on from the `counts` of those before it."""
    return np.concatenate([part + sum(counts[:place]) for place, part in enumerate(indices)])

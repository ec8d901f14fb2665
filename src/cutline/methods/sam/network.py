"""SAM 2's two halves, with NumPy arrays in and out: the image encoder and the mask decoder.

The encoder turns a square picture into a grid of tokens, one for each 16 × 16 pixels. The decoder
turns those tokens and a prompt into four masks, each with 4 × 4 logits a token.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from cutline.kernels.arrays import Array
from cutline.methods.sam.attention import Transformer
from cutline.methods.sam.masks import (
    FULL_SIDE,
    LOGITS_A_TOKEN,
    PIXELS_A_TOKEN,
    Masks,
    Question,
    grid_centres,
)

# ImageNet's mean and deviation of red, green and blue.
_MEAN = torch.tensor([0.485, 0.456, 0.406])[:, None, None]
_DEVIATION = torch.tensor([0.229, 0.224, 0.225])[:, None, None]
# The decoder's own tokens come before the prompt's: whether there is an object, quality, masks.
_QUALITY_TOKEN, _FIRST_MASK_TOKEN = 1, 2
# SAM was trained on earlier masks whose logits were clipped to this.
_LARGEST_LOGIT = 32.0
# A glance uses about this many rows and columns of tokens.
_GLANCE_GRID = 32
# Away from outlines, one logit this far from 0 stands for all 16 of its token.
_SURE = 1.0


@dataclass(frozen=True, eq=False)
class Embedding:
    """An encoded picture, or some of its rows and columns of tokens.

    tokens: (rows, columns, 256) features. positions: as many sines and cosines of where each lies.
    first: (384, rows, columns), their projections in the decoder's first layer.
    middle, fine: (rows, columns, 4, 64) and (rows, columns, 4, 4, 32), the features of a token's
    quarters and of theirs, which sharpen a mask.
    grid: the whole picture's side in tokens. used: which of its rows and columns these are.
    """

    tokens: Tensor
    positions: Tensor
    first: Tensor
    middle: Tensor
    fine: Tensor
    grid: int
    used: tuple[slice, slice] = slice(None), slice(None)

    def thinned(self, point: Array) -> "Embedding":
        """Every other row and column, for rough answers at a quarter of the work.

        The token under the (x, y) `point` is kept, or a small thing there might go unseen.
        """
        stride = max(round(self.grid / _GLANCE_GRID), 1)
        rows, columns = (slice(int(at * self.grid) % stride, None, stride) for at in point[::-1])
        return Embedding(
            self.tokens[rows, columns].contiguous(),
            self.positions[rows, columns].contiguous(),
            self.first[:, rows, columns].contiguous(),
            self.middle[rows, columns],
            self.fine[rows, columns],
            self.grid,
            (rows, columns),
        )


class Network:
    """Runs the weights of a `transformers.Sam2Model`.

    That class's own `forward` holds back one of the four masks, takes one picture size only, and
    does for every prompt much that is needed once, or not at all.
    """

    @torch.inference_mode()
    def __init__(self, model: Any) -> None:
        self.model, self.device = model, model.device
        self._prompts, self._decoder = model.prompt_encoder, model.mask_decoder
        self._transformer = Transformer(self._decoder.transformer)
        # An earlier mask adds to each token a mix of a few vectors. The last of them is always
        # added, and takes back the one that stands for no mask.
        mixer = self._prompts.mask_embed.conv3
        always = mixer.bias - self._prompts.no_mask_embed.weight
        self._hint_vectors = torch.cat([mixer.weight.flatten(1).T, always])
        self._hint_projections = self._transformer.first_weights() @ self._hint_vectors.T
        # A 2 × 2 transposed convolution of stride 2 is a product for each quarter: (in, 4, out).
        self._to_middle, self._to_fine = (
            layer.weight.flatten(2).mT.contiguous()
            for layer in (self._decoder.upscale_conv1, self._decoder.upscale_conv2)
        )

    @torch.inference_mode()
    def encode(self, picture: Array, side: int) -> Embedding:
        """`picture` is float32 (H, W, 3) RGB from 0 to 1. It is stretched to `side` × `side`."""
        pixels = torch.from_numpy(picture).permute(2, 0, 1)[None]
        pixels = functional.interpolate(pixels, (side, side), mode="bilinear", antialias=True)
        pixels = ((pixels - _MEAN) / _DEVIATION).to(self.device)
        fine, middle, coarse = self.model.vision_encoder(pixels).fpn_hidden_states
        fine, middle = self._decoder.conv_s0(fine), self._decoder.conv_s1(middle)
        grid = side // PIXELS_A_TOKEN
        return self._embedding(
            coarse[0].permute(1, 2, 0) + self.model.no_memory_embedding,
            middle.reshape(-1, grid, 2, grid, 2).permute(1, 3, 2, 4, 0),
            fine.reshape(-1, grid, 2, 2, grid, 2, 2).permute(1, 4, 2, 5, 3, 6, 0),
        )

    def _embedding(self, tokens: Tensor, middle: Tensor, fine: Tensor) -> Embedding:
        """All the decoder's work that no prompt changes."""
        grid = len(tokens)
        centres = (torch.arange(grid, device=self.device) + 0.5) / (FULL_SIDE // PIXELS_A_TOKEN)
        places = torch.stack(torch.meshgrid(centres, centres, indexing="xy"), dim=-1)
        positions = self.model.shared_image_embedding(places)
        tokens = (tokens + self._prompts.no_mask_embed.weight).contiguous()
        first = self._transformer.first_projections(tokens.flatten(0, 1), positions.flatten(0, 1))
        return Embedding(
            tokens,
            positions,
            first.unflatten(1, (grid, grid)),
            middle.reshape(grid, grid, 4, -1) + self._decoder.upscale_conv1.bias,
            fine.reshape(grid, grid, 4, 4, -1) + self._decoder.upscale_conv2.bias,
            grid,
        )

    @torch.inference_mode()
    def decode(
        self, embedding: Embedding, question: Question, earlier: Array | None = None, count: int = 4
    ) -> Masks:
        """The first `count` masks that answer a question, over the embedding's tokens.

        earlier: the logits of a mask to correct, on an even grid of any size.
        """
        image, first = embedding.tokens.flatten(0, 1), embedding.first.flatten(1)
        if earlier is not None:
            hint = self._hint(earlier, embedding)
            image = torch.addmm(image, hint, self._hint_vectors)
            first = torch.addmm(first, self._hint_projections, hint.T)
        prompt, positions = self._prompt(question, embedding), embedding.positions.flatten(0, 1)
        read = slice(_QUALITY_TOKEN, _FIRST_MASK_TOKEN + count)
        (judge, *drawers), image = self._transformer(prompt, image, positions, first, read)
        heads = zip(self._decoder.output_hypernetworks_mlps, drawers, strict=False)
        classifiers = torch.stack([head(token) for head, token in heads], dim=1)
        logits = self._logits(image.view_as(embedding.tokens), embedding, classifiers)
        quality = self._decoder.iou_prediction_head(judge)[:count]
        centres = grid_centres(LOGITS_A_TOKEN * embedding.grid).reshape(-1, LOGITS_A_TOKEN)
        rows, columns = (centres[lines].ravel() for lines in embedding.used)
        return Masks(logits.cpu().numpy(), quality.cpu().numpy(), rows, columns)

    def _prompt(self, question: Question, embedding: Embedding) -> Tensor:
        points, kinds = question.points()
        # The prompt encoder adds half a pixel.
        places = self._tensor(points * PIXELS_A_TOKEN * embedding.grid - 0.5)[None, None]
        asked, _ = self._prompts(places, self._tensor(kinds, np.int64)[None, None], None, None)
        own = self._decoder.obj_score_token, self._decoder.iou_token, self._decoder.mask_tokens
        return torch.cat([*(token.weight for token in own), asked[0, 0]])

    def _hint(self, earlier: Array, embedding: Embedding) -> Tensor:
        """For each token, how much of each of `_hint_vectors` an earlier mask adds."""
        grid, layers = embedding.grid, self._prompts.mask_embed
        logits = self._tensor(earlier).clamp(-_LARGEST_LOGIT, _LARGEST_LOGIT)[None, None]
        logits = functional.interpolate(logits, LOGITS_A_TOKEN * grid, mode="bilinear")
        # Each 2 × 2 convolution of stride 2 is a product with the features of four quarters.
        features = logits.view(grid, 2, 2, grid, 2, 2).permute(0, 3, 1, 4, 2, 5)[embedding.used]
        for layer, norm in ((layers.conv1, layers.layer_norm1), (layers.conv2, layers.layer_norm2)):
            weights = layer.weight.permute(0, 2, 3, 1).flatten(1)
            features = functional.linear(
                features.reshape(-1, weights.shape[1]), weights, layer.bias
            )
            features = _activated(features, norm)
        return functional.pad(features, (0, 1), value=1)

    def _logits(self, image: Tensor, embedding: Embedding, classifiers: Tensor) -> Tensor:
        """(masks, H, W). Each token gets one logit, and only those in doubt get all 16."""

        def upscaled(tokens: Any, quarters: slice, parts: slice) -> Tensor:
            middle = torch.tensordot(image[tokens], self._to_middle[:, quarters], 1)
            middle += embedding.middle[:, :, quarters][tokens]
            middle = _activated(middle, self._decoder.upscale_layer_norm)
            fine = torch.tensordot(middle, self._to_fine[:, parts], 1)
            fine += embedding.fine[:, :, quarters, parts][tokens]
            return functional.gelu(fine) @ classifiers

        # The last part of the first quarter touches the token's centre.
        central = upscaled(..., slice(0, 1), slice(3, 4))
        by_mask = central[:, :, 0, 0].permute(2, 0, 1)
        highest, lowest = (s * functional.max_pool2d(s * by_mask, 3, 1, 1) for s in (1, -1))
        in_doubt = (((highest > 0) & (lowest < 0)) | (by_mask.abs() < _SURE)).any(dim=0)
        logits, doubtful = central.repeat(1, 1, 4, 4, 1), torch.where(in_doubt)
        logits[doubtful] = upscaled(doubtful, slice(None), slice(None))
        rows, columns = in_doubt.shape
        logits = logits.view(rows, columns, 2, 2, 2, 2, -1).permute(6, 0, 2, 4, 1, 3, 5)
        return logits.reshape(-1, LOGITS_A_TOKEN * rows, LOGITS_A_TOKEN * columns)

    def _tensor(self, values: Array, dtype: type = np.float32) -> Tensor:
        return torch.from_numpy(np.array(values, dtype)).to(self.device)


def _activated(features: Tensor, norm: Any) -> Tensor:
    """A layer norm over the last axis, and then GELU."""
    shape = norm.normalized_shape
    return functional.gelu(functional.layer_norm(features, shape, norm.weight, norm.bias, norm.eps))

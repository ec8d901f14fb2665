"""The decoder's two-way transformer, in which a few prompt tokens and the image's tokens meet.

Done plainly, most of its work is to project thousands of image tokens into keys, values and
queries. The first layer's projections do not depend on the prompt, so they are made once for each
image. The later ones are never made: a product with them is regrouped, so that the few prompt
tokens are projected instead.
"""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor


@dataclass(frozen=True, eq=False)
class _Made:
    """A projection of the image's tokens, as (heads, channels, image tokens)."""

    projected: Tensor

    def scores(self, prompt: Tensor) -> Tensor:
        """Dot products of (heads, prompt tokens, channels) with every image token."""
        return prompt @ self.projected

    def pooled(self, shares: Tensor) -> Tensor:
        """The means that (heads, prompt tokens, image tokens) shares give."""
        return shares @ self.projected.mT


class _Regrouped:
    """The same for the projection by `layer`, without making it."""

    def __init__(self, layer: Any, image: Tensor, heads: int) -> None:
        self.image = image
        self.weights = layer.weight.unflatten(0, (heads, -1))
        self.bias = layer.bias.view(heads, -1, 1)

    def scores(self, prompt: Tensor) -> Tensor:
        return (prompt @ self.weights @ self.image.T).add_(prompt @ self.bias)

    def pooled(self, shares: Tensor) -> Tensor:
        return shares @ self.image @ self.weights.mT + self.bias.mT


class Transformer:
    """Runs the weights of Transformers' `Sam2TwoWayTransformer`. Tokens are (count, 256)."""

    def __init__(self, module: Any) -> None:
        self.module = module
        self.heads = module.final_attn_token_to_image.num_attention_heads

    def first_projections(self, image: Tensor, positions: Tensor) -> Tensor:
        """(3 × channels, count): the image's keys, values and queries in the first layer."""
        inputs = _with_positions(image, positions)
        layers = _image_layers(self.module.layers[0])
        return torch.cat([layer(tokens).T for layer, tokens in zip(layers, inputs, strict=True)])

    def first_weights(self) -> Tensor:
        """(3 × channels, 256): how the first projections change with the image's tokens."""
        return torch.cat([layer.weight for layer in _image_layers(self.module.layers[0])])

    def __call__(
        self, prompt: Tensor, image: Tensor, positions: Tensor, first: Tensor, read: slice
    ) -> tuple[Tensor, Tensor]:
        """The prompt's tokens in `read`, and the image's, once each has attended to the other."""
        # The prompt as it was given serves as its own tokens' positions.
        given = prompt
        projections: list[_Made | _Regrouped]
        for depth, block in enumerate(self.module.layers):
            if depth == 0:
                projections = [_Made(each) for each in first.view(3, self.heads, -1, len(image))]
                prompt = self._among_themselves(block.self_attn, prompt, prompt)
            else:
                inputs = zip(_image_layers(block), _with_positions(image, positions), strict=True)
                projections = [_Regrouped(layer, tokens, self.heads) for layer, tokens in inputs]
                prompt = prompt + self._among_themselves(block.self_attn, prompt + given, prompt)
            keys, values, queries = projections
            prompt = block.layer_norm1(prompt)
            gathered = self._gathered(block.cross_attn_token_to_image, prompt + given, keys, values)
            prompt = block.layer_norm2(prompt + gathered)
            prompt = block.layer_norm3(prompt + block.mlp(prompt))
            image = block.layer_norm4(
                self._told(block.cross_attn_image_to_token, image, queries, prompt + given, prompt)
            )
        last = self.module.final_attn_token_to_image
        keys = _Regrouped(last.k_proj, image + positions, self.heads)
        values = _Regrouped(last.v_proj, image, self.heads)
        gathered = self._gathered(last, (prompt + given)[read], keys, values)
        return self.module.layer_norm_final_attn(prompt[read] + gathered), image

    def _among_themselves(self, attention: Any, placed: Tensor, prompt: Tensor) -> Tensor:
        keys, values = (
            _Made(self._by_head(projected).mT)
            for projected in (attention.k_proj(placed), attention.v_proj(prompt))
        )
        return self._gathered(attention, placed, keys, values)

    def _gathered(
        self, attention: Any, placed: Tensor, keys: _Made | _Regrouped, values: _Made | _Regrouped
    ) -> Tensor:
        """What each of the prompt's tokens takes from those that have these keys and values."""
        shares = keys.scores(self._scaled(attention.q_proj(placed))).softmax(dim=2)
        return attention.o_proj(values.pooled(shares).transpose(0, 1).flatten(1))

    def _told(
        self,
        attention: Any,
        image: Tensor,
        queries: _Made | _Regrouped,
        placed: Tensor,
        prompt: Tensor,
    ) -> Tensor:
        """The image's tokens, each with what it takes from the prompt's added."""
        shares = queries.scores(self._scaled(attention.k_proj(placed))).softmax(dim=1)
        output = attention.o_proj
        weights = output.weight.T.unflatten(0, (self.heads, -1))
        # Each head's shares sum to 1, so each can carry an equal part of the bias.
        messages = self._by_head(attention.v_proj(prompt)) @ weights + output.bias / self.heads
        return torch.addmm(image, shares.flatten(0, 1).T, messages.flatten(0, 1))

    def _by_head(self, projected: Tensor) -> Tensor:
        return projected.unflatten(1, (self.heads, -1)).transpose(0, 1)

    def _scaled(self, projected: Tensor) -> Tensor:
        by_head = self._by_head(projected)
        return by_head / by_head.shape[2] ** 0.5


def _image_layers(block: Any) -> tuple[Any, Any, Any]:
    """The layers that project the image's tokens into keys, values and queries."""
    to_image, to_prompt = block.cross_attn_token_to_image, block.cross_attn_image_to_token
    return to_image.k_proj, to_image.v_proj, to_prompt.q_proj


def _with_positions(image: Tensor, positions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """What those three layers take: values carry no position."""
    placed = image + positions
    return placed, image, placed

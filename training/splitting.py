"""Fit the network that splits objects, on program-drawn scenes alone.

python -m training.splitting
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from cutline.objects.unet.inputs import INPUTS
from training import crowds

SCENES, STEPS = 3200, 5000
_BATCH, _CROP = 8, 64
_LEARNING_RATE = 6e-3
_FLOW_WEIGHT = 2.0


def _layer(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Network(nn.Module):
    """The twin of `cutline.objects.unet.network`."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = _layer(len(INPUTS), 16)
        self.middle0, self.middle1 = _layer(16, 32, 2), _layer(32, 32)
        self.coarse0, self.coarse1 = _layer(32, 48, 2), _layer(48, 48)
        self.coarse2, self.coarse3 = _layer(48, 48), _layer(48, 48)
        self.to_middle, self.middle2 = nn.ConvTranspose2d(48, 32, 2, 2), _layer(32, 32)
        self.to_fine, self.head = nn.ConvTranspose2d(32, 16, 2, 2), nn.Conv2d(16, 4, 1)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        fine = self.fine(inputs)
        middle = self.middle1(self.middle0(fine))
        coarse = self.coarse1(self.coarse0(middle))
        coarse = coarse + self.coarse3(self.coarse2(coarse))
        middle = self.middle2(functional.relu(middle + self.to_middle(coarse)))
        return self.head(functional.relu(fine + self.to_fine(middle)))

    def arrays(self) -> dict[str, np.ndarray]:
        """The weights in the compiled layers' order, with the batch norms folded in."""
        found = {}
        for name, layer in self.eval().named_children():
            if isinstance(layer, nn.Sequential):
                layer = nn.utils.fuse_conv_bn_eval(layer[0], layer[1])
                weight, bias = layer.weight.permute(2, 3, 1, 0), layer.bias
            elif isinstance(layer, nn.ConvTranspose2d):
                weight, bias = layer.weight.permute(0, 2, 3, 1).flatten(1), layer.bias.repeat(4)
            else:
                weight, bias = layer.weight.flatten(1).T, layer.bias
            found[name], found[f"{name}_bias"] = weight.detach().numpy(), bias.detach().numpy()
        return found


def draw(count: int) -> np.ndarray:
    """float16 (count, 8, H, W): the inputs, then the targets."""
    return np.array([np.concatenate(crowds.example(s)).astype(np.float16) for s in range(count)])


def _batch(scenes: np.ndarray, rng: np.random.Generator) -> torch.Tensor:
    crops, down, across = [], len(INPUTS) + 2, len(INPUTS) + 3
    for index in rng.integers(len(scenes), size=_BATCH):
        top, left = rng.integers(crowds.CELLS - _CROP + 1, size=2)
        crop = scenes[index, :, top : top + _CROP, left : left + _CROP].astype(np.float32)
        for axis, flow in ((1, down), (2, across)):
            if rng.random() < 0.5:
                crop = np.flip(crop, axis)
                crop[flow] *= -1
        if rng.random() < 0.5:
            crop = crop.swapaxes(1, 2)
            crop[[down, across]] = crop[[across, down]]
        crops.append(crop)
    return torch.from_numpy(np.array(crops))


def fit(scenes: np.ndarray, steps: int) -> Network:
    torch.manual_seed(0)

    network, rng = Network().to(memory_format=torch.channels_last), np.random.default_rng(0)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, _LEARNING_RATE, total_steps=steps, pct_start=0.05, anneal_strategy="linear"
    )
    losses = []
    for step in range(1, steps + 1):
        inputs, shapes, flows, weights = _batch(scenes, rng).split([len(INPUTS), 2, 2, 1], dim=1)
        found = network(inputs.contiguous(memory_format=torch.channels_last)).contiguous()
        loss = functional.binary_cross_entropy_with_logits(found[:, :2], shapes, weights)
        loss += _FLOW_WEIGHT * ((found[:, 2:] - flows) ** 2 * weights * shapes[:, :1]).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if step % 500 == 0:
            print(f"step {step}: loss {np.mean(losses[-500:]):.4f}", flush=True)
    return network


def save(network: Network, path: Path) -> None:
    np.savez_compressed(path, **{k: v.astype(np.float16) for k, v in network.arrays().items()})


if __name__ == "__main__":
    from cutline.objects.unet.network import WEIGHTS

    torch.set_flush_denormal(True)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    save(fit(draw(SCENES), STEPS), parser.parse_args().output)

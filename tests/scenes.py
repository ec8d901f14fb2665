"""Small scenes whose right answer is known."""

import numpy as np
from skimage.measure import label


def disc(size=64, radius=18, seed=0, noise=4):
    """An orange disc on blue: uint8 RGB, its mask, and strokes on both."""
    y, x = np.mgrid[:size, :size]
    mask = np.hypot(y - size / 2, x - size / 2) < radius
    colours = np.where(mask[..., None], (220, 130, 50), (40, 80, 150))
    image = colours + np.random.default_rng(seed).normal(0, noise, colours.shape)
    strokes = np.zeros((size, size), np.uint8)
    middle = size // 2
    strokes[middle - 1 : middle + 1, middle - radius // 2 : middle + radius // 2] = 1
    strokes[3:5, 4:-4] = strokes[-5:-3, 4:-4] = 2
    return image.clip(0, 255).astype(np.uint8), mask, strokes


def blobs(seed, shape=(40, 52), count=6):
    """A Voronoi partition, with ids from 1."""
    points = np.random.default_rng(seed).random((count, 2)) * shape
    grid = np.moveaxis(np.mgrid[: shape[0], : shape[1]], 0, 2)
    return np.linalg.norm(grid[:, :, None] - points, axis=3).argmin(axis=2) + 1


def patchwork(seed, shape=(40, 52), count=6):
    """A noisy uint8 RGB picture of `blobs`."""
    rng = np.random.default_rng(seed)
    clean = rng.integers(20, 236, (count + 1, 3))[blobs(seed, shape, count)]
    return (clean + rng.normal(0, 5, clean.shape)).clip(0, 255).astype(np.uint8)


def iou(first, second):
    return (first & second).sum() / (first | second).sum()


def best_iou(labels, mask):
    """The overlap of the mask with the union of the labels that lie mostly inside it."""
    inside = np.bincount(labels.ravel(), mask.ravel()) > np.bincount(labels.ravel()) / 2
    return iou(inside[labels], mask)


def is_dense(labels):
    return np.array_equal(np.unique(labels[labels > 0]), np.arange(1, labels.max() + 1))


def is_connected(labels):
    return label(labels, connectivity=1).max() == len(np.unique(labels[labels > 0]))


def nests(fine, coarse):
    return len(set(zip(fine.ravel(), coarse.ravel(), strict=True))) == len(np.unique(fine))


def same_partition(first, second):
    return nests(first, second) and nests(second, first)

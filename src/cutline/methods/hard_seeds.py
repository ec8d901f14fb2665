"""The cut that both of Qu et al.'s methods share: superpixels, hard seeds and no region term."""

from collections.abc import Callable

import numpy as np

from cutline.core.graph import Graph
from cutline.core.regions import Regions
from cutline.core.segmentation import Segmentation
from cutline.core.strokes import Strokes
from cutline.regions.seeding import seed_regions
from cutline.solvers.seeded_cut import seeded_cut

Cutter = Callable[[Strokes], Segmentation]

_CAPACITY_SCALE = 1000


def superpixel_cutter(superpixels: Regions, link: Callable[[Regions], Graph]) -> Cutter:
    """`link` gives weights from 0 to 1. It runs again only when strokes split a superpixel."""

    def capacities(regions: Regions) -> Graph:
        graph = link(regions)
        rounded = np.rint(_CAPACITY_SCALE * graph.weights).astype(np.int64)
        kept = np.flatnonzero(rounded)
        return Graph(graph.nodes, graph.tails[kept], graph.heads[kept], rounded[kept])

    whole = capacities(superpixels)

    def cut(strokes: Strokes) -> Segmentation:
        regions, seeds = seed_regions(superpixels, strokes.fixed)
        graph = whole if regions is superpixels else capacities(regions)
        return Segmentation(
            regions.paint(seeded_cut(graph, seeds, strokes.leftover_class)), "classes"
        )

    return cut

"""Turn a hierarchy or a set of regions into the number of regions that the user asked for."""

from cutline.core.hierarchy import Hierarchy
from cutline.core.image import Image
from cutline.core.regions import Regions
from cutline.features.colour import lab
from cutline.solvers.greedy.merging import merge_greedily

DEFAULT_REGIONS = 12
DEFAULT_SUPERPIXELS = 600


def chosen_count(hierarchy: Hierarchy, regions: int | None, level: float | None) -> int:
    """The count that `regions` or `level` stands for, or the default as near as it can be had."""
    if regions is not None:
        return regions
    if level is not None:
        return hierarchy.count_at(level)
    # Borders that cost nothing to remove, as in a flat area, are not worth showing unasked.
    return max(hierarchy.fewest, min(DEFAULT_REGIONS, hierarchy.count_at(0.0)))


def merged_down(regions: Regions, count: int | None, image: Image) -> Regions:
    """Merge the most alike neighbours until `count` regions are left, if there are more."""
    if count is None or count >= regions.count:
        return regions
    merges = merge_greedily(regions.adjacency(), regions.means(lab(image)), regions.areas)
    hierarchy = Hierarchy.from_merges(regions, merges.parents, merges.costs)
    return regions.merged(hierarchy.groups(max(count, hierarchy.fewest)))

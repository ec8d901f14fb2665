"""Nested segmentations of one image, as a tree of merges."""

from dataclasses import dataclass

import numpy as np

from cutline.core.checks import whole_number
from cutline.core.errors import CutlineError
from cutline.core.graph import Graph
from cutline.core.regions import Regions
from cutline.kernels import trees
from cutline.kernels.arrays import Array, kernel_array
from cutline.kernels.threads import over_rows


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """Nested segmentations of one image, from fine to coarse, as a binary tree of merges.

    The n regions of the finest segmentation are the leaves, nodes 0 to n - 1. Merge i joins two
    nodes into the node n + i, at some level. A cut makes the merges up to a level, or until a
    number of regions is left. `segment` builds one; you will seldom need to.

    Parameters
    ----------
    leaves : Regions
        The finest segmentation.
    parents : array_like of int, shape (n + merges,)
        Each node's parent. A root is its own parent, and there are several roots where no-data
        splits the image.
    altitudes : array_like of float, shape (n + merges,)
        The level at which each node appears: 0 for the leaves, and never falling after them.

    Raises
    ------
    CutlineError
        If the arrays do not describe such a tree.

    See Also
    --------
    save_hierarchy, load_hierarchy

    Examples
    --------
    >>> import numpy as np
    >>> import cutline
    >>> leaves = cutline.Regions(np.array([[1, 2, 3]]), 3)
    >>> tree = cutline.Hierarchy(leaves, [3, 3, 4, 4, 4], [0, 0, 0, 0.25, 0.5])
    >>> tree.cut(regions=2).tolist()
    [[1, 1, 2]]
    """

    leaves: Regions
    parents: Array
    altitudes: Array

    def __post_init__(self) -> None:
        parents, altitudes = np.asarray(self.parents), kernel_array(self.altitudes, np.float64)
        sound = (
            parents.ndim == 1
            and parents.dtype.kind in "ui"
            and parents.shape == altitudes.shape
            and 0 < self.leaves.count <= len(parents)
            and 0 <= parents.min() <= parents.max() < len(parents)
            and trees.is_merge_tree(
                kernel_array(parents, np.int32),
                altitudes,
                self.leaves.count,
                np.zeros(len(parents), np.int32),
            )
        )
        if not sound:
            raise CutlineError(
                "The hierarchy is damaged: each merge must join two earlier nodes, "
                "at a level no lower than the merge before."
            )
        object.__setattr__(self, "parents", kernel_array(parents, np.int32))
        object.__setattr__(self, "altitudes", altitudes)

    @classmethod
    def from_merges(cls, leaves: Regions, parents: Array, costs: Array) -> "Hierarchy":
        """Build a hierarchy from the cost of each merge.

        Parameters
        ----------
        leaves : Regions
            The finest segmentation.
        parents : ndarray of int, shape (n + merges,)
            Each node's parent.
        costs : ndarray of float, shape (merges,)
            The cost of each merge, 0 or more, in the order in which they were made.

        Returns
        -------
        Hierarchy
            Costs may fall but levels may not, so each level is the highest cost so far.

        Examples
        --------
        >>> import numpy as np
        >>> import cutline
        >>> leaves = cutline.Regions(np.array([[1, 2, 3]]), 3)
        >>> tree = cutline.Hierarchy.from_merges(leaves, [3, 3, 4, 4, 4], [2.0, 1.0])
        >>> tree.altitudes.tolist()
        [0.0, 0.0, 0.0, 2.0, 2.0]
        """
        altitudes = np.zeros(len(parents))
        np.maximum.accumulate(costs, out=altitudes[leaves.count :])
        return cls(leaves, parents, altitudes)

    @classmethod
    def from_borders(cls, leaves: Regions, borders: Graph) -> "Hierarchy":
        """Build a hierarchy by removing borders from the weakest up (single linkage).

        Parameters
        ----------
        leaves : Regions
            The finest segmentation.
        borders : Graph
            A graph on the leaves, whose weights are the borders' strengths, 0 or more.

        Returns
        -------
        Hierarchy
            Its levels are those strengths.

        Examples
        --------
        >>> import numpy as np
        >>> import cutline
        >>> leaves = cutline.Regions(np.array([[1, 2, 3]]), 3)
        >>> borders = cutline.Graph(3, [0, 1], [1, 2], [0.9, 0.1])
        >>> cutline.Hierarchy.from_borders(leaves, borders).cut(regions=2).tolist()
        [[1, 2, 2]]
        """
        order = np.argsort(borders.weights, kind="stable")
        parents = np.arange(2 * leaves.count - 1, dtype=np.int32)
        ends, opened = (borders.tails[order], borders.heads[order]), np.zeros(len(order), bool)
        trees.link(*ends, leaves.count, parents, parents.copy(), opened)
        costs = borders.weights[order[opened]]
        return cls.from_merges(leaves, parents[: leaves.count + len(costs)], costs)

    @classmethod
    def from_ucm2(cls, ucm2: Array) -> "Hierarchy":
        """Build a hierarchy from a contour map in the Berkeley benchmark's form.

        Parameters
        ----------
        ucm2 : ndarray, shape (2H + 1, 2W + 1)
            An ultrametric contour map, as `ucm2` gives.

        Returns
        -------
        Hierarchy
            Its leaves are the areas that no contour divides.

        Raises
        ------
        CutlineError
            If the map does not have an odd number of rows and of columns.

        Examples
        --------
        >>> import numpy as np
        >>> import cutline
        >>> ucm2 = np.zeros((3, 5))
        >>> ucm2[:, 2] = 0.5
        >>> cutline.Hierarchy.from_ucm2(ucm2).cut(level=0.4).tolist()
        [[1, 2]]
        """
        from scipy import ndimage

        if ucm2.ndim != 2 or any(side < 3 or side % 2 == 0 for side in ucm2.shape):
            raise CutlineError(f"A ucm2 map has the shape (2H + 1, 2W + 1), not {ucm2.shape}.")
        open_cells = np.zeros(ucm2.shape, bool)
        across, down = ucm2[1::2, 2:-1:2], ucm2[2:-1:2, 1::2]
        open_cells[1::2, 1::2] = True
        open_cells[1::2, 2:-1:2], open_cells[2:-1:2, 1::2] = across <= 0, down <= 0
        labels, count = ndimage.label(open_cells)
        nodes = labels[1::2, 1::2] - 1
        tails = np.r_[nodes[:, :-1][across > 0], nodes[:-1][down > 0]]
        heads = np.r_[nodes[:, 1:][across > 0], nodes[1:][down > 0]]
        borders = Graph(count, tails, heads, np.r_[across[across > 0], down[down > 0]])
        return cls.from_borders(Regions(nodes + 1, count), borders)

    @property
    def fewest(self) -> int:
        """The least number of regions that a cut can give."""
        return 2 * self.leaves.count - len(self.parents)

    def count_at(self, level: float) -> int:
        """Count the regions at a level.

        Parameters
        ----------
        level : float
            0 or more. A higher level leaves fewer regions.

        Returns
        -------
        int
            The number of regions after every merge at or below that level.

        Raises
        ------
        CutlineError
            If the level is not a number of 0 or more.

        Examples
        --------
        >>> import numpy as np
        >>> import cutline
        >>> leaves = cutline.Regions(np.array([[1, 2, 3]]), 3)
        >>> tree = cutline.Hierarchy(leaves, [3, 3, 4, 4, 4], [0, 0, 0, 0.25, 0.5])
        >>> [tree.count_at(level) for level in (0.1, 0.25, 0.9)]
        [3, 2, 1]
        """
        if not isinstance(level, int | float | np.number) or not level >= 0:
            raise CutlineError(f"level must be a number of at least 0, not {level!r}.")
        levels = self.altitudes[self.leaves.count :]
        return self.leaves.count - int(np.searchsorted(levels, level, side="right"))

    def cut(self, regions: int | None = None, level: float | None = None) -> Array:
        """Get one segmentation, by its number of regions or by its level.

        Parameters
        ----------
        regions : int, optional
            The exact number of regions, from `fewest` to ``leaves.count``.
        level : float, optional
            Make every merge at or below this level, which is 0 or more.

        Returns
        -------
        ndarray of int32, shape (H, W)
            Labels from 1, and 0 where there is no data.

        Raises
        ------
        CutlineError
            Unless exactly one of the two is given, and is in its range.

        Examples
        --------
        >>> import numpy as np
        >>> import cutline
        >>> leaves = cutline.Regions(np.array([[1, 2, 3]]), 3)
        >>> tree = cutline.Hierarchy(leaves, [3, 3, 4, 4, 4], [0, 0, 0, 0.25, 0.5])
        >>> tree.cut(regions=3).tolist(), tree.cut(level=0.3).tolist()
        ([[1, 2, 3]], [[1, 1, 2]])
        """
        if level is not None and regions is None:
            regions = self.count_at(level)
        elif level is not None or regions is None:
            raise CutlineError("Give either regions or level to cut a hierarchy.")
        return self.leaves.merged(self.groups(regions)).labels

    def groups(self, regions: int) -> Array:
        """Cut the tree without drawing the labels.

        Parameters
        ----------
        regions : int
            The number of regions, from `fewest` to ``leaves.count``.

        Returns
        -------
        ndarray of int32, shape (n,)
            For each leaf, the node that holds it when that many regions are left.

        Raises
        ------
        CutlineError
            If no cut has that many regions.

        Examples
        --------
        >>> import numpy as np
        >>> import cutline
        >>> leaves = cutline.Regions(np.array([[1, 2, 3]]), 3)
        >>> tree = cutline.Hierarchy(leaves, [3, 3, 4, 4, 4], [0, 0, 0, 0.25, 0.5])
        >>> tree.groups(2).tolist()
        [3, 3, 2]
        """
        self.check_count(regions)
        nodes_made = 2 * self.leaves.count - int(regions)
        return trees.ancestors(self.parents, nodes_made)[: self.leaves.count]

    def check_count(self, regions: int) -> None:
        """Refuse a number of regions that no cut has.

        Parameters
        ----------
        regions : int
            The number to check.

        Raises
        ------
        CutlineError
            Unless it is a whole number from `fewest` to ``leaves.count``.

        Examples
        --------
        >>> import numpy as np
        >>> import cutline
        >>> leaves = cutline.Regions(np.array([[1, 2, 3]]), 3)
        >>> tree = cutline.Hierarchy(leaves, [3, 3, 4, 4, 4], [0, 0, 0, 0.25, 0.5])
        >>> tree.check_count(4)
        Traceback (most recent call last):
        cutline.core.errors.CutlineError: 4 regions are too many here; ask for at most 3.
        """
        regions, most = whole_number(regions, "regions"), self.leaves.count
        if regions > most:
            raise CutlineError(f"{regions} regions are too many here; ask for at most {most}.")
        if regions < self.fewest:
            raise CutlineError(
                f"The image falls into {self.fewest} separate parts; "
                f"ask for at least {self.fewest} regions."
            )

    def joining_nodes(self, pairs: Graph) -> Array:
        """Find the merge at which each of some pairs of leaves comes together.

        Parameters
        ----------
        pairs : Graph
            A graph on the leaves, with an edge for each pair. Its weights are not used.

        Returns
        -------
        ndarray of int32, shape (edges,)
            The lowest node that holds both leaves, or -1 if none does.

        Raises
        ------
        CutlineError
            If the graph does not have a node for each leaf.

        Examples
        --------
        >>> import numpy as np
        >>> import cutline
        >>> leaves = cutline.Regions(np.array([[1, 2, 3]]), 3)
        >>> tree = cutline.Hierarchy(leaves, [3, 3, 4, 4, 4], [0, 0, 0, 0.25, 0.5])
        >>> tree.joining_nodes(cutline.Graph(3, [0, 0], [1, 2], [1, 1])).tolist()
        [3, 4]
        """
        if pairs.nodes != self.leaves.count:
            raise CutlineError(f"Expected a graph on {self.leaves.count} leaves.")
        links, times = trees.shallow_tree(self.parents, self.leaves.count)
        nodes = np.empty(len(pairs.tails), np.int32)
        over_rows(trees.joins, len(nodes), pairs.tails, pairs.heads, links, times, nodes)
        return nodes

    def carried_to(
        self, regions: Regions, leaves: Array, borders: Graph | None = None
    ) -> "Hierarchy":
        """Repeat these merges on other leaves, such as the same ones at a higher resolution.

        Parameters
        ----------
        regions : Regions
            The new leaves.
        leaves : ndarray of int, shape (regions.count,)
            For each new leaf, the node number of the old leaf that it stands for.
        borders : Graph, optional
            Which of the new leaves touch; by default ``regions.adjacency()``.

        Returns
        -------
        Hierarchy
            New leaves that touch merge at the level at which their old leaves did.

        Examples
        --------
        >>> import numpy as np
        >>> import cutline
        >>> leaves = cutline.Regions(np.array([[1, 2, 3]]), 3)
        >>> tree = cutline.Hierarchy(leaves, [3, 3, 4, 4, 4], [0, 0, 0, 0.25, 0.5])
        >>> wider = cutline.Regions(np.array([[1, 1, 2, 2, 3, 3]]), 3)
        >>> tree.carried_to(wider, np.arange(3)).cut(regions=2).tolist()
        [[1, 1, 1, 1, 2, 2]]
        """
        if regions is self.leaves:
            return self
        borders = borders or regions.adjacency()
        ends = leaves[borders.tails], leaves[borders.heads]
        nodes = self.joining_nodes(Graph(self.leaves.count, *ends, borders.weights))
        by_order = Hierarchy.from_borders(regions, borders.with_weights(nodes % len(self.parents)))
        altitudes = self.altitudes[by_order.altitudes.astype(np.intp)]
        return Hierarchy(regions, by_order.parents, altitudes)

    def _neighbour_levels(self) -> tuple[Array, Array]:
        """The level at which each pixel joins its right neighbour and the one below.

        The shapes are (H, W - 1) and (H - 1, W). The rim of no-data gets 0, and leaves that
        never join get the top level.
        """
        links, times = trees.shallow_tree(self.parents, self.leaves.count)
        labels = self.leaves.labels
        levels = []
        for first, second in ((labels[:, :-1], labels[:, 1:]), (labels[:-1], labels[1:])):
            border = (first != second) & (first > 0) & (second > 0)
            nodes = np.empty(np.count_nonzero(border), np.int32)
            tails, heads = first[border] - 1, second[border] - 1
            over_rows(trees.joins, len(nodes), tails, heads, links, times, nodes)
            levels.append(np.zeros(border.shape))
            levels[-1][border] = self.altitudes[nodes]
        return levels[0], levels[1]

    def contours(self) -> Array:
        """Draw the strength of every border, at the size of the image.

        Returns
        -------
        ndarray of float32, shape (H, W)
            For each pixel, the level at which it is one region with its neighbours to the
            right, below and diagonally between. It is 0 inside a leaf.

        Examples
        --------
        >>> import numpy as np
        >>> import cutline
        >>> leaves = cutline.Regions(np.array([[1, 2, 3]]), 3)
        >>> tree = cutline.Hierarchy(leaves, [3, 3, 4, 4, 4], [0, 0, 0, 0.25, 0.5])
        >>> tree.contours().tolist()
        [[0.25, 0.5, 0.0]]
        """
        return _corner_levels(*self._neighbour_levels())[1:, 1:].astype(np.float32)

    def ucm2(self) -> Array:
        """Draw the ultrametric contour map that the Berkeley benchmark reads [1]_.

        Returns
        -------
        ndarray of float64, shape (2H + 1, 2W + 1)
            Pixels lie at the odd rows and columns. Between them is the level at which each
            border vanishes.

        References
        ----------
        .. [1] P. Arbeláez, M. Maire, C. Fowlkes and J. Malik, "Contour detection and
           hierarchical image segmentation", IEEE Transactions on Pattern Analysis and Machine
           Intelligence 33(5), 898–916, 2011. doi:10.1109/TPAMI.2010.161

        Examples
        --------
        >>> import numpy as np
        >>> import cutline
        >>> leaves = cutline.Regions(np.array([[1, 2, 3]]), 3)
        >>> tree = cutline.Hierarchy(leaves, [3, 3, 4, 4, 4], [0, 0, 0, 0.25, 0.5])
        >>> tree.ucm2()[1].tolist()
        [0.0, 0.0, 0.25, 0.0, 0.5, 0.0, 0.0]
        """
        across, down = self._neighbour_levels()
        ucm2 = np.zeros((2 * len(across) + 1, 2 * down.shape[1] + 1))
        ucm2[1::2, 2:-1:2], ucm2[2:-1:2, 1::2] = across, down
        ucm2[::2, ::2] = _corner_levels(across, down)
        return ucm2

    def linkage(self) -> Array:
        """Convert the tree for `scipy.cluster.hierarchy`, to draw a dendrogram for example.

        Returns
        -------
        ndarray of float64, shape (n - 1, 4)
            For each merge, its two children, its level and its number of leaves. Observation i
            is the leaf with the label i + 1.

        Raises
        ------
        CutlineError
            If no-data splits the image, so that there are several trees.

        Examples
        --------
        >>> import numpy as np
        >>> import cutline
        >>> leaves = cutline.Regions(np.array([[1, 2, 3]]), 3)
        >>> tree = cutline.Hierarchy(leaves, [3, 3, 4, 4, 4], [0, 0, 0, 0.25, 0.5])
        >>> tree.linkage().tolist()
        [[0.0, 1.0, 0.25, 2.0], [2.0, 3.0, 0.5, 3.0]]
        """
        if self.fewest > 1:
            raise CutlineError(f"A linkage needs one tree; no-data splits this into {self.fewest}.")
        count = self.leaves.count
        children = np.argsort(self.parents[:-1], kind="stable").reshape(-1, 2)
        sizes = np.r_[np.ones(count), np.zeros(count - 1)]
        trees.add_upwards(self.parents, sizes)
        return np.column_stack([children, self.altitudes[count:], sizes[count:]])

    def with_levels_by_count(self) -> "Hierarchy":
        """Put the same merges on levels from 0 to 1 that depend only on the number of regions.

        Such levels mean the same for any image and method. The level 0 leaves about 1,000
        regions, 1/3 leaves 100, 2/3 leaves 10 and 1 leaves one.

        Returns
        -------
        Hierarchy
            Its cut at the level t has about ``1000 ** (1 - t)`` regions.

        Examples
        --------
        >>> import numpy as np
        >>> import cutline
        >>> leaves = cutline.Regions(np.array([[1, 2, 3]]), 3)
        >>> tree = cutline.Hierarchy(leaves, [3, 3, 4, 4, 4], [0, 0, 0, 0.25, 0.5])
        >>> tree.with_levels_by_count().count_at(0.9)
        2
        """
        before = self.leaves.count - np.arange(self.leaves.count - self.fewest)
        levels = (1 - np.log(before - 0.5) / np.log(1000)).clip(0)
        return Hierarchy.from_merges(self.leaves, self.parents, levels)


def _corner_levels(across: Array, down: Array) -> Array:
    """(H + 1, W + 1): the highest level among the four borders that meet at each pixel corner."""
    corners = np.zeros((len(across) + 1, down.shape[1] + 1))
    for ends in (corners[:-1, 1:-1], corners[1:, 1:-1]):
        np.maximum(ends, across, out=ends)
    for ends in (corners[1:-1, :-1], corners[1:-1, 1:]):
        np.maximum(ends, down, out=ends)
    return corners

"""A label map: the way from pixels to a graph's nodes and back."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from cutline.core.errors import CutlineError
from cutline.core.graph import Graph
from cutline.kernels import labelling
from cutline.kernels.arrays import Array, kernel_array
from cutline.kernels.threads import over_rows


@dataclass(frozen=True, eq=False)
class Regions:
    """A label image, as the way from pixels to the nodes of a graph and back.

    The region with the label i + 1 is node i. `means` takes values from pixels to nodes, and
    `paint` takes them back.

    Parameters
    ----------
    labels : ndarray of int, shape (H, W)
        Each pixel's region, from 1 to `count`, and 0 where there is no data.
    count : int
        The number of regions; no label may be higher.

    Raises
    ------
    CutlineError
        If the labels are not a 2-D array of whole numbers from 0 to `count`.

    Examples
    --------
    >>> import numpy as np
    >>> import cutline
    >>> regions = cutline.Regions(np.array([[1, 1, 2, 3]]), 3)
    >>> regions.areas.tolist()
    [2, 1, 1]
    """

    labels: Array
    count: int

    def __post_init__(self) -> None:
        labels = np.asarray(self.labels)
        if labels.ndim != 2 or labels.size == 0 or labels.dtype.kind not in "bui":
            raise CutlineError("Labels must be a (rows, columns) array of whole numbers.")
        if labels.min() < 0 or labels.max() > self.count:
            raise CutlineError(f"Labels must run from 0 to {self.count}.")
        object.__setattr__(self, "labels", kernel_array(labels, np.int32))
        object.__setattr__(self, "count", int(self.count))

    @classmethod
    def of_pixels(cls, valid: Array) -> "Regions":
        """Make each pixel with data a region of its own.

        Parameters
        ----------
        valid : ndarray of bool, shape (H, W)
            The pixels that hold data.

        Returns
        -------
        Regions
            Numbered row by row.

        Examples
        --------
        >>> import numpy as np
        >>> import cutline
        >>> cutline.Regions.of_pixels(np.array([[True, False, True]])).labels.tolist()
        [[1, 0, 2]]
        """
        labels = np.cumsum(valid, dtype=np.int32).reshape(valid.shape)
        return cls(labels * valid, int(labels[-1, -1]))

    @classmethod
    def connected(cls, labels: ArrayLike) -> "Regions":
        """Make a region of each connected area of equal labels.

        Parameters
        ----------
        labels : array_like of int, shape (H, W)
            Any ids; 0 stays 0. Pixels are connected through their edges, not their corners.

        Returns
        -------
        Regions
            Numbered in the order in which they are met, row by row.

        Examples
        --------
        >>> import cutline
        >>> cutline.Regions.connected([[7, 7, 0, 7]]).labels.tolist()
        [[1, 1, 0, 2]]
        """
        labels = kernel_array(labels, np.int32)
        components = np.empty_like(labels)
        return cls(components, labelling.connected_pieces(labels, components))

    @cached_property
    def _moments(self) -> Array:
        moments = np.zeros((self.count + 1, 3), np.int64)
        labelling.add_moments(self.labels, moments)
        return moments[1:]

    @cached_property
    def areas(self) -> Array:
        """The number of pixels in each region, as int64 (count,)."""
        return self._moments[:, 0].copy()

    @cached_property
    def centroids(self) -> Array:
        """Each region's mean (x, y), as (count, 2). The first pixel is at (0, 0)."""
        return self._moments[:, 1:] / np.maximum(self._moments[:, :1], 1)

    def means(self, values: Array) -> Array:
        """Average values over each region.

        Parameters
        ----------
        values : ndarray, shape (H, W) or (H, W, C)
            The values, which are read as float32.

        Returns
        -------
        ndarray of float64, shape (count, C)
            A row for each region.

        Raises
        ------
        CutlineError
            If the values have another height or width than the labels.

        Examples
        --------
        >>> import numpy as np
        >>> import cutline
        >>> regions = cutline.Regions(np.array([[1, 1, 2, 3]]), 3)
        >>> regions.means(np.array([[10, 20, 5, 8]])).tolist()
        [[15.0], [5.0], [8.0]]
        """
        if values.shape[:2] != self.labels.shape:
            raise CutlineError(f"Expected values of shape {self.labels.shape}, not {values.shape}.")
        bands = kernel_array(np.atleast_3d(values), np.float32)
        sums = np.zeros((self.count + 1, bands.shape[2]))
        labelling.add_by_label(self.labels, bands, sums)
        sums[1:] /= np.maximum(self.areas, 1)[:, None]
        return sums[1:]

    def sources(self, labels: Array) -> Array:
        """Look up which coarser region each region lies in.

        Parameters
        ----------
        labels : ndarray, shape (H, W)
            Labels that have one value throughout each of these regions.

        Returns
        -------
        ndarray, shape (count,)
            That value, for each region.

        Examples
        --------
        >>> import numpy as np
        >>> import cutline
        >>> regions = cutline.Regions(np.array([[1, 1, 2, 3]]), 3)
        >>> regions.sources(np.array([[4, 4, 4, 9]])).tolist()
        [4, 4, 9]
        """
        values = np.zeros(self.count + 1, labels.dtype)
        values[self.labels] = labels
        return values[1:]

    def adjacency(self) -> Graph:
        """Build the region adjacency graph.

        Returns
        -------
        Graph
            An edge for each two regions that touch, from the lower node to the higher. Its
            weight is the length of their border, in pixels.

        Examples
        --------
        >>> import numpy as np
        >>> import cutline
        >>> regions = cutline.Regions(np.array([[1, 1, 2, 3]]), 3)
        >>> graph = regions.adjacency()
        >>> sorted(zip(graph.tails.tolist(), graph.heads.tolist()))
        [(0, 1), (1, 2)]
        """
        return Graph(self.count, *labelling.touching_pairs(self.labels, self.count))

    def paint(self, node_values: ArrayLike) -> Array:
        """Give each pixel the value of its region.

        Parameters
        ----------
        node_values : array_like, shape (count,) or (count, C)
            A value, or a row of values, for each region.

        Returns
        -------
        ndarray, shape (H, W) or (H, W, C)
            In the values' dtype, with 0 where there is no data.

        Raises
        ------
        CutlineError
            If there is not one value for each region.

        Examples
        --------
        >>> import numpy as np
        >>> import cutline
        >>> regions = cutline.Regions(np.array([[1, 1, 2, 3]]), 3)
        >>> regions.paint([10, 20, 30]).tolist()
        [[10, 10, 20, 30]]
        """
        values = np.asarray(node_values)
        if len(values) != self.count:
            raise CutlineError(f"Expected {self.count} values, one a region, not {len(values)}.")
        table = np.concatenate([np.zeros((1, *values.shape[1:]), values.dtype), values])
        if table.ndim > 1 or table.dtype not in (np.int32, np.float32):
            return table.take(self.labels, axis=0)
        out = np.empty_like(self.labels)
        over_rows(labelling.look_up, len(out), self.labels, table.view(np.int32), out)
        return out.view(table.dtype)

    def merged(self, groups: ArrayLike) -> "Regions":
        """Join the regions that share a group number.

        Parameters
        ----------
        groups : array_like of int, shape (count,)
            A number of 0 or more for each region.

        Returns
        -------
        Regions
            The groups, numbered from 1 in the order of their first regions.

        Raises
        ------
        CutlineError
            If a group number is negative.

        Examples
        --------
        >>> import numpy as np
        >>> import cutline
        >>> regions = cutline.Regions(np.array([[1, 1, 2, 3]]), 3)
        >>> regions.merged([5, 2, 2]).labels.tolist()
        [[1, 1, 2, 2]]
        """
        groups = np.array(groups, np.int32)
        if groups.min(initial=0) < 0:
            raise CutlineError("Group numbers must not be negative.")
        count = labelling.renumber(groups, int(groups.max(initial=0)) + 1)
        return Regions(self.paint(groups + 1), count)

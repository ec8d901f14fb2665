# The public names. `__init__.py` loads each from here on first use.

from . import metrics as metrics
from .api.cutting import Scene as Scene
from .api.cutting import cut as cut
from .api.cutting import prepare as prepare
from .api.learning import learn as learn
from .api.matting import Matte as Matte
from .api.matting import matte as matte
from .api.objects import measure as measure
from .api.objects import split as split
from .api.segmenting import segment as segment
from .api.segmenting import superpixels as superpixels
from .classify.colour.model import ColourModel as ColourModel
from .classify.loading import load_model as load_model
from .classify.model import Model as Model
from .core.errors import CutlineError as CutlineError
from .core.graph import Graph as Graph
from .core.hierarchy import Hierarchy as Hierarchy
from .core.image import Image as Image
from .core.regions import Regions as Regions
from .core.segmentation import Segmentation as Segmentation
from .core.strokes import Strokes as Strokes
from .io.documents.hierarchies import load_hierarchy as load_hierarchy
from .io.documents.hierarchies import save_hierarchy as save_hierarchy
from .io.images.read import read_image as read_image
from .io.images.write import write_cutout as write_cutout
from .io.images.write import write_labels as write_labels
from .io.images.write import write_mask as write_mask
from .io.images.write import write_mean_colours as write_mean_colours
from .io.images.write import write_overlay as write_overlay
from .io.marks.labels import read_labels as read_labels
from .io.marks.labels import read_mask as read_mask
from .io.marks.polygons.read import read_polygons as read_polygons
from .io.marks.strokes import read_strokes as read_strokes
from .io.tables import write_table as write_table
from .io.vectors.layers import write_outlines as write_outlines
from .methods.papers.gpb.recipe import gpb as gpb
from .methods.table import METHODS as METHODS
from .solvers.normalized_cut import normalized_cut as normalized_cut
from .solvers.polynomial import PolynomialMahalanobis as PolynomialMahalanobis
from .solvers.pseudoflow import minimum_cut as minimum_cut

__version__: str

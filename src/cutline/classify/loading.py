"""Open a saved model of any kind."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from cutline.classify.appearance import Appearance
from cutline.classify.auto.model import AutoModel
from cutline.classify.classes import Classes
from cutline.classify.colour.model import ColourModel
from cutline.classify.encoding import Encoding
from cutline.classify.model import Basics, Model
from cutline.classify.objects.looks import Look
from cutline.classify.quality import Quality
from cutline.io.atomic import PathLike
from cutline.io.documents.models import AutoRecord, ModelRecord
from cutline.io.documents.schema import read_document
from cutline.io.images.raster import reading


def load_model(path: PathLike) -> Model:
    """Read a model that `Model.save` or ``cutline learn`` wrote, in this or an earlier release.

    Parameters
    ----------
    path : str or Path
        The model's JSON file. It holds numbers and names, and no code.

    Returns
    -------
    Model
        A model that gives the same results as the one that was saved.

    Raises
    ------
    CutlineError
        If the file is damaged, is no model, or comes from a later release.

    Examples
    --------
    >>> import numpy as np
    >>> import cutline
    >>> image = np.array([[10, 10, 200, 200]], np.uint8)
    >>> cutline.learn([image], [[[1, 0, 0, 2]]], names=["dark", "pale"]).save("model.json")
    >>> cutline.load_model("model.json").names
    ['dark', 'pale']
    """
    record = read_document(Path(path), ModelRecord)
    with reading(Path(path)):
        return _from_record(record)


def model_from_json(text: str) -> Model:
    """The inverse of `Model.to_json`."""
    return _from_record(ModelRecord.model_validate_json(text))


def _from_record(record: ModelRecord) -> Model:
    model: Model
    if isinstance(record.classifier, AutoRecord):
        model = AutoModel.from_record(_basics(record), record.classifier)
    else:
        model = ColourModel.from_record(_basics(record), record.classifier)
    return replace(model, looks={own.id: Look.from_record(own) for own in record.objects})


def _basics(record: ModelRecord) -> Basics:
    ids, names = zip(*((taught.id, taught.name) for taught in record.classes), strict=True)
    classes = Classes(ids, names, record.background, record.ignore)
    fields = record.encoding.model_dump()
    fields["typical"] = np.array(fields["typical"])
    encoding = Encoding(**fields)
    appearance = quality = None
    if seen := record.appearance:
        appearance = Appearance(np.array(seen.centres), np.array(seen.spreads), seen.strays)
    if tested := record.quality:
        own, confusion = np.array(tested.own), np.array(tested.confusion)
        quality = Quality(names, tuple(tested.strokes), own, confusion)
    return classes, encoding, appearance, quality

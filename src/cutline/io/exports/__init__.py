"""Annotations in other tools' formats. Each writer returns sentences on anything that was lost."""

from cutline.io.exports.coco import write_coco
from cutline.io.exports.job import Export, Labelled, Thing
from cutline.io.exports.per_image import write_label_images, write_labelme, write_qupath
from cutline.io.exports.yolo import write_yolo

__all__ = ["WRITERS", "Export", "Labelled", "Thing"]

WRITERS = {
    "coco": write_coco,
    "yolo": write_yolo,
    "labelme": write_labelme,
    "qupath": write_qupath,
    "png": write_label_images,
}

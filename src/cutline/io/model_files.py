"""The layout of a saved colour model."""

from typing import Annotated, Literal

from pydantic import Field

from cutline.io.documents import Strict


class LevelRecord(Strict):
    factors: list[tuple[int, int]]
    whitening: list[list[float]]
    projection: list[list[float]]


class ClassRecord(Strict):
    id: Annotated[int, Field(ge=1, le=65535)]
    name: str
    threshold: Annotated[float, Field(gt=0)]
    centre: list[float]
    levels: Annotated[list[LevelRecord], Field(min_length=1, max_length=4)]


class ModelRecord(Strict):
    format: Literal["cutline-model"] = "cutline-model"
    version: Literal[1] = 1
    dtype: Annotated[str, Field(pattern=r"^(bool|u?int(8|16|32|64)|float)$")]
    white: float | None
    ignore: int | None
    classes: Annotated[list[ClassRecord], Field(min_length=1)]

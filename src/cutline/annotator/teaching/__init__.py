"""The annotator's saved work as a lesson for `learn`, and a preview of what the model finds."""

from cutline.annotator.teaching.plan import saved_lesson

__all__ = ["saved_lesson"]

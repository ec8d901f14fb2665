"""The one error that bad input raises."""


class CutlineError(ValueError):
    """Bad input. The message is one sentence that names the cause and the way out."""

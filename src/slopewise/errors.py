"""The exception for data that admit no answer."""


class DataError(ValueError):
    """The data admit no answer. The message names the cause."""

"""The line between text and markup. A plain `str` is always text, wherever it is written."""

import re
from dataclasses import dataclass

from slopewise.text import printable

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")


@dataclass(frozen=True)
class Marked:
    """Text with a role in a table. It is no `str`, because pandas would strip a subclass."""

    text: str

    def __str__(self) -> str:
        return self.text


class Markdown(Marked):
    """A table cell or header to be read as Markdown, with maths between dollar signs."""


class Flagged(Marked):
    """A table cell of text to which the reader's eye is drawn, such as a value that differs."""


def literal(text: object) -> str:
    """Markdown that displays as exactly `text`."""
    return _PUNCTUATION.sub(r"\\\g<0>", printable(str(text)))

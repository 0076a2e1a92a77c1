"""Users' text, made safe for a terminal and for a spreadsheet."""

import re

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)


def printable(text: str) -> str:
    """The text on one line, with control characters spelt out so that none acts on the terminal."""
    return "".join(
        char if char.isprintable() else " " if char.isspace() else ascii(char)[1:-1]
        for char in text
    )


def csv_text(text: str) -> str:
    """`text`, behind an apostrophe if a spreadsheet would otherwise run it as a formula.

    A leading apostrophe gets one too, so that removing one always restores the text.
    """
    risky = text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r", "'"))
    return f"'{text}" if risky and not _NUMBER.fullmatch(text) else text

"""Text for people: users' own made safe or matched to known names, and numbers in words."""

import difflib
import re
from collections.abc import Iterable, Sequence

PLAIN_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
_MOST_CHOICES = 40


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
    return f"'{text}" if risky and not PLAIN_NUMBER.fullmatch(text) else text


def from_csv_text(field: str) -> str:
    """The inverse of `csv_text`."""
    return field.removeprefix("'")


def nearest(name: object, known: Iterable[str], likeness: float = 0.7) -> str | None:
    """The known name that `name` is most like, ignoring case, if any is that much like it."""
    by_folded = {each.lower(): each for each in known}
    close = difflib.get_close_matches(str(name).lower(), by_folded, n=1, cutoff=likeness)
    return by_folded[close[0]] if close else None


def did_you_mean(name: object, known: Iterable[str]) -> str:
    """The end of a message on an unknown name: the nearest known one, or else all of them."""
    known = list(dict.fromkeys(known))
    if (meant := nearest(name, known)) is not None:
        return f"did you mean {meant!r}?"
    return f"choose from {', '.join(known)}"


def unknown(what: str, name: object, known: Iterable[str]) -> str:
    """A message about a name that is not `known`, with the likely fix."""
    known = list(known)
    hint = did_you_mean(name, known)
    helps = hint.endswith("?") or 0 < len(known) <= _MOST_CHOICES
    return f"unknown {what} {name!r}" + (f"; {hint}" if helps else "")


def listed(words: Sequence[str]) -> str:
    """Such as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: int, noun: str) -> str:
    """A count with its noun: "1 cell", "1,200 cells"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """The lines of a table for a terminal."""
    cells = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def row_list(numbers: Sequence[int], most: int = 10) -> str:
    """Row numbers in words: "row 4", or "rows 4, 9 and 12"."""
    parts = [str(number) for number in numbers[:most]]
    if len(numbers) > most:
        parts.append(f"{len(numbers) - most:,} more")
    return f"rows {listed(parts)}" if parts[1:] else f"row {parts[0]}"


def number(value: float, spec: str = ".4g") -> str:
    """`value` formatted for a reader: a true minus sign, no negative zero, a dash for NaN."""
    if value != value:
        return "–"
    text = format(value, spec)
    if not re.search("[1-9]|inf", text):
        text = text.lstrip("-")
    return typeset(text)


def percent(share: float) -> str:
    """A confidence level or the like, unrounded: 97.5%."""
    return f"{100 * share:g}%"


def typeset(numbers: str) -> str:
    """Numbers that are already text, with true signs for minus and infinity."""
    return numbers.replace("-", "−").replace("inf", "∞")

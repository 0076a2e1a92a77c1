"""How one cell spells a number, an interval or a missing value."""

import math
import re

POINT, COMMA = ".", ","
MARK_NAMES = {POINT: "point", COMMA: "comma"}

# "ND" is not here: a value that was not detected is small, and leaving it out would bias the line.
_MISSING = {
    *("", "-", "--", "---", "–", "—", "−", ".", "..", "?", "\\n", "na", "n/a", "n.a.", "n.a"),
    *("#n/a", "#na", "<na>", "nan", "-nan", "nat", "null", "(null)", "none", "missing"),
}
CURRENCY = re.compile("[$€£¥₹]")
_SIGNS = str.maketrans({"−": "-", "–": "-", "‐": "-", "‑": "-", "’": "'", "∞": "inf"})
_INFINITY = re.compile(r"[+-]?inf(inity)?", re.IGNORECASE)


def _number_pattern(mark: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}([{thousands}'\s])\d{{3}}(?:\1\d{{3}})*"
    return re.compile(rf"[+-]?(?:(?:\d+|{grouped})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?")


_NUMBER = {POINT: _number_pattern(POINT, COMMA), COMMA: _number_pattern(COMMA, POINT)}
_DATE_LIKE = re.compile(
    r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}([ T].*)?|\d{4}-[01]\d"
    r"|(\d{1,2}[ -][a-z]{3,9}|[a-z]{3,9} \d{1,2},?)[ -]\d{2,4}( \d.*)?",
    re.IGNORECASE,
)

_BRACKETED = re.compile(r"[\[\](](.+)[\])\[]")
_LIST_SEPARATORS = [re.compile(pattern) for pattern in (";", r",\s", ",")]
_RANGE_SEPARATOR = re.compile(r"[-–—−‐‑~]|\.{2,3}|to", re.IGNORECASE)
_BELOW = re.compile(
    r"(?:<=?|[≤＜]|under|below|less than|up to)(.+)|(.+?)(?:or|and) (?:less|under|below)",
    re.IGNORECASE,
)
_ABOVE = re.compile(
    r"(?:>=?|[≥＞]|over|above|more than)(.+)|(.+?)(?:\+|(?:or|and) (?:more|over|above))",
    re.IGNORECASE,
)


def is_blank(cell: object) -> bool:
    """Whether the cell holds nothing at all."""
    return cell is None or (isinstance(cell, str) and not cell.strip())


def is_missing(cell: object) -> bool:
    """Whether the cell is empty or says that it has no value."""
    if isinstance(cell, str):
        return cell.strip().casefold() in _MISSING
    return cell is None or cell != cell


def number(text: str, mark: str) -> float | None:
    """The number that `text` spells with the decimal `mark`, or None."""
    text = CURRENCY.sub("", text.translate(_SIGNS), count=1).strip()
    if found := _NUMBER[mark].fullmatch(text):
        return float((text.replace(found[1], "") if found[1] else text).replace(COMMA, POINT))
    return float(text) if _INFINITY.fullmatch(text) else None


def readings(text: str) -> dict[str, float]:
    """The number that `text` spells, under each decimal mark that makes it one."""
    return {mark: value for mark in _NUMBER if (value := number(text, mark)) is not None}


def ends(text: str) -> tuple[str, str] | None:
    """The spellings of an interval's two ends, or None. A single number is both its ends."""
    text = text.strip()
    if readings(text):
        return text, text
    separators = [_RANGE_SEPARATOR]
    if bracketed := _BRACKETED.fullmatch(text):
        text, separators = bracketed[1], _LIST_SEPARATORS + separators
    for separator in separators:
        splits = [(text[: cut.start()], text[cut.end() :]) for cut in separator.finditer(text)]
        splits = [pair for pair in splits if readings(pair[0]) and readings(pair[1])]
        if splits:
            return splits[0] if len(splits) == 1 else None
    if (below := _BELOW.fullmatch(text)) and readings(end := below[1] or below[2]):
        return str(-math.inf), end
    if (above := _ABOVE.fullmatch(text)) and readings(end := above[1] or above[2]):
        return end, str(math.inf)
    return None


def is_date_like(text: str) -> bool:
    """Whether `text` has the shape of a date. 1.234.567 has not."""
    return bool(_DATE_LIKE.fullmatch(text.strip()))


def is_value(cell: object) -> bool:
    """Whether the cell is a number, an interval or a date, rather than a name or nothing."""
    if is_missing(cell):
        return False
    return not isinstance(cell, str) or is_date_like(cell) or ends(cell) is not None

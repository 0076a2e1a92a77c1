"""How one cell spells a number, an interval or a missing value."""

import re
import unicodedata

POINT, COMMA = ".", ","

# "ND" is not here: a value that was not detected is small, and leaving it out would bias the line.
MISSING = {
    *("", "-", "--", "---", "–", "—", "−", ".", "..", "?", "\\n", "na", "n/a", "n.a.", "n.a"),
    *("#n/a", "#na", "<na>", "nan", "-nan", "nat", "null", "(null)", "none", "missing"),
}
NOT_DETECTED = re.compile(r"n[./]?d\.?|b[dq]l|blo?q|bld|<\s*[a-z]+|not detected", re.IGNORECASE)
CURRENCY = re.compile("[$€£¥₹]")
_SIGNS = str.maketrans({"−": "-", "–": "-", "‐": "-", "‑": "-", "’": "'", "∞": "inf", "．": "."})
_INFINITY = re.compile(r"[+-]?inf(inity)?", re.IGNORECASE)
_LONGEST_VALUE = 120


def _number_pattern(mark: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}([{thousands}'\s])\d{{3}}(?:\1\d{{3}})*"
    return re.compile(rf"[+-]?(?:(?:\d+|{grouped})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?")


_NUMBER = {POINT: _number_pattern(POINT, COMMA), COMMA: _number_pattern(COMMA, POINT)}
_DATE_LIKE = re.compile(
    r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}([ T].*)?|\d{4}[-/–]\d\d"
    r"|(\d{1,2}[ -][a-z]{3,9}|[a-z]{3,9} \d{1,2},?)[ -]\d{2,4}( \d.*)?",
    re.IGNORECASE,
)

_BRACKETED = re.compile(r"[\[\](](.+)[\])\[]")
_LIST_SEPARATORS = [re.compile(pattern) for pattern in (";", r",\s", ",")]
_RANGE_SEPARATOR = re.compile(
    r"[-–—−‐‑~]|\.{2,3}|(?:to|but) (?:under|less than|<)|to|through", re.IGNORECASE
)
_BELOW = re.compile(
    rf"(?:(?:{NOT_DETECTED.pattern})?\s*<=?|[≤＜]|under|below|less than|lt|up to|at most)(.+)"
    r"|(.+?)(?:or|and|&) (?:less|under|below|lower|fewer|younger)|nd\s*\(<?(.+)\)",
    re.IGNORECASE,
)
_ABOVE = re.compile(
    r"(?:>=?|[≥＞]|over|above|(?:more|greater) than|at least)(.+)"
    r"|(.+?)(?:\+|plus|(?:or|and|&) (?:more|over|above|up|higher|greater|older))",
    re.IGNORECASE,
)
_MULTIPLE = re.compile(r"(?<=\d)\s?(?:(k|thousand)|m|million)\b", re.IGNORECASE)


def cell_text(cell: object) -> str:
    """A cell as its user sees it: a spreadsheet's 2020.0 is 2020."""
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    return "" if cell is None else str(cell).strip()


def folded(cell: object) -> str:
    """A cell's text without differences of letter case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", cell_text(cell)).casefold().split())


def is_missing(cell: object) -> bool:
    """Whether the cell is empty or says that it has no value."""
    return cell_text(cell).casefold() in MISSING


def is_date_like(text: str) -> bool:
    """Whether `text` has the shape of a date. 1.234.567 has not."""
    return bool(_DATE_LIKE.fullmatch(text.strip()))


def is_value(cell: object) -> bool:
    """Whether the cell is a number, an interval or a date, rather than a name or nothing."""
    if is_missing(cell):
        return False
    return not isinstance(cell, str) or is_date_like(cell) or ends(cell) is not None


def is_label(cell: object) -> bool:
    """Whether the cell is a word, a truth value or a bracket, rather than a number or a date."""
    if isinstance(cell, str):
        return not is_date_like(cell) and len(set(ends(cell) or ())) != 1
    return isinstance(cell, bool)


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
    if len(text) > _LONGEST_VALUE:
        return None
    if readings(text):
        return text, text
    # Without a currency, 5M could be molar, 5m metres and a lone 300K kelvin.
    if not CURRENCY.search(text) and re.search(r"\d\s?[mM]\b|^[\d.,]+\s?K$", text):
        return None
    spelt = _MULTIPLE.sub(lambda found: "e3" if found[1] else "e6", text)
    pair = _range(spelt)
    if pair and spelt != text and not re.search("e[36]", pair[0]):  # 30-60k, but not 500-2k
        scaled = pair[0].rstrip() + "".join(re.findall("e[36]", pair[1]))
        if min(readings(scaled).values(), default=float("inf")) <= max(readings(pair[1]).values()):
            return scaled, pair[1]
    return pair


def _range(text: str) -> tuple[str, str] | None:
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
    if (below := _BELOW.fullmatch(text)) and readings(end := below[1] or below[2] or below[3]):
        return "-inf", end
    if (above := _ABOVE.fullmatch(text)) and readings(end := above[1] or above[2]):
        return end, "inf"
    return None


def implied_mark(cell: object) -> str | None:
    """The only decimal mark that suits the cell: a point for 1.5 or $1,234, but none for 1.234."""
    if not isinstance(cell, str) or not (POINT in cell or COMMA in cell):
        return None
    for found in map(readings, ends(cell) or ()):
        if len(found) == 1:
            return next(iter(found))
    return POINT if re.search(r"[$£¥₹]\s?\d+,\d{3}", cell) else None

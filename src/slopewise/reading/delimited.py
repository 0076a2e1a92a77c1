"""Text files. The csv module splits the rows as they stream by, so a wide file costs no memory."""

import contextlib
import csv
import io
import itertools
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from charset_normalizer import from_bytes

from slopewise.errors import DataError
from slopewise.reading.grid import BLOCK_ROWS, HEAD_ROWS, Grid, Options, Row
from slopewise.reading.header import holds_data, row_with_names

# What spreadsheets export, likeliest first. Among more code pages, a few letters cannot tell.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
# A comma or a space may be part of a number, so they come last.
_DELIMITERS = "\t;|, "
_HEAD_CHARACTERS, _LARGE_BYTES = 500_000, 50_000_000
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
# These begin with # and are cells: a spreadsheet's errors, and a name such as "# of eggs".
_NO_COMMENT = r"N/?A\b|DIV/0!|NAME\?|NULL!|NUM!|REF!|VALUE!| of "


def read_delimited(content: bytes, label: str, options: Options) -> Grid:
    """The cells of a text file."""
    encoding, mark = options.encoding or _encoding(content, label), options.comment
    comment = re.compile(rf"\s*(?:{re.escape(mark)})+(?!{_NO_COMMENT})(.*)")
    first = _first_lines(_lines(content, encoding), comment)
    hint = _EXCEL_HINT.fullmatch(first[0])
    plain = [line for line in first if not comment.match(line)]
    # Where every row of data begins with the mark, as in #1 and #2, none is a comment.
    commented = mark and mark.encode() in content and re.search(r"\d", "".join(plain[1:]))
    delimiter = options.delimiter or (hint[1] if hint else None)
    delimiter = delimiter or _likely_delimiter(plain if commented else first, options.names)
    comments: dict[int, Row] = {}

    def without_comment(place: int, line: str) -> str:
        if mark in line and (found := comment.match(line)):
            comments[place] = next(_split([found[1]], delimiter))
            return ""
        return line.partition(f" {mark} ")[0] if delimiter == " " else line

    def rows() -> Iterator[Row]:
        lines = _lines(content, encoding)
        if hint:
            lines = itertools.chain([""], itertools.islice(lines, 1, None))
        if commented:
            lines = map(without_comment, itertools.count(), lines)
        return itertools.chain.from_iterable(_checked_blocks(_split(lines, delimiter), label))

    return Grid(label, list(itertools.islice(rows(), len(first))), rows, delimiter, comments)


def _encoding(content: bytes, label: str) -> str:
    if len(content) > _LARGE_BYTES and b"\0" not in content[:100]:
        content = content.translate(None, bytes(range(128)))  # to decode it all would triple memory
    matches = from_bytes(content, cp_isolation=_ENCODINGS, threshold=math.inf)
    possible = [name for match in matches for name in match.could_be_from_charset]
    if not possible:
        raise DataError(f"{label} is in no known format; if it is text, name its --encoding")
    return min(possible, key=_ENCODINGS.index)


def _lines(content: bytes, encoding: str) -> Iterator[str]:
    text = io.TextIOWrapper(io.BytesIO(content), encoding)
    return itertools.chain([text.readline().removeprefix("\ufeff")], text)


def _first_lines(lines: Iterable[str], comment: re.Pattern[str]) -> list[str]:
    """Enough lines to show the layout, however many comments come first."""
    first, count, size = [], 0, 0
    for line in lines:
        first.append(line)
        count, size = count + (not comment.match(line)), size + len(line)
        if count == HEAD_ROWS or (size > _HEAD_CHARACTERS and len(first) > 10):
            break
    return first


def _split(lines: Iterable[str], delimiter: str) -> Any:
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip(" \n") + "\n" for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _likely_delimiter(lines: Sequence[str], names: Sequence[str]) -> str:
    lines = lines if len(lines) < 120 else [*lines[:60], *lines[-60:]]
    samples = {each: list[Row]() for each in _DELIMITERS}
    for delimiter, rows in samples.items():
        with contextlib.suppress(csv.Error):  # the rows so far still count
            rows.extend(_split(lines, delimiter))
    splitting = [d for d, rows in samples.items() if any(len(row) > 1 for row in rows)] or [","]
    naming = [d for d in splitting if row_with_names(samples[d], names) is not None]
    data_rows = {d: sum(map(holds_data, samples[d])) for d in naming or splitting}
    return next(d for d, count in data_rows.items() if 2 * count >= max(data_rows.values()))


def _checked_blocks(reader: Any, label: str) -> Iterator[list[Row]]:
    """The rows, some at a time. A stray quote is valid CSV, but folds later rows into one cell."""
    done, delimiter = 0, reader.dialect.delimiter
    while True:
        block, line = list[Row](), reader.line_num
        try:
            block.extend(itertools.islice(reader, BLOCK_ROWS))
            for place, row in enumerate(block if reader.line_num - line > len(block) else ()):
                folded = [line for cell in row for line in cell.splitlines()[1:]]
                if any(holds_data(line.split(delimiter)) for line in folded):
                    del block[place:]
                    raise csv.Error
        except UnicodeError as error:
            raise DataError(f"{label} needs another --encoding: {error}") from None
        except csv.Error:
            raise DataError(
                f'{label}, row {done + len(block) + 1}: a quotation mark (") is not closed, and '
                "swallows the rows after it; close or delete it"
            ) from None
        if not block:
            return
        done += len(block)
        yield block

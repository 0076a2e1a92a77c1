"""What the user says about a file. Anything left as None is worked out, or asked for."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FileOptions:
    """How the file is written. `header` is a row number, or 0 for none; `rows` has both ends."""

    encoding: str = "utf-8"
    delimiter: str | None = None
    decimal: str | None = None
    date_format: str | None = None
    sheet: str | None = None
    header: int | None = None
    rows: tuple[int, float] | None = None
    empty_end: str | None = None


@dataclass(frozen=True)
class Axis:
    """Where x or y is: one column, or one for each end.

    `precision` is the step to which values were rounded. `least` and `most` close open ends.
    """

    column: str | None = None
    lower: str | None = None
    upper: str | None = None
    precision: float | None = None
    least: float | None = None
    most: float | None = None

    @property
    def columns(self) -> list[str | None]:
        """The names of its columns; None stands for one that the user has not named."""
        return [self.column] if self.lower is None else [self.lower, self.upper]

"""Tables with names and types of their own: parquet, Stata, SPSS, SAS, and frames in memory."""

import io
from typing import Any

import numpy as np

from slopewise.reading.grid import Grid, Options
from slopewise.reading.notation import cell_text, folded

_SAMPLE_ROWS = 200


def from_table(table: Any) -> Grid:
    """A pandas or polars frame, or a mapping of names to columns."""
    import pandas as pd

    frame = table.to_pandas() if hasattr(table, "to_pandas") else pd.DataFrame(table)
    frame = frame.reset_index(drop=not any(frame.index.names))
    names = [cell_text(name) for name in frame.columns]
    head = frame.head(_SAMPLE_ROWS).to_numpy(object).tolist()
    return Grid("the table", head, names=names, column=lambda index: _cells(frame.iloc[:, index]))


def read_parquet(content: bytes, label: str, options: Options) -> Grid:
    """A parquet file, of which only the columns in use are read in full."""
    import pandas as pd
    import pyarrow as pa
    from pyarrow import parquet

    file = parquet.ParquetFile(pa.BufferReader(content))
    first = next(file.iter_batches(_SAMPLE_ROWS), None)
    stored = file.schema_arrow.names

    def column(index: int) -> Any:
        frame = pd.read_parquet(pa.BufferReader(content), columns=[stored[index]])
        return _cells(frame.reset_index(allow_duplicates=True).iloc[:, -1])

    # pandas stores an unnamed index under a name of its own making.
    names = ["" if name.startswith("__index_level_") else name for name in stored]
    head: list[Any] = [list(row.values()) for row in first.to_pylist()] if first else []
    return Grid(label, head, names=names, column=column)


def read_statistical(kind: str, content: bytes, label: str, options: Options) -> Grid:
    """A Stata, SPSS or SAS transport file. A code that has a value label stands for that label."""
    import pyreadstat

    load = getattr(pyreadstat, f"read_{kind}")
    first, about = load(io.BytesIO(content), row_limit=_SAMPLE_ROWS)
    names = about.column_names
    labelled = about.variable_value_labels if options.value_labels else {}
    missing = set(map(folded, options.missing))

    def column(index: int) -> Any:
        name = names[index]
        values = load(io.BytesIO(content), usecols=[name])[0][name]
        labels = labelled.get(name, {})
        labels = {code: text for code, text in labels.items() if folded(code) not in missing}
        if values.isin(labels).any():
            grid.notes.append(f"Column {name!r} is read by its value labels, not its codes.")
            grid.hint = "; --no-value-labels reads the codes"
            values = values.map(lambda code: labels.get(code, code))
        return _cells(values)

    grid = Grid(label, first.to_numpy(object).tolist(), names=names, column=column)
    return grid


def _cells(series: Any) -> Any:
    """An array of floats or of times if the column is one, and otherwise a list."""
    import pandas as pd

    if isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.start_time
    if isinstance(series.dtype, pd.DatetimeTZDtype):
        series = series.dt.tz_convert(None)
    kind = series.dtype.kind
    if kind in "mM":
        return series.to_numpy()
    # Longer whole numbers are identifiers, which floats would confuse.
    if kind == "f" or (kind in "iu" and not (series.abs() > 2**53).any()):
        return series.to_numpy(float, na_value=np.nan)
    cells = series.astype(object).where(series.notna(), None)
    return [f"[{c.left}; {c.right}]" if isinstance(c, pd.Interval) else c for c in cells]

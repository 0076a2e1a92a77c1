"""Users' files to clean columns.

A file becomes a `Grid` of cells (delimited.py, workbook.py, parquet.py), then a `Table` with a
header (header.py, table.py), and the chosen columns a `Dataset` (dataset.py). Rows are numbered as
a spreadsheet would show them, so that every message points at the right cell.
"""

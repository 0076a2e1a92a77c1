"""Users' files to `Data`, along one path.

Bytes become a `Grid` of cells (formats.py, with delimited.py, workbook.py and frames.py). Its
header is found (header.py), and the columns in use are drawn from it (table.py) as `Cells`, which
become numbers, intervals, dates or labels. roles.py gives each its role. Rows are numbered as a
spreadsheet would show them, so that every message points at the right cell.
"""

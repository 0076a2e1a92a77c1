import pytest

import slopewise as sw


@pytest.fixture(params=["streamed", "in bulk"])
def read(request, tmp_path, monkeypatch):
    """Reads the content of a file. x and y are precise unless the test allows intervals."""
    if request.param == "in bulk":  # as a long file would be
        monkeypatch.setattr("slopewise.reading.delimited._LONG_BYTES", 0)

    def read(content, x=None, y=None, *, intervals="", **options):
        path = tmp_path / "data.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return sw.read(path, x, y, intervals=intervals, **options)

    return read

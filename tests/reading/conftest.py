import pytest

import slopewise as sw


@pytest.fixture
def read(tmp_path):
    """Reads the content of a file. x and y are precise unless the test allows intervals."""

    def read(content, x=None, y=None, *, intervals="", **options):
        path = tmp_path / "data.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return sw.read(path, x, y, intervals=intervals, **options)

    return read

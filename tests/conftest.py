import json
import os
from pathlib import Path

import matplotlib
import pytest

matplotlib.use("Agg")


@pytest.fixture(scope="session")
def reference_folder():
    """Public data sets with the peers' answers. Their licences keep them out of the project."""
    folder = os.environ.get("SLOPEWISE_REFERENCE_DATA")
    if not folder:
        pytest.skip("SLOPEWISE_REFERENCE_DATA is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def reference(reference_folder):
    return json.loads((reference_folder / "reference.json").read_text())


@pytest.fixture(scope="session")
def reference_table(reference_folder):
    import pandas as pd

    return lambda name: pd.read_csv(reference_folder / f"{name}.csv")


@pytest.fixture(scope="session")
def reference_xy(reference, reference_table):
    """x and y of a precise data set, missing values included."""

    def load(name):
        table = reference_table(name)
        return table[reference[name]["x"]], table[reference[name]["y"]]

    return load

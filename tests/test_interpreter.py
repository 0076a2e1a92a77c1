"""Kernels run as plain Python must give what compiled ones give."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

from slopewise.cli.main import main
from slopewise.numerics import interpreter
from slopewise.numerics.jit import Kernel, kernel


@pytest.fixture
def interpreting(monkeypatch):
    def start():
        monkeypatch.setattr(Kernel, "interpreter", interpreter.Interpreter())
        return Kernel.interpreter

    return start


def write_data(path, kind, n=25):
    rng = np.random.default_rng(5)
    x, z = rng.normal(10, 3, (2, n))
    y = 2 + x + rng.normal(size=n)
    if kind == "tied":
        x, y = x.round(), y.round()
    elif kind == "wild":
        x[:2], y[2:5] = 1e4, -1e3
    elif kind == "nearly exact":
        x = x.round()
        y = 2 * x
        y[:3] += 1, -2, 5
    table = np.column_stack([x, y, z, y // 2 * 2, y // 2 * 2 + 2])
    np.savetxt(path, table, delimiter=",", header="x,y,z,lo,hi", comments="")
    return str(path)


def leaves(value):
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return [leaf for item in items for leaf in leaves(item)]
    return [value]


COMMANDS = {
    "main fits": "fit --y y",
    "all fits": "fit --y y --method all --sx 1 --sy 1 --lam 0.5",
    "controls": "fit --y y --controls z --method ols,huber,mm,quantile,mallows",
    "bounds": "bounds --y-lower lo --y-upper hi",
    "bounds for boxes": "bounds --y-lower lo --y-upper hi --x-precision 0.1 --method ols",
}


@pytest.mark.parametrize("kind", ["plain", "tied", "wild", "nearly exact"])
@pytest.mark.parametrize(
    ("command", "n"), [*((each, 25) for each in COMMANDS), ("main fits", 600), ("bounds", 600)]
)
def test_commands_give_the_same_answers_either_way(
    command, n, kind, tmp_path, capsys, interpreting
):
    name, *options = COMMANDS[command].split()
    words = [name, write_data(tmp_path / "data.csv", kind, n), "--x", "x", "--format", "json"]

    def answers():
        assert main([*words, *options]) == 0
        return leaves(json.loads(capsys.readouterr().out))

    compiled = [
        pytest.approx(leaf, rel=1e-6, abs=1e-7) if isinstance(leaf, float) else leaf
        for leaf in answers()
    ]
    interpreting()
    assert answers() == compiled


@pytest.mark.parametrize("command", ["fit --y y", "bounds --y-lower lo --y-upper hi"])
def test_the_first_command_on_a_small_file_compiles_nothing(command, tmp_path):
    words = [*command.split(), write_data(tmp_path / "data.csv", "plain"), "--x", "x"]
    done = subprocess.run(
        [sys.executable, "-m", "slopewise", *words],
        env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert not (tmp_path / "cache").exists()


def test_the_main_fits_of_thousands_of_rows_compile_no_whole_search(tmp_path, interpreting):
    running = interpreting()
    words = ["fit", write_data(tmp_path / "data.csv", "plain", 2500), "--x", "x", "--y", "y"]
    assert main(words) == 0
    assert not running.left_to_compiler


@kernel
def _accumulate(values, turns, divisor):
    for _ in range(turns):
        for i in range(len(values)):
            values[i] += 1
    return 1 / divisor


@pytest.mark.parametrize(
    ("turns", "divisor", "result", "compiles"),
    [(2, 4, 0.25, False), (500, 4, 0.25, True), (2, 0, np.inf, True)],
)
def test_a_call_that_is_given_up_is_undone(
    monkeypatch, interpreting, turns, divisor, result, compiles
):
    monkeypatch.setattr(interpreter, "_STEPS", 1000)
    running, values = interpreting(), np.zeros(5, np.int32)
    assert _accumulate(values, turns, divisor) == result
    assert values.tolist() == [turns] * 5
    assert bool(running.left_to_compiler) == compiles


@pytest.mark.parametrize(
    ("light", "n", "compiles"), [(False, 600, True), (True, 600, False), (True, 6000, True)]
)
def test_light_kernels_are_interpreted_on_more_rows(monkeypatch, interpreting, light, n, compiles):
    monkeypatch.setattr(_accumulate, "light", light)
    running = interpreting()
    assert _accumulate(np.zeros(n, np.int32), 1, 4) == 0.25
    assert bool(running.left_to_compiler) == compiles

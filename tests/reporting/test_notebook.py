import base64
import json
import re
import tempfile

import nbformat
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from slopewise.plotting.style import new_figure
from slopewise.reporting.notebook import execute
from slopewise.reporting.notebook_outputs import damaged, edited_copies, publish
from slopewise.reporting.page import Page
from slopewise.reporting.templates import template_path

AWKWARD = "=<script>alert(\"x\")</script> $a_b$ {c} **d** \\ ''' \n%time é"

REPORT = """
import pandas as pd
from slopewise.reporting.markup import literal
from slopewise.reporting.page import Page
from slopewise.plotting.style import new_figure

page = Page(quick=True)
page.text(f"Column {literal(label)}.")
figure, ax = new_figure()
page.figure(figure, "empty", "Nothing.")
page.table(pd.DataFrame({"label": [label], "value": [1 / divisor]}), "values", "Values.")
"""


@pytest.fixture
def template(tmp_path):
    cells = [
        new_markdown_cell("# Title\n\n## Part\n\nThe slope is $\\beta_1$."),
        new_code_cell('label = "x"\ndivisor = 1', metadata={"tags": ["parameters"]}),
        new_code_cell(REPORT),
    ]
    nbformat.write(new_notebook(cells=cells), tmp_path / "demo.ipynb")
    return tmp_path / "demo.ipynb"


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file()
    }


def test_a_report_is_whole_offline_and_survives_a_failed_rerun(template, tmp_path, monkeypatch):
    kernel = tmp_path / "jupyter/kernels/python3"
    kernel.mkdir(parents=True)
    (kernel / "kernel.json").write_text(json.dumps({"argv": ["false"], "display_name": "other"}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    out = tmp_path / "out {x} $HOME"
    out.mkdir()
    (out / ".report.killed.draft").mkdir()
    (out / ".report.killed.draft/lock").touch()
    (out / "pandas.py").write_text("raise SystemExit")

    page = execute(template, {"label": AWKWARD, "divisor": 3}, out).read_text(encoding="utf-8")

    written = contents(out)
    assert set(written) == {
        "pandas.py",
        ".demo.files.json",
        "demo.html",
        "demo.ipynb",
        *(f"figures/demo/empty.{suffix}" for suffix in ("pdf", "png")),
        *(f"tables/demo/values.{suffix}" for suffix in ("csv", "tex")),
    }
    assert "<title>Title</title>" in page
    assert "<math" in page
    assert "Quick run" in page
    assert "<script" not in page
    assert "$a_b$ {c} **d**" in page
    for target in re.findall(r'(?:href|src)="([^"]*)"', page):
        assert target.startswith(("#", "data:")) or target in written
    table = pd.read_csv(out / "tables/demo/values.csv")
    assert table.to_dict("list") == {"label": ["'" + AWKWARD], "value": [1 / 3]}

    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        execute(template, {"divisor": 0}, out)
    assert contents(out) == written


OUTPUTS = r"""
import matplotlib.pyplot as plt
from IPython.display import Image, Latex, Markdown, Math, SVG, display

display(Markdown("**bold output**"), Latex(r"\begin{align} a &= \gamma \end{align}"))
display(Math(r"\delta"), SVG("<svg xmlns='http://www.w3.org/2000/svg'><circle r='4'/></svg>"))
display(Image(b"\xff\xd8 a jpeg", format="jpeg"))
print("\x1b[31m<red>")
plt.plot([1, 2]);
"""


def test_a_users_own_notebook_loses_nothing(tmp_path, monkeypatch):
    (tmp_path / ("t" * 90)).mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / ("t" * 90)))
    monkeypatch.setattr(tempfile, "tempdir", None)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    pasted, beside = (base64.b64encode(each).decode() for each in (b"pasted", b"beside"))
    (tmp_path / "logo.png").write_bytes(b"beside")
    text = "# Own\n\n![a](attachment:a.png) ![b](logo.png) ![c](attachment:gone) <u>raw</u> $x^$"
    cells = [
        new_markdown_cell(text, attachments={"a.png": {"image/png": pasted}}),
        new_code_cell(OUTPUTS),
        new_code_cell("%matplotlib inline\nsize = 1", metadata={"tags": ["parameters"]}),
    ]
    nbformat.write(new_notebook(cells=cells), tmp_path / "own {x}.ipynb")
    out = tmp_path / 'it\'s \\ "out"'

    page = execute(tmp_path / "own {x}.ipynb", {"size": 2}, out).read_text(encoding="utf-8")

    for part in ("<strong>bold output</strong>", "&#x003B3;", "&#x003B4;", "<u>raw</u>", "x^"):
        assert part in page
    assert "<pre>&lt;red&gt;" in page
    images = re.findall(r'src="data:image/([\w+]+);base64,([^"]*)"', page)
    assert [kind for kind, _ in images] == ["png", "png", "svg+xml", "jpeg", "png"]
    assert [data for _, data in images[:2]] == [pasted, beside]


def test_a_rerun_keeps_what_the_user_wrote(tmp_path):
    out = tmp_path / "out"

    def write(folder, files):
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)

    def run(text, *figures):
        names = ["r.html", "r.ipynb", *(f"figures/r/{name}" for name in figures)]
        write(tmp_path / "draft", dict.fromkeys(names, text))
        publish(tmp_path / "draft", out, "r")

    run("first", "dropped.png", "touched.png", "same.png")
    mine = {"r.ipynb": "edit", "figures/r/touched.png": "edit", "tables/r/own.csv": "own"}
    write(out, mine)
    run("second", "same.png")
    write(out, {"r.ipynb": "another edit"})
    run("third", "same.png")

    assert {name: data.decode() for name, data in contents(out).items() if name[0] != "."} == {
        **mine,
        **dict.fromkeys(["r.html", "r.ipynb", "figures/r/same.png"], "third"),
        "r.edited-1.ipynb": "edit",
        "r.edited-2.ipynb": "another edit",
    }
    assert len(edited_copies(out)) == 2


def test_a_file_that_is_cut_short_is_damaged_and_an_edited_one_is_not(tmp_path, monkeypatch):
    staging, out = tmp_path / "staging", tmp_path / "out"
    monkeypatch.setenv("SLOPEWISE_REPORT_STAGING", str(staging))
    monkeypatch.setenv("SLOPEWISE_REPORT_NAME", "r")
    page = Page()
    page.figure(new_figure()[0], "one", "")
    page.table(pd.DataFrame({"a": [1.25, 2.25]}), "one", "")
    (staging / "r.ipynb").write_text('{"cells": []}')
    publish(staging, out, "r")
    files = [*out.glob("*/r/*"), out / "r.ipynb"]
    assert len(files) == 5

    for path in files:
        whole = path.read_bytes()
        for kept in (0, len(whole) // 2, len(whole) - 3):
            path.write_bytes(whole[:kept])
            assert damaged(out, "r") == [path]
        path.unlink()
        assert damaged(out, "r") == [path]
        path.write_bytes(whole)
    new_figure(2)[0].savefig(out / "figures/r/one.png")
    (out / "tables/r/one.csv").write_text("mine\r\n1\r\n")
    assert damaged(out, "r") == []


def test_a_misspelt_parameter_is_an_error(template, tmp_path):
    with pytest.raises(ValueError, match="did you mean 'divisor'"):
        execute(template, {"diviser": 2}, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_templates_are_valid_and_hold_no_outputs():
    for path in template_path("study").parent.glob("*.ipynb"):
        notebook = nbformat.read(path, as_version=4)
        nbformat.validate(notebook)
        assert not any(cell.get("outputs") for cell in notebook.cells), path.name


@pytest.mark.filterwarnings("error:Glyph")
def test_any_label_may_use_a_character_that_only_another_font_has(tmp_path):
    figure, ax = new_figure()
    ax.set_yticks([0], ["\N{APL FUNCTIONAL SYMBOL QUAD EQUAL}"])  # in DejaVu Sans Mono
    figure.savefig(tmp_path / "a.png")

"""Execute a notebook template with papermill, and publish it as .ipynb and offline HTML."""

import ast
import base64
import contextlib
import difflib
import html
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

import nbformat
import papermill
from filelock import FileLock, Timeout
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from nbformat import NotebookNode

from slopewise.reporting.templates import NAME_VARIABLE, STAGING_VARIABLE, template_path
from slopewise.reporting.web import document, image, markdown_to_html


def execute(
    template: Path | str, parameters: Mapping[str, Any], out_dir: Path, *, name: str | None = None
) -> Path:
    """Run `template` in `out_dir`, and return the path of the HTML.

    `template` is a path, or the name of a packaged notebook. The outputs are NAME.ipynb, NAME.html,
    figures/NAME and tables/NAME; they replace earlier ones only once every cell has run.
    """
    path = template_path(template) if isinstance(template, str) else template
    name = name or path.stem
    notebook = nbformat.read(path, as_version=4)
    _check_parameters(notebook, parameters, path.name)
    out_dir = Path(out_dir)
    with _staging(out_dir.resolve()) as staging:
        notebook = _run(notebook, parameters, staging, name)
        nbformat.write(notebook, staging / f"{name}.ipynb")
        (staging / f"{name}.html").write_text(_to_html(notebook, name), encoding="utf-8")
        for item in (f"figures/{name}", f"tables/{name}", f"{name}.ipynb", f"{name}.html"):
            _publish(staging / item, out_dir / item)
    return out_dir / f"{name}.html"


def _check_parameters(notebook: NotebookNode, parameters: Mapping[str, Any], title: str) -> None:
    known = [
        node.id
        for cell in notebook.cells
        if "parameters" in cell.metadata.get("tags", ())
        for node in ast.walk(ast.parse(cell.source))
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    ]
    for name in parameters:
        if name not in known:
            close = difflib.get_close_matches(name, known, n=1)
            hint = f"did you mean {close[0]!r}?" if close else f"it takes {known}"
            raise ValueError(f"{title} has no parameter {name!r}: {hint}")


@contextlib.contextmanager
def _staging(out_dir: Path) -> Iterator[Path]:
    """A hidden folder for a report in the making. Those that killed runs left are removed."""
    out_dir.mkdir(parents=True, exist_ok=True)
    for lock in out_dir.glob(".report.*.draft/lock"):
        with contextlib.suppress(Timeout, OSError), FileLock(lock, timeout=0):
            shutil.rmtree(lock.parent)
    with (
        tempfile.TemporaryDirectory(".draft", ".report.", out_dir) as folder,
        FileLock(Path(folder, "lock")),
    ):
        yield Path(folder)


def _run(
    notebook: NotebookNode, parameters: Mapping[str, Any], staging: Path, name: str
) -> NotebookNode:
    # A folder of its own keeps the sockets' paths short and the user's IPython profile out.
    with tempfile.TemporaryDirectory(prefix="slopewise-") as folder:
        private = Path(folder)
        environment = {NAME_VARIABLE: name, STAGING_VARIABLE: str(staging), "IPYTHONDIR": folder}
        try:
            return papermill.execute_notebook(
                notebook,
                None,
                {key: _plain(value) for key, value in parameters.items()},
                kernel_name="python3",
                language="python",
                progress_bar={"desc": name, "leave": False, "disable": None},
                start_timeout=300,
                resources={"metadata": {"path": str(staging.parent)}},
                kernel_manager_class=_own_kernel(private, environment),
                shutdown_kernel="immediate",
            )
        except papermill.PapermillExecutionError as error:
            raise RuntimeError(
                f"the {name} notebook failed: {error.ename}: {error.evalue}"
            ) from error
        except RuntimeError as error:  # the kernel died, and only its own output can say why
            last = (private / "stderr").read_text(errors="replace").strip().rpartition("\n")[2]
            raise RuntimeError(f"the {name} notebook stopped: {error}. {last}".strip()) from error


def _own_kernel(private: Path, environment: dict[str, str]) -> type[AsyncKernelManager]:
    """A manager that starts this interpreter, whatever kernels are installed, without a port."""
    # -P and ignore_cwd: a file such as numpy.py in the output folder must not be imported.
    command = [sys.executable, "-P", "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    options = ["--InteractiveShellApp.ignore_cwd=True", "--HistoryManager.enabled=False"]
    spec = KernelSpec(argv=command + options, language="python", env={})

    class OwnKernel(AsyncKernelManager):
        kernel_spec = spec

        def __init__(self, **settings: Any) -> None:
            super().__init__(connection_file=str(private / "kernel.json"), **settings)
            if os.name == "posix":
                self.transport, self.ip = "ipc", str(private / "socket")

        async def start_kernel(self, **settings: Any) -> None:  # type: ignore[override]
            with (private / "stderr").open("wb") as log:
                settings |= {"env": os.environ | environment, "stderr": log}
                await super().start_kernel(**settings)

    return OwnKernel


def _plain(value: Any) -> Any:
    """`value` in the types that papermill writes back faithfully."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _publish(source: Path, target: Path) -> None:
    if target.is_dir():
        shutil.rmtree(target)
    if source.exists():
        target.parent.mkdir(exist_ok=True)
        source.replace(target)


def _to_html(notebook: NotebookNode, name: str) -> str:
    parts = []
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            parts.append(markdown_to_html(cell.source))
        elif cell.cell_type == "code":
            parts.append(f'<pre class="source">{html.escape(cell.source)}</pre>')
            parts += map(_output_to_html, cell.outputs)
    footer = (
        f'Made by slopewise from <a href="{quote(name)}.ipynb">an executed notebook</a>. '
        '<label><input type="checkbox" id="show-code"> Show its code on this page</label>'
    )
    return document("\n".join(parts), footer)


def _output_to_html(output: NotebookNode) -> str:
    data = output.get("data", {})
    if "text/html" in data:
        return data["text/html"]
    if "image/png" in data:
        settings = output.metadata.get("image/png", {})
        png = base64.b64decode(data["image/png"])
        return image(png, settings.get("alt", "figure"), settings.get("width"))
    # Progress bars and warnings, which go to stderr, are kept in the notebook only.
    text = output.text if output.get("name") == "stdout" else data.get("text/plain")
    return f"<pre>{html.escape(text)}</pre>" if text else ""

"""A report's folder, which may also hold the user's files.

A list of checksums tells our files from theirs. A report replaces only what an earlier one wrote
and nobody has edited since.
"""

import contextlib
import hashlib
import json
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

NAME = "report"
DATA_FILE = f"{NAME}-data.npz"
_CHECKSUMS = ".slopewise-report.json"
_OUTPUTS = (f"figures/{NAME}", f"tables/{NAME}", DATA_FILE, f"{NAME}.ipynb", f"{NAME}.html")


def check_folder(folder: Path) -> None:
    """Raise `ValueError` if writing a report there would replace something of the user's."""
    for each in (folder, folder / "figures", folder / "tables"):
        if each.exists() and not each.is_dir():
            raise ValueError(f"{each} is a file, and the report needs a folder of that name")
    ours = _recorded(folder)
    for name, checksum in _checksums(folder).items():
        if checksum not in ours.get(name, ()):
            why = "was edited after slopewise wrote it" if name in ours else "is not from a report"
            raise ValueError(f"{folder / name} {why}; move it away, or choose another --out")


@contextlib.contextmanager
def replacing_report(folder: Path) -> Iterator[Path]:
    """Yield an empty folder for a draft. If all goes well, it replaces the report in `folder`."""
    existing = next(each for each in (folder, *folder.absolute().parents) if each.is_dir())
    with tempfile.TemporaryDirectory(prefix=f".{NAME}-", dir=existing) as scratch:
        draft = Path(scratch).absolute()
        yield draft
        check_folder(folder)
        folder.mkdir(parents=True, exist_ok=True)
        # Old and new are both on record, so an interrupted move does not lock the next run out.
        old, new = _checksums(folder), _checksums(draft)
        both = {name: [old.get(name), new.get(name)] for name in old | new}
        (draft / _CHECKSUMS).write_text(json.dumps(both, indent=1), encoding="utf-8")
        for name in (_CHECKSUMS, *_OUTPUTS):
            if (folder / name).is_dir():
                shutil.rmtree(folder / name)
            if (draft / name).exists():
                (folder / name).parent.mkdir(exist_ok=True)
                shutil.move(draft / name, folder / name)


def _recorded(folder: Path) -> dict[str, list[str | None]]:
    try:
        return dict(json.loads((folder / _CHECKSUMS).read_text(encoding="utf-8")))
    except (FileNotFoundError, ValueError, TypeError):
        return {}


def _checksums(folder: Path) -> dict[str, str]:
    """For every file that stands where a report's would. A link is never ours."""
    checksums = {}
    for output in _OUTPUTS:
        for path in (folder / output, *(folder / output).rglob("*")):
            name = path.relative_to(folder).as_posix()
            if path.is_symlink():
                checksums[name] = "link"
            elif path.is_file() and path.name not in (".DS_Store", "Thumbs.db"):
                checksums[name] = hashlib.sha256(path.read_bytes()).hexdigest()
    return checksums

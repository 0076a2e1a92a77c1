"""The files of a report. A rerun replaces those that it wrote, and never what the user wrote."""

import contextlib
import itertools
import json
from pathlib import Path

from slopewise.atomic import write_text
from slopewise.simulation.plan import file_digest

# How a whole file ends, whichever program saved it.
_ENDINGS: dict[str, bytes | tuple[bytes, ...]] = {
    ".png": b"IEND\xaeB`\x82",
    ".pdf": (b"%%EOF", b"%%EOF\n", b"%%EOF\r", b"%%EOF\r\n"),
    ".csv": b"\n",
    ".tex": b"\n",
}


def publish(staging: Path, out_dir: Path, name: str) -> None:
    """Move a finished report into `out_dir`.

    Of the earlier report, files that are as they were written go. An edited file stays where it is
    unless the new report needs its name; then it becomes STEM.edited-1.SUFFIX, or the next number.
    """
    fresh = [path for kind in ("figures", "tables") for path in (staging / kind).rglob("*")]
    fresh += [path for path in staging.iterdir() if path.name.startswith(name)]
    new = {
        path.relative_to(staging).as_posix(): file_digest(path) for path in fresh if path.is_file()
    }
    old = _written(out_dir, name)
    for item, digest in new.items():
        target = out_dir / item
        if target.is_file() and file_digest(target) not in (old.get(item), digest):
            target.rename(_free_name(target))
        target.parent.mkdir(parents=True, exist_ok=True)
        (staging / item).replace(target)
    # The record may come from anyone, so its names are never used as paths to delete.
    for path in [path for kind in ("figures", "tables") for path in out_dir.glob(f"{kind}/*/*")]:
        item = path.relative_to(out_dir).as_posix()
        if item in old.keys() - new.keys() and file_digest(path) == old[item]:
            path.unlink()
    write_text(_record(out_dir, name), json.dumps(new, indent=0))


def edited_copies(out_dir: Path) -> set[Path]:
    """The files that reports have put out of their way."""
    places = ("", "figures/*/", "tables/*/")
    return {path for place in places for path in out_dir.glob(f"{place}*.edited-[0-9]*")}


def damaged(out_dir: Path, name: str) -> list[Path]:
    """The report's files that are gone or cut short. Edited ones do not count."""
    items = _written(out_dir, name) or (f"{name}.html", f"{name}.ipynb")
    return [out_dir / item for item in items if not _is_whole(out_dir / item)]


def _is_whole(path: Path) -> bool:
    try:
        content = path.read_bytes()
        if path.suffix == ".ipynb":
            json.loads(content)
    except (OSError, ValueError):
        return False
    return bool(content) and content.endswith(_ENDINGS.get(path.suffix, b""))


def _record(out_dir: Path, name: str) -> Path:
    return out_dir / f".{name}.files.json"


def _written(out_dir: Path, name: str) -> dict[str, str]:
    """The hash of each file as the last run wrote it. Without a record, all count as the user's."""
    with contextlib.suppress(OSError, ValueError):
        return dict(json.loads(_record(out_dir, name).read_bytes()))
    return {}


def _free_name(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}.edited-{number}") for number in itertools.count(1))
    return next(name for name in names if not name.exists())

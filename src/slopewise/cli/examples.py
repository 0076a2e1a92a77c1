"""`slopewise examples`: copy the manual's data into a folder."""

import argparse
from pathlib import Path

from slopewise.examples import EXAMPLES, example
from slopewise.text import aligned


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    parser.add_argument(
        "folder", metavar="DIR", type=Path, nargs="?", default=Path(), help="default: this one"
    )


def run(args: argparse.Namespace) -> int:
    """Copy all of the files, or none if one would replace a file of the user's."""
    contents = {args.folder / name: example(name).read_bytes() for name in EXAMPLES}
    for path, content in contents.items():
        if path.exists() and path.read_bytes() != content:
            raise ValueError(f"{path} exists, and is not the example; name another folder")
    args.folder.mkdir(parents=True, exist_ok=True)
    for path, content in contents.items():
        path.write_bytes(content)
    print(*aligned([(str(path), EXAMPLES[path.name]) for path in contents]), sep="\n")
    return 0

"""`slopewise prune`: list and remove a result folder's superseded results."""

import argparse
from pathlib import Path

from slopewise.text import counted, printable


def configure(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "List and remove the results that the folder's study no longer uses. "
        "Files that you wrote or edited stay."
    )
    parser.add_argument("folder", type=Path, metavar="DIR", help="a result folder")
    parser.add_argument("--dry-run", "-n", action="store_true", help="only list them")


def run(args: argparse.Namespace) -> int:
    from slopewise.simulation.folder import lock
    from slopewise.simulation.prune import prunable, remove

    with lock(args.folder):
        found = prunable(args.folder)
        for place, files in found.items():
            megabytes = sum(path.lstat().st_size for path in files) / 1e6
            count = f"{counted(len(files), 'file')}, {megabytes:,.1f} MB"
            print(printable(f"{'Would remove' if args.dry_run else 'Removing'} {count}: {place}"))
            if not args.dry_run:
                remove(place, files)
                if place.parent.name == "superseded" and place.exists():
                    print(printable(f"  Left in {place}: files that may be your own work"))
    if not found:
        print("Nothing is superseded.")
    return 0

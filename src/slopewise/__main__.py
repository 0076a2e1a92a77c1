"""`python -m slopewise` is the `slopewise` command."""

import sys

from slopewise.cli.main import main

if __name__ == "__main__":
    sys.exit(main())

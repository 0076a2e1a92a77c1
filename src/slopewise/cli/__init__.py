"""The `slopewise` command."""

"""Straight-line regression for data that are not exact."""

import lazy_loader

# The names are listed in __init__.pyi and load on first use, so commands and jobs start quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

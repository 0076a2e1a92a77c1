"""Machine code on disk, named by its content, so that it is never stale and installs share it.

numba's own cache goes by one source file's path and time, so it misses an edit to a callee, and
concurrent processes race on its index. Here there is no index: each kernel and signature has one
file, which appears whole or not at all and carries a checksum. Each kind of processor has its own
folder, under the user's cache folder or NUMBA_CACHE_DIR. If that is read-only, nothing is kept.
"""

import contextlib
import hashlib
import pickle
import sys
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
import platformdirs
from numba.core import caching, compiler, serialize
from numba.core.runtime import rtsys

from slopewise.atomic import replacing
from slopewise.numerics.kernel_digest import kernel_digest

_SETTINGS = ("OPT", "BOUNDSCHECK", "LOOP_VECTORIZE", "SLP_VECTORIZE", "USING_SVML")
_CHECKSUM_BYTES = 32


class KernelCache(caching.NullCache):
    """What a numba dispatcher asks before it compiles, and tells afterwards."""

    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher = dispatcher

    def load_overload(self, signature: Any, context: Any) -> Any:
        """The stored code for these argument types, or None if it is missing or damaged."""
        try:
            stored = self._file(signature).read_bytes()
        except OSError:
            return None
        checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if hashlib.sha256(content).digest() != checksum:
            return None
        # Running needs only the allocator. `context.refresh()` would import all of the compiler.
        rtsys.initialize(context)
        return compiler.CompileResult._rebuild(context, *pickle.loads(content))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Store the code, unless it holds addresses that mean nothing to another process."""
        takes_kernel = any(isinstance(each, numba.types.Dispatcher) for each in signature)
        if takes_kernel or compiled.lifted or compiled.library.has_dynamic_globals:
            return
        content = serialize.dumps(compiled._reduce())
        with contextlib.suppress(OSError), replacing(self._file(signature)) as draft:
            draft.write_bytes(hashlib.sha256(content).digest() + content)

    def _file(self, signature: Any) -> Path:
        triple, processor, features = self._dispatcher.targetctx.codegen().magic_tuple()
        versions = [sys.version, numba.__version__, llvmlite.__version__, np.__version__]
        settings = [str(getattr(numba.config, name, None)) for name in _SETTINGS]
        machine = kernel_digest([triple, features, versions, settings])
        code = kernel_digest([self._dispatcher, [_spelt_out(each) for each in signature]])
        root = Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("slopewise"))
        return root / f"{processor}-{machine[:16]}" / f"{self._dispatcher.__name__}-{code[:32]}"


def _spelt_out(kind: Any) -> Any:
    """A type's name leaves out the fields of the named tuples in it."""
    if isinstance(kind, numba.types.BaseTuple):
        return getattr(kind, "instance_class", None), [_spelt_out(each) for each in kind]
    return str(kind)

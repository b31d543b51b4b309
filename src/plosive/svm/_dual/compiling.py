"""How the solver's loops are compiled. A user's first fit waits for this, so it is kept short.

Numba's cache of a function sees changes to its own file only. After editing a file here, touch
those that import it.
"""

import gc
from typing import Any

from numba import config, njit
from numba.core.compiler import Compiler

# The loops that matter are written in lanes, so LLVM's costly search for vector code is wasted.
_LIGHT = {"OPT": 1, "LOOP_VECTORIZE": 0}


class _LightCompiler(Compiler):  # type: ignore[misc]
    """Numba's settings are global, but it holds a lock while it compiles."""

    def compile_extra(self, function: Any) -> Any:
        usual, collecting = {name: getattr(config, name) for name in _LIGHT}, gc.isenabled()
        vars(config).update(_LIGHT)
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            vars(config).update(usual)
            if collecting:
                gc.enable()


# Compiled loops release the GIL, divide as NumPy does, and may fuse a multiplication with a sum.
# They allocate nothing, so they need no reference counts, which are slow to compile and to run.
compiled = njit(
    cache=True,
    nogil=True,
    error_model="numpy",
    fastmath={"contract"},
    no_cfunc_wrapper=True,
    no_rewrites=True,
    _nrt=False,
    pipeline_class=_LightCompiler,
)

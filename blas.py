"""Keeps numpy on the BLAS that it was built for."""

import ctypes
import importlib
import os
import sys


def import_numpy_with_its_own_blas() -> None:
    """Import numpy so that a BLAS which QGIS has already loaded does not stand in for its own.

    Debian's QGIS links GSL, whose slow BLAS would halve the speed. Nothing is done where numpy is
    loaded already, or where a preloaded library, such as an allocator, has to stay in front.
    """
    if not hasattr(os, "RTLD_DEEPBIND") or "numpy" in sys.modules or os.environ.get("LD_PRELOAD"):
        return
    if hasattr(ctypes.CDLL(None), "gsl_blas_sgemm"):
        flags = sys.getdlopenflags()
        sys.setdlopenflags(flags | os.RTLD_DEEPBIND)
        try:
            importlib.import_module("numpy")
        finally:
            sys.setdlopenflags(flags)

"""Settings of a process that is fedmine's own, which a library may not choose for its host.

`python -m fedmine.process MODULE` runs a module under them.
"""

import atexit
import ctypes
import gc
import inspect
import os
import runpy
import sys
import threading
import traceback

_M_ARENA_MAX = -8
_START_SECONDS = 3


def _postpone_collection() -> None:
    """Imports leave next to no garbage, yet searching for it takes a third of a short command."""

    def resume() -> None:
        gc.freeze()
        gc.unfreeze()  # into the oldest generation, which is seldom searched
        gc.enable()

    gc.disable()
    timer = threading.Timer(_START_SECONDS, resume)
    timer.daemon = True
    timer.start()
    atexit.register(gc.freeze)  # else the interpreter searches everything again as it ends


class _NumbaAlone:
    """Numba imports these if it can, for features that no kernel uses, such as `np.dot`."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name in ("cffi", "scipy.linalg"):
            frames = traceback.walk_stack(inspect.currentframe())
            _, *callers = (frame.f_globals.get("__name__", "") for frame, _ in frames)
            importer = next((one for one in callers if "importlib" not in one), "")
            if importer.startswith("numba."):
                raise ModuleNotFoundError(f"fedmine keeps {name} from Numba", name=name)


def start_quickly() -> None:
    """Call it before any heavy import."""
    _postpone_collection()
    sys.meta_path.insert(0, _NumbaAlone())
    # Each of OpenBLAS's idle threads would spin for 2**28 cycles.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")


def share_one_heap() -> None:
    """glibc reserves 64 MiB for each thread's own, and gives it back whenever that is empty.

    So every job would fault its memory in again, and under `ulimit -v` have less of it.
    """
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_ARENA_MAX, 1)


if __name__ == "__main__":
    start_quickly()
    runpy.run_module(sys.argv.pop(1), run_name="__main__")

"""load_probe.py LIBSYCL [EARLIER...]: loads libraries in order, and asks SYCL for its platforms.

It prints JSON: their number, and the loader's error for each part of the run time that has one.
It is a script for a process of its own, since what is loaded cannot be taken back.
"""

import ctypes
import json
import os
import sys
from pathlib import Path

_GET_PLATFORMS = "_ZN4sycl3_V18platform13get_platformsEv"
_PLATFORM_SIZE = 16
_PARTS = (
    "libur_adapter_*.so.?",
    "libpi_*.so",
    "private/libintelocl.so",
    "intel-ocl-cpu/libintelocl.so",
    "libintelocl.so",
)


def main(sycl: str, *earlier: str) -> None:
    errors = []

    def load(path: str, mode: int) -> ctypes.CDLL | None:
        try:
            return ctypes.CDLL(path, mode)
        except OSError as error:
            errors.append([path, str(error)])
            return None

    for path in earlier:
        load(path, ctypes.RTLD_GLOBAL)
    library = load(sycl, ctypes.RTLD_LOCAL)
    parts = [str(path) for pattern in _PARTS for path in Path(sycl).parent.glob(pattern)]
    for path in parts:
        load(path, ctypes.RTLD_LOCAL)
    # A std::vector, as its start, its end and the end of its room.
    vector = (ctypes.c_size_t * 3)()
    if library:
        library[_GET_PLATFORMS](vector)
    platforms = (vector[1] - vector[0]) // _PLATFORM_SIZE
    print(json.dumps({"platforms": platforms, "parts": parts, "errors": errors}), flush=True)
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])

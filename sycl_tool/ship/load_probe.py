"""load_probe.py LIBSYCL [EARLIER...]: loads libraries in order, and asks SYCL for its devices.

It prints JSON: the devices, and the loader's error for each part of the run time that has one.
It is a script for a process of its own, since what is loaded cannot be taken back.
"""

import ctypes
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path

_GET_PLATFORMS = "_ZN4sycl3_V18platform13get_platformsEv"
_GET_BACK_END = "_ZNK4sycl3_V18platform11get_backendEv"
_GET_DEVICES = "_ZNK4sycl3_V18platform11get_devicesENS0_4info11device_typeE"
_PLATFORM_SIZE = 16
_BACK_ENDS = {1: "opencl", 2: "level_zero", 3: "cuda", 6: "hip"}
# The numbers of sycl::info::device_type, in the Unified Runtime and in the interface before it.
_TYPES, _OLDER_TYPES = {"gpu": 3, "cpu": 4}, {"cpu": 2, "gpu": 4}
# A std::vector, as its start, its end and the end of its room.
_Vector = ctypes.c_size_t * 3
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
    types = _OLDER_TYPES if any("libpi_" in path for path in parts) else _TYPES
    devices = list(_devices(library, types)) if library else []
    print(json.dumps({"devices": devices, "parts": parts, "errors": errors}), flush=True)
    os._exit(0)


def _devices(library: ctypes.CDLL, types: dict[str, int]) -> Iterator[str]:
    """Yields each kind of device that is there, as in opencl:cpu."""
    platforms = _Vector()
    library[_GET_PLATFORMS](platforms)
    for platform in map(ctypes.c_void_p, range(platforms[0], platforms[1], _PLATFORM_SIZE)):
        back_end = _BACK_ENDS.get(library[_GET_BACK_END](platform) & 0xFF, "other")
        for name, number in types.items():
            found = _Vector()
            library[_GET_DEVICES](found, platform, number)
            if found[0] != found[1]:
                yield f"{back_end}:{name}"


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Makes SYCL's OpenCL adapter see our CPU device and the system's drivers, under any loader."""

import json
import os
import shutil
import tempfile
from pathlib import Path

from sycl_tool import disk_cache, files, process
from sycl_tool.toolchain import patchelf
from sycl_tool.toolchain.dpcpp import Dpcpp

LISTER = "libsycl_tool_platforms.so"
ADAPTERS = ("libur_adapter_opencl.", "libpi_opencl.")
LOADER = "libOpenCL.so.1"
CPU_DEVICE = "libintelocl.so"
# As long as the name of the loader, which it replaces in a file.
_STAND_IN = "libsycl_ocl.so"
_SOURCES = ("opencl_platforms.c", "opencl_functions.inc")
_VENDORS = b"/etc/OpenCL/vendors"


def is_opened_by(library: Path) -> bool:
    """Says whether this libsycl opens the OpenCL loader by its name, as it does since 2026.2."""
    return _terminated(LOADER) in library.read_bytes()


def sources_digest() -> str:
    return disk_cache.digest((files.PACKAGE / "dpcpp" / name).read_bytes() for name in _SOURCES)


def build_lister(dpcpp: Dpcpp, output: Path, cpu_device: str, *, in_wheel: bool = False) -> None:
    """Compiles LISTER, our library that adds the CPU device to OpenCL's platforms.

    `cpu_device` is the path to the CPU device's library from the output's folder.
    """
    command = [dpcpp.tool("clang"), "-shared", "-fPIC", "-O1", "-ffreestanding", "-nostdlib", "-s"]
    command += ["-fno-stack-protector", f"-Wl,-soname,{output.name},-z,nodelete,-Bsymbolic"]
    command += [f"-DCPU_DEVICE={json.dumps(cpu_device)}", "-o", str(output)]
    command += ["-DIN_WHEEL"] if in_wheel else []
    if (sycl := dpcpp.lib / "libsycl.so").exists() and is_opened_by(sycl):
        command.append("-DASKED_BY_NAME")
    process.run([*command, str(files.PACKAGE / "dpcpp" / _SOURCES[0])]).check("clang")


def open_through_lister(sycl: Path) -> None:
    """Patches a copy of libsycl to open our platform library instead of libOpenCL.so.1.

    It puts a renamed copy of that library, LISTER, beside libsycl.
    """
    sycl.write_bytes(sycl.read_bytes().replace(_terminated(LOADER), _terminated(_STAND_IN)))
    stand_in = sycl.with_name(_STAND_IN)
    if not stand_in.exists():
        shutil.copy(sycl.with_name(LISTER), stand_in)
        patchelf.edit(stand_in, "--set-soname", _STAND_IN, "--add-needed", LOADER)
        patchelf.edit(stand_in, "--set-rpath", "$ORIGIN")


def _terminated(name: str) -> bytes:
    return name.encode() + b"\0"


def redirect(caller: Path) -> None:
    """Patches a file so that its calls of clGetPlatformIDs go to our library, LISTER."""
    _rename(caller, {"clGetPlatformIDs": "sycl_tool_platforms"})


def allow_spaces(cpu_device: Path) -> None:
    """Edits a copy of the CPU device to work from a folder with a space in its path."""
    _rename(cpu_device, dict.fromkeys(("fopen", "fopen64"), "sycl_tool_fopen"))


def detach(loader: Path, prefix: Path) -> None:
    """Patches a copy of conda's OpenCL loader to look for drivers in /etc/OpenCL/vendors.

    Unpatched, it looks below the conda prefix.
    """
    theirs = os.fsencode(prefix) + _VENDORS
    loader.write_bytes(
        loader.read_bytes().replace(theirs + b"\0", _VENDORS.ljust(len(theirs) + 1, b"\0"))
    )


def _rename(path: Path, names: dict[str, str]) -> None:
    patchelf.edit(path, *(word for name in names for word in ("--clear-symbol-version", name)))
    with tempfile.NamedTemporaryFile("w") as pairs:
        pairs.writelines(f"{old} {new}\n" for old, new in names.items())
        pairs.flush()
        patchelf.edit(path, "--rename-dynamic-symbols", pairs.name)
    patchelf.edit(path, "--add-needed", LISTER)

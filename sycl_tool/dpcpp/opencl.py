"""Makes SYCL's OpenCL adapter see our CPU device and the system's drivers, under any loader."""

import json
import os
import tempfile
from pathlib import Path

from sycl_tool import files, process
from sycl_tool.toolchain import patchelf
from sycl_tool.toolchain.dpcpp import Dpcpp

LISTER = "libsycl_tool_platforms.so"
ADAPTERS = ("libur_adapter_opencl.", "libpi_opencl.")
LOADER = "libOpenCL.so.1"
CPU_DEVICE = "libintelocl.so"
_VENDORS = b"/etc/OpenCL/vendors"


def build_lister(dpcpp: Dpcpp, output: Path, cpu_device: str, *, in_wheel: bool = False) -> None:
    """`cpu_device` is the path to that library from the output's folder."""
    command = [dpcpp.tool("clang"), "-shared", "-fPIC", "-O1", "-ffreestanding", "-nostdlib", "-s"]
    command += ["-fno-stack-protector", f"-Wl,-soname,{output.name},-z,nodelete,-Bsymbolic"]
    command += [f"-DCPU_DEVICE={json.dumps(cpu_device)}", "-o", str(output)]
    if in_wheel:
        command.append("-DIN_WHEEL")
    process.run([*command, str(files.PACKAGE / "dpcpp/opencl_platforms.c")]).check("clang")


def redirect(caller: Path) -> None:
    """Edits a copy of a file to ask the lister for OpenCL's platforms."""
    _rename(caller, {"clGetPlatformIDs": "sycl_tool_platforms"})


def allow_spaces(cpu_device: Path) -> None:
    """Edits a copy of the CPU device to work from a folder with a space in its path."""
    _rename(cpu_device, dict.fromkeys(("fopen", "fopen64"), "sycl_tool_fopen"))


def detach(loader: Path, prefix: Path) -> None:
    """Makes a copy of conda's loader read the system's drivers, in place of its prefix's."""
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

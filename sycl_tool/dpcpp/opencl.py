"""Makes SYCL's OpenCL adapter see our CPU device and the system's drivers, under any loader."""

import json
import tempfile
from pathlib import Path

from sycl_tool import files, process
from sycl_tool.toolchain import patchelf
from sycl_tool.toolchain.dpcpp import Dpcpp

LISTER = "libsycl_tool_platforms.so"
ADAPTERS = ("libur_adapter_opencl.", "libpi_opencl.")
CPU_DEVICE = "libintelocl.so"


def build_lister(dpcpp: Dpcpp, output: Path, cpu_device: str, *, in_wheel: bool = False) -> None:
    """`cpu_device` is the path to that library from the output's folder."""
    command = [dpcpp.tool("clang"), "-shared", "-fPIC", "-O1", "-ffreestanding", "-nostdlib", "-s"]
    command += ["-fno-stack-protector", f"-Wl,-soname,{output.name},-z,nodelete,-Bsymbolic"]
    command += [f"-DCPU_DEVICE={json.dumps(cpu_device)}", "-o", str(output)]
    if in_wheel:
        command.append("-DIN_WHEEL")
    process.run([*command, str(files.PACKAGE / "dpcpp/opencl_platforms.c")]).check("clang")


def redirect(adapter: Path) -> None:
    """Edits a copy of the adapter to ask the lister, which must lie beside it."""
    patchelf.edit(adapter, "--clear-symbol-version", "clGetPlatformIDs")
    with tempfile.NamedTemporaryFile("w") as pairs:
        pairs.write("clGetPlatformIDs sycl_tool_platforms\n")
        pairs.flush()
        patchelf.edit(adapter, "--rename-dynamic-symbols", pairs.name)
    patchelf.edit(adapter, "--add-needed", LISTER)

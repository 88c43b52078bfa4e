"""Has DPC++'s tools turn a device pass's bitcode into the forms that an object can hold."""

import os

from sycl_tool.dpcpp.jobs import DeviceJob
from sycl_tool.formats import offload_binary
from sycl_tool.formats.target import Target
from sycl_tool.workspace import Workspace

# LLVM 22 renamed the packager.
_PACKAGERS = ("llvm-offload-binary", "clang-offload-packager")


def translated(workspace: Workspace, job: DeviceJob, data: bytes) -> bytes:
    folder = workspace.folder("spirv")
    before, after = folder / "part.bc", folder / "part.spv"
    before.write_bytes(data)
    workspace.run([*job.translator, str(before), "-o", str(after)]).check("llvm-spirv")
    return after.read_bytes()


def wrapped(workspace: Workspace, target: Target, data: bytes) -> offload_binary.OffloadBinary:
    """Returns the code as an offload binary.

    DPC++'s own tool makes it, since the number that stands for SYCL changes between versions.
    """
    folder = workspace.folder("packaged")
    before, after = folder / "part.bc", folder / "packaged"
    before.write_bytes(data)
    image = f"file={before},triple={target.triple},arch={target.arch or 'generic'},kind=sycl"
    tools = [workspace.dpcpp.tool(name) for name in _PACKAGERS]
    packager = next(filter(os.path.exists, tools), tools[-1])
    workspace.run([packager, f"--image={image}", "-o", str(after)]).check("the offload packager")
    return next(offload_binary.read_all(after.read_bytes()))

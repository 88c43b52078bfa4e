"""The device targets that a DPC++ knows."""

import os
import re
import textwrap
from collections.abc import Sequence

from sycl_tool import process
from sycl_tool.errors import SyclToolError
from sycl_tool.toolchain import probe
from sycl_tool.toolchain.dpcpp import Dpcpp

DEFAULT = "spir64"
TRIPLES = ("spir64", "spir64_x86_64", "spir64_gen", "nvptx64-nvidia-cuda", "amdgcn-amd-amdhsa")


def known(dpcpp: Dpcpp) -> list[str]:
    """The driver has no list, so it is asked about each GPU that its headers name."""
    headers = (dpcpp.include / "sycl/ext/oneapi/experimental").glob("*architecture*")
    text = "".join(os.fsdecode(header.read_bytes()) for header in headers)
    gpus = sorted(set(re.findall(r"\b(?:intel_gpu_[a-z]|nvidia_gpu_sm|amd_gpu_gfx)\w+", text)))
    refused = _refused(dpcpp, gpus)
    return [*TRIPLES, *(gpu for gpu in gpus if gpu not in refused)]


def check(dpcpp: Dpcpp, names: Sequence[str]) -> None:
    if refused := _refused(dpcpp, [name for name in names if name not in TRIPLES]):
        choices = textwrap.indent(
            textwrap.fill(" ".join(known(dpcpp)), break_on_hyphens=False), "  "
        )
        raise SyclToolError(f"unknown SYCL target {refused[0]!r}. The known ones are:\n{choices}")


def _refused(dpcpp: Dpcpp, names: Sequence[str]) -> list[str]:
    if not names:
        return []
    ask = [str(dpcpp.compiler), "-###", "-fsycl", f"-fsycl-targets={','.join(names)}", "-nogpulib"]
    errors = probe.driver_errors(process.run([*ask, "-c", "-x", "c++", os.devnull]).messages)
    return [name for name in names if any(f"'{name}'" in error for error in errors)]

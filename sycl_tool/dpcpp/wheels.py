"""Intel's own wheels, which hold the same run time as a toolchain."""

import re
from collections.abc import Sequence

from sycl_tool.errors import SyclToolError
from sycl_tool.toolchain import libraries
from sycl_tool.toolchain.dpcpp import Dpcpp

AUDITWHEEL_OPTIONS = "--exclude 'libsycl*' --exclude 'libmkl*'"
# The second has the OpenCL loader as well as the CPU device.
_RUN_TIME = ("intel-sycl-rt", "intel-opencl-rt")


def required(dpcpp: Dpcpp, needed: Sequence[str]) -> list[str]:
    """Returns the requirements of a wheel that needs these libraries.

    A later update of the same release serves; another release may have another ABI.
    """
    version = dpcpp.version()
    if not version:
        raise SyclToolError(
            f"Intel publishes no run-time wheels for {dpcpp.compiler}. "
            "Build with the DPC++ of a oneAPI release."
        )
    found = [f"{name}~={version}" for name in _RUN_TIME]
    domains = (re.match(r"libmkl_sycl_(\w+)\.", name) for name in needed)
    wheels = [f"onemkl-sycl-{match[1].replace('_', '')}" for match in domains if match]
    if any(name.startswith("libmkl") for name in needed):
        found += [
            f"{name}~={libraries.mkl_version(version)}" for name in dict.fromkeys(["mkl", *wheels])
        ]
    return found

"""Checks that the host compiler and its binutils are ones that sycl-tool supports."""

import re
from collections.abc import Iterator

from sycl_tool import process
from sycl_tool.errors import SyclToolError
from sycl_tool.toolchain import binutils, probe
from sycl_tool.toolchain.host_compiler import Compiler
from sycl_tool.toolchain.kinds import GCC

# Those of RHEL 8.
OLDEST_GCC, OLDEST_BINUTILS = 8, (2, 30)


def check(host: Compiler) -> Iterator[str]:
    """Yields a line for each tool, and raises an error at one that is too old."""
    facts = probe.host_facts(host.words)
    if facts.kind is GCC:
        yield _judged(f"GCC {facts.gcc_version}", facts.gcc_version >= OLDEST_GCC, f"{OLDEST_GCC}")
    binutils.prefer_those_of(host.program)
    for tool in ("ld", "objcopy"):
        banner = process.run([binutils.find(tool), "--version"]).output.partition("\n")[0]
        # Red Hat adds its own release, as in 2.30-123.el8.
        if found := re.match(r"GNU (?:ld|objcopy) .*?(\d+)\.(\d+)[^ ]*$", banner):
            is_supported = (int(found[1]), int(found[2])) >= OLDEST_BINUTILS
            oldest = ".".join(map(str, OLDEST_BINUTILS))
            yield _judged(f"{tool} of binutils {found[1]}.{found[2]}", is_supported, oldest)


def _judged(name: str, is_supported: bool, oldest: str) -> str:
    if not is_supported:
        raise SyclToolError(
            f"{name} is too old: sycl-tool needs {oldest} or later. Install a newer one, and name "
            "its g++ in SYCL_TOOL_HOST_COMPILER."
        )
    return f"{name} is supported ({oldest} or later)"

"""Finds the clang that compiles and links OpenMP offload code."""

from sycl_tool.cache import Cache
from sycl_tool.errors import SyclToolError
from sycl_tool.toolchain import probe
from sycl_tool.toolchain.host import Compiler


def find(setting: str, host: Compiler, store: Cache, needed_by: str) -> Compiler:
    chosen = Compiler.parse(setting, host.launcher) if setting else host
    if not probe.host_facts(chosen.words, store).clang:
        raise SyclToolError(
            f"{needed_by} uses OpenMP offload, which needs clang, and {chosen.program} is not "
            "clang. Set SYCL_TOOL_OPENMP_COMPILER to one, such as clang-19."
        )
    return chosen

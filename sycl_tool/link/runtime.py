"""The libraries that a program with device code needs."""

import re
from collections.abc import Sequence
from pathlib import Path

from sycl_tool.errors import SyclToolError
from sycl_tool.formats.fat import Binary
from sycl_tool.toolchain import openmp
from sycl_tool.toolchain.dpcpp import Dpcpp, rpath

_INTEL_HELPER = re.compile(r"_?_(svml|intel|libm|libirc|bwr)_")


def _apart(mode: str, arguments: Sequence[str]) -> list[str]:
    """Whatever state the user's options leave the linker in."""
    state = f"-Wl,--push-state,-Bdynamic,--no-whole-archive,{mode}"
    return [state, *arguments, "-Wl,--pop-state"]


def always_needed(libraries: Sequence[str]) -> list[str]:
    return _apart("--no-as-needed", libraries)


def last_resort(dpcpp: Dpcpp) -> list[str]:
    """Answers -lsycl or -lOpenCL. A plain -L would come before the compiler's own libstdc++."""
    return ["-Xlinker", f"-L{dpcpp.runtime}"]


def for_sycl(dpcpp: Dpcpp, objects: Sequence[Binary], *, has_openmp: bool) -> list[str]:
    wanted = {s.name: binary for binary in objects for s in binary.host_symbols if not s.defined}
    intel = any(map(_INTEL_HELPER.match, wanted)) or not all(binary.notes for binary in objects)
    arguments = dpcpp.runtime_arguments(intel_host_code=intel)
    threaded = next((b for name, b in wanted.items() if name.startswith("__kmpc_")), None)
    if threaded and not has_openmp:
        if not (library := openmp.any_runtime(dpcpp.runtime)):
            raise SyclToolError(
                f"DPC++ compiled the OpenMP host code of {threaded.label}, which needs LLVM's "
                "OpenMP run time. Install libomp, or keep that file on your own compiler."
            )
        arguments += [str(library), *rpath(library.parent)]
    return [*last_resort(dpcpp), *_apart("--as-needed", arguments)]


def for_openmp(libraries: Sequence[Path], linker: str) -> list[str]:
    folders = dict.fromkeys(library.resolve().parent for library in libraries)
    found = always_needed([*map(str, libraries)]) + _apart("--as-needed", ["-lstdc++"])
    # lld would collect the table of entries, to which only its bounds refer.
    found += ["-Wl,-z,nostart-stop-gc"] * ("lld" in linker)
    return found + [word for folder in folders for word in rpath(folder)]

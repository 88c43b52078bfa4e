"""Names the command or package that brings what a compiler or a linker has missed."""

import re

from sycl_tool import process
from sycl_tool.reasons import Why

_FILES = {
    "mkl": r"oneapi/mkl|mkl\w*\.h|(-l|lib)mkl",
    "dpl": r"oneapi/dpl",
    "tbb": r"(oneapi/)?tbb[/.]|(-l|lib)tbb",
    "level-zero": r"level_zero/|(-l|lib)ze_loader",
}
_OPENMP = r"omp\.h|(-l|lib)omp"
# Only for a hint: the failure itself shows in the exit status.
_NOT_FOUND = re.compile(r"^.*(?:not found|No such file|cannot find|unable to find).*", re.MULTILINE)


def how_to_get(name: str) -> str:
    return f"`sycl-tool install --with {name}` installs it"


def relay(result: process.Result) -> None:
    """Passes on what a step has printed, and its failure, with a hint where one is known."""
    try:
        result.relay()
    finally:
        missed = "\n".join(_NOT_FOUND.findall(result.messages) if result.code else [])
        for name, pattern in _FILES.items():
            if re.search(rf"[ '`]({pattern})", missed):
                Why.MISSING_LIBRARY.tell(f"the toolchain lacks a library; {how_to_get(name)}.")
        if re.search(rf"[ '`]({_OPENMP})", missed):
            version = re.search(r"clang(?:\+\+)?(-\d+)", " ".join(result.command[:2]))
            package = f"libomp{version[1] if version else ''}-dev"
            Why.MISSING_LIBRARY.tell(
                f"clang's OpenMP library is missing. On Debian, install {package}."
            )

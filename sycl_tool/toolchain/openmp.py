"""Finds the clang that compiles and links OpenMP offload code."""

from collections.abc import Sequence
from pathlib import Path

from sycl_tool.disk_cache import Cache
from sycl_tool.errors import SyclToolError
from sycl_tool.toolchain import probe
from sycl_tool.toolchain.host_compiler import Compiler


def find(setting: str, host: Compiler, store: Cache, needed_by: str) -> Compiler:
    chosen = Compiler.parse(setting, host.launcher) if setting else host
    if not probe.takes_clang_options(chosen.words, store):
        raise SyclToolError(
            f"{needed_by} uses OpenMP offload, which needs clang, and {chosen.program} is not "
            "clang. Set SYCL_TOOL_OPENMP_COMPILER to one, such as clang-19."
        )
    return chosen


def library(name: str, jobs: Sequence[Sequence[str]]) -> Path:
    """Returns one of the run time's libraries, from where clang's own link would take it."""
    searched = [word[2:] for word in jobs[-1] if word.startswith("-L")]
    beside = Path(jobs[-1][0]).resolve().parent.parent / "lib"
    for folder in (*map(Path, searched), beside):
        if (folder / name).exists():
            return (folder / name).absolute()
    raise SyclToolError(
        f"clang finds no {name}. Install its OpenMP run time (libomp-N-dev on Debian), "
        "or give the folder with -L."
    )


def any_runtime(dpcpp_lib: Path) -> Path | None:
    """Returns an OpenMP library for host code that DPC++ compiled with -fopenmp.

    It serves g++'s OpenMP code as well.
    """
    system = sorted(Path("/usr/lib").glob("llvm-*/lib/libomp.so*"))
    candidates = (dpcpp_lib / "libiomp5.so", dpcpp_lib / "libomp.so", *system)
    return next(
        (path for path in (*candidates, Path("/usr/lib64/libomp.so")) if path.exists()), None
    )

"""What -qmkl and -qtbb add to a link, as Intel's driver would."""

from pathlib import Path

from sycl_tool.cmdline.command import Command
from sycl_tool.errors import SyclToolError
from sycl_tool.link import runtime_libraries
from sycl_tool.link.selection import Selection
from sycl_tool.toolchain import hints, library_options
from sycl_tool.toolchain.dpcpp import Dpcpp, rpath

_DOMAINS = ("blas", "lapack", "sparse", "dft", "vm", "rng", "stats", "data_fitting")


def arguments(command: Command, dpcpp: Dpcpp, selection: Selection, *, sycl: bool) -> list[str]:
    domains, always = [], []
    if command.has(*library_options.MKL):
        always = _mkl(command, dpcpp, sycl=sycl)
        if sycl:
            asked = ",".join(command.values("-qmkl-sycl-impl=")).split(",")
            names = [f"mkl_sycl_{name}" for name in filter(None, asked)]
            names = names or [f"mkl_sycl_{name}" for name in _DOMAINS]
            domains = [_required(dpcpp, name, "mkl") for name in names]
    if command.has("-qtbb", "-tbb"):
        domains.append(_required(dpcpp, "tbb", "tbb"))
    # Also for what the user's own -l has found in the toolchain.
    used = {path.parent for path in (*domains, *always, *map(Path, selection.read))}
    words = runtime_libraries.as_needed([*map(str, domains)])
    words += runtime_libraries.always_needed([*map(str, always)])
    for folder in dpcpp.link_folders:
        if folder in used:
            words += rpath(folder)
    return words


def _mkl(command: Command, dpcpp: Dpcpp, *, sycl: bool) -> list[Path]:
    """Returns oneMKL's host libraries.

    Its layers call each other without saying so, and a program must name them all.
    """
    option = command.named(*library_options.MKL)[-1]
    choice = option.value.lstrip("=") or "parallel"
    if choice not in ("parallel", "sequential"):
        raise SyclToolError(
            f"{option.words[0]} is refused: only parallel and sequential are known here. For "
            "oneMKL on a cluster, name its libraries and MPI's with -l."
        )
    if choice == "sequential":
        threads = ["mkl_sequential"]
    elif dpcpp.library("libiomp5.so") and not command.has("-qtbb", "-tbb"):
        threads = ["mkl_intel_thread", "iomp5"]
    else:
        threads = ["mkl_tbb_thread", "tbb"]
    interface = (
        "mkl_intel_ilp64" if library_options.is_ilp64(command, sycl=sycl) else "mkl_intel_lp64"
    )
    return [_required(dpcpp, name, "mkl") for name in (interface, *threads, "mkl_core")]


def _required(dpcpp: Dpcpp, name: str, package: str) -> Path:
    if not (path := dpcpp.library(f"lib{name}.so")):
        raise SyclToolError(f"the toolchain has no lib{name}.so; {hints.how_to_get(package)}.")
    return path

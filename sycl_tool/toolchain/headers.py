"""SYCL's and oneAPI's headers, for files that are not compiled as SYCL."""

import os
from contextlib import suppress
from pathlib import Path

from sycl_tool.toolchain.dpcpp import OWN_FOLDER, Dpcpp

# The starts of the names that Intel's packages have in `include`.
_INTELS = (
    "sycl", "CL", "std", "ur_", "umf", "xpti", "oneapi", "tbb", "mkl", "fftw", "i_malloc",
    "intel64", "level_zero", "pstl",
)  # fmt: skip


def folder(dpcpp: Dpcpp) -> Path:
    """Returns a folder with only those headers.

    An installed toolchain's `include` has those of what it depends on too, such as zstd.h, and a
    configure check must not find them. A toolchain that is not ours, or read-only, is left alone.
    """
    if not dpcpp.is_laid_out:
        return dpcpp.include
    links = dpcpp.prefix / OWN_FOLDER / "headers"
    try:
        links.mkdir(exist_ok=True)
        for name in set(os.listdir(dpcpp.include)) - set(os.listdir(links)):
            if name.startswith(_INTELS):
                with suppress(FileExistsError):
                    (links / name).symlink_to(f"../../include/{name}")
    except OSError:
        return dpcpp.include
    return links


def options_for_plain_file(dpcpp: Dpcpp) -> list[str]:
    """Returns the options by which plain C++ can call SYCL's host API.

    sycl.hpp warns that a kernel in such a file would be lost, but our link refuses that anyway.
    """
    return [f"-idirafter{folder(dpcpp)}", "-DSYCL_DISABLE_FSYCL_SYCLHPP_WARNING"]


def real(folder: str) -> str:
    """Returns a folder's real path. One that only has links into a toolchain's stands for that."""
    if os.path.islink(f"{folder}/sycl"):
        links = (os.readlink(one) if one.is_symlink() else "" for one in os.scandir(folder))
        targets = set(map(os.path.dirname, links))
        if len(targets) == 1:
            return os.path.dirname(os.path.realpath(f"{folder}/sycl"))
    return os.path.realpath(folder)

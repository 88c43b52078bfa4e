"""Finds DPC++, and knows where its tools and libraries are."""

import os
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sycl_tool import files, process, settings
from sycl_tool.errors import SyclToolError

DEFAULT_VERSION = "2025.3.2"
# An install creates this file first and removes it last.
UNFINISHED = ".sycl-tool-unfinished"
# What `sycl-tool install` adds to a prefix. dpcpp/runtime_layout.py describes the layout.
OWN_FOLDER, LAYOUT_STAMP, PRIVATE = "sycl-tool", "layout-1", "private"
_NAMES = ("icpx", "dpclang++", "clang++")
_COMPONENTS = ("mkl", "dpl", "tbb", "umf", "tcm")
ROOT_VARIABLES = ("MKLROOT", "DPL_ROOT", "TBBROOT")
_INTEL_HOST_LIBRARIES = ("libsvml.a", "libirng.a", "libimf.a", "libirc.a")


@dataclass(frozen=True)
class Dpcpp:
    compiler: Path

    @classmethod
    def at(cls, path: str | Path) -> "Dpcpp | None":
        """Returns the DPC++ with this driver or prefix, or None.

        Upstream clang has no SYCL headers, and does not count.
        """
        given = Path(path)
        drivers = [given / "bin" / name for name in _NAMES] if os.path.isdir(given) else [given]
        for driver in filter(os.path.isfile, drivers):
            # clang++ is a link to clang, and must keep its name.
            real = driver.resolve()
            found = cls(real.with_name(driver.name) if "clang" in real.name else real)
            has_sycl = os.path.isfile(found.include / "sycl/sycl.hpp")
            is_driver = found.compiler.name.startswith((*_NAMES, "icx", "dpcpp"))
            if has_sycl and is_driver and not (found.prefix / UNFINISHED).exists():
                return found
        return None

    @property
    def prefix(self) -> Path:
        folder = self.compiler.parent
        return folder.parent.parent if folder.name == "compiler" else folder.parent

    @property
    def include(self) -> Path:
        return self.prefix / "include"

    @property
    def lib(self) -> Path:
        return self.prefix / "lib"

    @property
    def is_laid_out(self) -> bool:
        return (self.prefix / OWN_FOLDER / LAYOUT_STAMP).exists()

    @property
    def runtime(self) -> Path:
        """Returns the folder that programs link from, and name in their rpath."""
        return self.prefix / OWN_FOLDER / "lib" if self.is_laid_out else self.lib

    @property
    def siblings(self) -> list[Path]:
        """Returns the prefixes of the other libraries of a oneAPI installation."""
        if self.prefix.parent.name != "compiler":
            return []
        return [self.prefix.parent.parent / name / "latest" for name in _COMPONENTS]

    @property
    def components(self) -> list[Path]:
        """Returns the prefixes of oneAPI's libraries, with those that the user names first."""
        found = [Path(root) for root in map(os.environ.get, ROOT_VARIABLES) if root]
        found += self.siblings
        return list(dict.fromkeys(path.resolve() for path in found if path.is_dir()))

    @property
    def link_folders(self) -> list[Path]:
        """Returns the folders that a program may link from without getting another libstdc++ or
        zlib.
        """
        private = [self.runtime / PRIVATE] if self.is_laid_out else []
        return [self.runtime, *private, *(prefix / "lib" for prefix in self.components)]

    def library(self, name: str) -> Path | None:
        return next(filter(Path.exists, (folder / name for folder in self.link_folders)), None)

    @property
    def library_folders(self) -> list[Path]:
        return [self.lib, self.lib / "intel-ocl-cpu", *(p / "lib" for p in self.components)]

    def version(self) -> str:
        """Returns the oneAPI release, such as 2025.3.2, or nothing for a build of intel/llvm."""
        said = process.run([str(self.compiler), "--version"]).check(str(self.compiler)).output
        match = re.search(r"Compiler (\d{4}\.\d+\.\d+)", said)
        return match[1] if match else ""

    def tool(self, name: str) -> str:
        private = self.prefix / "bin/compiler" / name
        return str(private if private.exists() else self.prefix / "bin" / name)

    @property
    def identity(self) -> list[str]:
        configuration = self.compiler.with_name(self.compiler.name + ".cfg")
        return [files.stamp(path) for path in (self.compiler, self.tool("clang"), configuration)]

    def runtime_arguments(self, *, intel_host_code: bool, preview: bool = False) -> list[str]:
        """Returns what a g++ link needs for SYCL.

        Libraries go by path, since -L would bring in the prefix's libstdc++ too.
        """
        # -lm comes first, or libimf would take over sin and cos for the whole program.
        names = ["libsycl-devicelib-host.a", *(_INTEL_HOST_LIBRARIES if intel_host_code else ())]
        archives = [str(self.runtime / name) for name in names if (self.lib / name).exists()]
        sycl = self.runtime / ("libsycl-preview.so" if preview else "libsycl.so")
        return [str(sycl), "-lstdc++", "-lm", *archives, *rpath(self.runtime)]


def rpath(folder: Path | str) -> list[str]:
    """Returns the options for an rpath.

    The final slash keeps it apart from CMake's own entry, which installing removes.
    """
    if "," in str(folder):
        return ["-Xlinker", f"-rpath={folder}/"]
    return [f"-Wl,-rpath,{folder}/"]


def installs_folder() -> Path:
    return Path(settings.user_folder("XDG_DATA_HOME", ".local/share"), "sycl-tool/toolchains")


def find(setting: str, *project_compilers: str) -> Dpcpp:
    """Returns the DPC++ to use.

    A project's own DPC++ comes first, since two must never share a build.
    """
    for path in map(shutil.which, project_compilers):
        if path and (found := Dpcpp.at(path)):
            return found
    if setting:
        if found := Dpcpp.at(shutil.which(setting) or setting):
            return found
        exists = shutil.which(setting) or os.path.exists(setting)
        cause = "is not a complete DPC++ with SYCL headers" if exists else "does not exist"
        raise SyclToolError(
            f"SYCL_TOOL_COMPILER is {setting}, which {cause}. Point it at icpx, "
            "or unset it and run `sycl-tool install`."
        )
    for candidate in _candidates():
        if candidate and (found := Dpcpp.at(candidate)):
            return found
    raise SyclToolError(
        "found no DPC++ compiler on PATH, in a oneAPI install or in a conda environment. "
        "Run `sycl-tool install`, or set SYCL_TOOL_COMPILER to your icpx."
    )


def _candidates() -> Iterator[str | Path | None]:
    yield from map(shutil.which, _NAMES)
    yield os.environ.get("CMPLR_ROOT")
    for root in (os.environ.get("ONEAPI_ROOT"), "/opt/intel/oneapi", "~/intel/oneapi"):
        yield root and os.path.expanduser(f"{root}/compiler/latest")
    yield os.environ.get("CONDA_PREFIX")
    yield installs_folder() / f"dpcpp-{DEFAULT_VERSION}"
    yield from sorted(installs_folder().glob("dpcpp-*"), key=_version, reverse=True)


def _version(prefix: Path) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", prefix.name)]

"""The libraries and tools that `sycl-tool install --with` adds to a toolchain.

conda-forge lacks oneDPL and most of oneMKL's SYCL libraries, so those are Intel's own wheels.
"""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from sycl_tool import process, settings
from sycl_tool.errors import SyclToolError

_TBB_HEADERS = ("tbb-devel 2022.1.0 h1f99690_0",)
# Built against a libstdc++ as old as the rest of the run time's.
_CONDA = {
    # The host code of oneMKL and oneDPL runs on TBB unless told otherwise.
    "mkl": _TBB_HEADERS,
    "dpl": _TBB_HEADERS,
    "tbb": _TBB_HEADERS,
    # Before 1.26, the loader crashes the run time on a machine with no driver that fits it.
    "level-zero": ("level-zero 1.29.0 hb700be7_0",),
    # CUDA 12.9 is the newest with which this DPC++ can link.
    "cuda": (
        "cuda-nvcc-tools 12.9.86 he02047a_2",
        "cuda-nvvm-tools 12.9.86 h4bc722e_2",
        "cuda-cudart-dev_linux-64 12.9.79 h3f2d84a_0",
    ),
    "rocm": ("rocm-device-libs 6.4.3 hc43e286_0",),
}
NAMES = tuple(_CONDA)
_MKL_DOMAINS = ("blas", "lapack", "dft", "sparse", "vm", "rng", "stats", "datafitting")
_MKL_WHEELS = (
    "mkl", "mkl-devel", "mkl-include", "mkl-devel-dpcpp", "onemkl-sycl-include",
    *(f"onemkl-sycl-{domain}" for domain in _MKL_DOMAINS),
)  # fmt: skip
# For each release of DPC++, the oneMKL and the oneDPL that came out with it.
_RELEASES = {
    "2024.2": ("2024.2.2", "2022.6.1"),
    "2025.1": ("2025.1.0", "2022.8.0"),
    "2025.2": ("2025.2.0", "2022.9.0"),
    "2025.3": ("2025.3.1", "2022.10.0"),
}
_DONE = "sycl-tool/wheels"


def parse(text: str) -> tuple[str, ...]:
    names = settings.split_list(text.lower().replace("_", "-"))
    if unknown := [name for name in names if name not in NAMES]:
        raise SyclToolError(f"--with does not know {unknown[0]!r}. It takes {', '.join(NAMES)}.")
    return names


def conda_packages(names: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(package for name in names for package in _CONDA[name]))


def mkl_version(dpcpp_version: str) -> str:
    return _fitting(dpcpp_version)[0]


def _fitting(version: str) -> tuple[str, str]:
    release = ".".join(version.split(".")[:2])
    if release not in _RELEASES:
        raise SyclToolError(
            f"sycl-tool does not know which versions of oneMKL and oneDPL match DPC++ {version}. "
            f"Use a DPC++ for which it does: {', '.join(_RELEASES)}."
        )
    return _RELEASES[release]


def wheels(name: str, dpcpp_version: str) -> list[str]:
    if name == "mkl":
        return [f"{wheel}=={mkl_version(dpcpp_version)}" for wheel in _MKL_WHEELS]
    return [f"onedpl-devel=={_fitting(dpcpp_version)[1]}"] if name == "dpl" else []


def install_wheels(
    names: Sequence[str],
    version: str,
    prefix: Path,
    announce: Callable[[str], None],
    pip_options: Sequence[str],
) -> None:
    for name in names:
        wanted = wheels(name, version)
        if wanted and not (done := prefix / _DONE / wanted[0]).exists():
            announce(f"Installing {wanted[0]} in {prefix}, under the licence that comes with it")
            _unpack(name, [*pip_options, *wanted], prefix)
            done.parent.mkdir(parents=True, exist_ok=True)
            done.touch()


def _unpack(name: str, wanted: Sequence[str], prefix: Path) -> None:
    """Installs wheels through a temporary folder, so that a failed download leaves the prefix as it
    was.
    """
    with tempfile.TemporaryDirectory(prefix=".wheels-", dir=prefix) as temporary:
        staged = Path(temporary)
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-cache-dir"]
        # Not --target, which drops what a wheel puts in lib.
        pip += ["--ignore-installed", "--only-binary=:all:", "--no-user", "--prefix", temporary]
        process.run([*pip, *wanted], {"TMPDIR": temporary}).check("pip")
        # Debian's own Python installs below `local`.
        staged = staged / "local" if (staged / "local").is_dir() else staged
        if not (staged / "include").is_dir():
            raise SyclToolError(
                f"pip has put no headers of {name} in {staged}. Check its settings."
            )
        for metadata in list(staged.rglob("*.dist-info")):
            for text in list(metadata.rglob("LICENSE*")):
                _move(text, prefix / "sycl-tool/licences" / name / text.name)
            shutil.rmtree(metadata)
        for folder in ("include", "lib", "share"):
            for path in [path for path in (staged / folder).rglob("*") if path.is_file()]:
                _move(path, prefix / path.relative_to(staged))
    # Wheels hold no links, and a linker looks for a name without a version.
    for library in (prefix / "lib").glob(f"lib{name}_*.so.*"):
        plain = library.with_name(re.sub(r"\.so\..*", ".so", library.name))
        if not os.path.lexists(plain):
            plain.symlink_to(library.name)


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)

"""oneAPI's libraries, which `sycl-tool install --with` adds to a toolchain.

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
from sycl_tool.cmdline.command import Command, parse_options
from sycl_tool.errors import SyclToolError, say
from sycl_tool.toolchain.dpcpp import Dpcpp

NAMES = ("mkl", "dpl", "tbb", "level-zero")
MKL_OPTIONS = ("-qmkl", "-qmkl=", "-qmkl-ilp64", "-mkl", "-mkl=")
_TBB_HEADERS = "tbb-devel 2022.1.0 h1f99690_0"
# Built against a libstdc++ as old as the rest of the run time's.
_CONDA = {
    "tbb": _TBB_HEADERS,
    # Their host code runs on TBB unless told otherwise.
    "mkl": _TBB_HEADERS,
    "dpl": _TBB_HEADERS,
    "level-zero": "level-zero 1.22.0 h84d6215_0",
}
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
_FILES = {
    "mkl": r"oneapi/mkl|mkl\w*\.h|(-l|lib)mkl",
    "dpl": r"oneapi/dpl",
    "tbb": r"(oneapi/)?tbb[/.]|(-l|lib)tbb",
    "level-zero": r"level_zero/|(-l|lib)ze_loader",
}
# Only for a hint: the failure itself shows in the exit status.
_NOT_FOUND = re.compile(r"^.*(?:not found|No such file|cannot find|unable to find).*", re.MULTILINE)


def parse(text: str) -> tuple[str, ...]:
    names = settings.split_list(text.lower().replace("_", "-"))
    if unknown := [name for name in names if name not in NAMES]:
        raise SyclToolError(f"--with does not know {unknown[0]!r}. It takes {', '.join(NAMES)}.")
    return names


def is_ilp64(command: Command, *, sycl: bool) -> bool:
    """oneMKL's SYCL interface has only 64-bit integers."""
    return command.has("-qmkl-ilp64") or (sycl and command.has(*MKL_OPTIONS))


def with_headers(command: Command, dpcpp: Dpcpp) -> Command:
    """What -qmkl and -qtbb add to a compile."""
    words = [f"-idirafter{prefix / 'include'}" for prefix in (*dpcpp.components, dpcpp.prefix)]
    if is_ilp64(command, sycl=command.sycl):
        words.append("-DMKL_ILP64")
    return Command((*parse_options(words), *command.options), command.given, None)


def how_to_get(name: str) -> str:
    return f"`sycl-tool install --with {name}` installs it"


def relay(result: process.Result) -> None:
    """Also says how to get a library that the step has missed."""
    try:
        result.relay()
    finally:
        missed = "\n".join(_NOT_FOUND.findall(result.messages) if result.code else [])
        for name, pattern in _FILES.items():
            if re.search(rf"[ '`]({pattern})", missed):
                say("note", f"the toolchain lacks a library; {how_to_get(name)}.")


def conda_packages(names: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(_CONDA[name] for name in names))


def mkl_version(dpcpp_version: str) -> str:
    return _fitting(dpcpp_version)[0]


def _fitting(version: str) -> tuple[str, str]:
    release = ".".join(version.split(".")[:2])
    if release not in _RELEASES:
        raise SyclToolError(
            f"no oneMKL or oneDPL is known to fit DPC++ {version}. Use Intel's own."
        )
    return _RELEASES[release]


def install_wheels(
    names: Sequence[str], version: str, prefix: Path, announce: Callable[[str], None]
) -> None:
    for name in (name for name in ("mkl", "dpl") if name in names):
        mkl, dpl = _fitting(version)
        wheels = [f"{w}=={mkl}" for w in _MKL_WHEELS] if name == "mkl" else [f"onedpl-devel=={dpl}"]
        done = prefix / _DONE / wheels[0]
        if not done.exists():
            announce(f"Installing {wheels[0]} in {prefix}, under the licence that comes with it")
            _unpack(name, wheels, prefix)
            done.parent.mkdir(parents=True, exist_ok=True)
            done.touch()


def _unpack(name: str, wheels: Sequence[str], prefix: Path) -> None:
    """Into a folder of its own first, so that a failed download leaves the prefix as it was."""
    with tempfile.TemporaryDirectory(prefix=".wheels-", dir=prefix) as temporary:
        staged = Path(temporary)
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-cache-dir"]
        # Not --target, which drops what a wheel puts in lib.
        pip += ["--ignore-installed", "--only-binary=:all:", "--prefix", temporary, *wheels]
        process.run(pip, {"TMPDIR": temporary}).check("pip")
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

"""The Unified Runtime's adapters, through which SYCL reaches one vendor's driver."""

import re
import shutil
from pathlib import Path

from sycl_tool import files, process
from sycl_tool.errors import SyclToolError
from sycl_tool.formats import dynamic, elf
from sycl_tool.formats.view import View
from sycl_tool.toolchain.dpcpp import OWN_FOLDER, Dpcpp

# For each target's machine, the adapter that Intel's packages lack.
NEEDED_BY = {"nvptx64": "cuda", "amdgcn": "hip"}
_NAME = re.compile(r"libur_adapter_(\w+?)\.so(?:\.(\d+))?")
# It holds an empty file for each adapter that the user has added.
_ADDED = f"{OWN_FOLDER}/adapters"
_REBUILD = "Build it from the sources of this DPC++'s own release."


def is_in(folder: Path, back_end: str) -> bool:
    return any(folder.glob(f"libur_adapter_{back_end}.so.?")) or any(
        folder.glob(f"libpi_{back_end}.so")
    )


def added_adapters(dpcpp: Dpcpp) -> list[Path]:
    return [dpcpp.lib / mark.name for mark in sorted(dpcpp.prefix.glob(f"{_ADDED}/*"))]


def lack(back_end: str) -> str:
    return (
        f"the run time has no {back_end.upper()} adapter; add one with "
        f"`sycl-tool install --adapter libur_adapter_{back_end}.so.0`"
    )


def add(dpcpp: Dpcpp, path: Path) -> Path:
    """Copies an adapter into the toolchain, if it fits, and returns its place there."""
    if not path.is_file():
        raise SyclToolError(f"{path} is not a file. Name one such as libur_adapter_cuda.so.0.")
    library = dynamic.read(path)
    named = _NAME.match(path.name) or _NAME.match(library.soname)
    if not named or not _tables(path):
        raise SyclToolError(
            f"{path} is not an adapter of the Unified Runtime. Name one such as "
            "libur_adapter_cuda.so.0."
        )
    added = added_adapters(dpcpp)
    shipped = [p for p in sorted(dpcpp.lib.glob("libur_adapter_*.so.?")) if p not in added]
    if not shipped:
        raise SyclToolError(
            f"the DPC++ in {dpcpp.prefix} cannot load adapters of this kind. Install a newer DPC++."
        )
    place = dpcpp.lib / f"libur_adapter_{named[1]}.so{shipped[0].suffix}"
    if place in shipped:
        raise SyclToolError(f"{dpcpp.prefix} already has {place.name}, so nothing was added.")
    _require_fit(dpcpp, path, library.soname, shipped[0])
    files.write(place, path.read_bytes())
    shutil.copymode(shipped[0], place)
    (dpcpp.prefix / _ADDED).mkdir(parents=True, exist_ok=True)
    (dpcpp.prefix / _ADDED / place.name).touch()
    return place


def _require_fit(dpcpp: Dpcpp, path: Path, soname: str, shipped: Path) -> None:
    """Refuses an adapter of another release.

    The interface changes within one version number, so its tables of functions are compared.
    """
    start = f"{path} does not fit the run time in {dpcpp.prefix}"
    if soname and not soname.endswith(shipped.suffix):
        raise SyclToolError(f"{start}: it is {soname}, of another major version. {_REBUILD}")
    theirs, ours = _tables(path), _tables(shipped)
    if theirs != ours:
        verb, name = ("lacks", min(ours - theirs)) if ours - theirs else ("has", min(theirs - ours))
        raise SyclToolError(
            f"{start}: it {verb} the function {name}, unlike that run time's adapters. {_REBUILD}"
        )
    variables = {"LANGUAGE": "C", "LD_LIBRARY_PATH": str(dpcpp.runtime)}
    listing = process.run(["ldd", str(path.absolute())], variables)
    # The vendor's own driver may well be absent where the toolchain is installed.
    missed = r"libu(?:mf|r_)\S* => not found|version `\S+' not found"
    if cause := re.search(missed, listing.output + listing.messages):
        raise SyclToolError(f"{start}: {cause[0]}. {_REBUILD}")


def _tables(path: Path) -> set[str]:
    names = elf.Elf(View.of_file(str(path))).dynamic_names()
    return {name for name in names if re.fullmatch(r"urGet\w+ProcAddrTable", name)}

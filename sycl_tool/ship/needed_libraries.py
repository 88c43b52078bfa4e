"""Finds the libraries that linked files need, and says whose each one is."""

import os
import shutil
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from sycl_tool import process
from sycl_tool.dpcpp import runtime_layout
from sycl_tool.errors import SyclToolError
from sycl_tool.formats import dynamic
from sycl_tool.formats.dynamic import Dynamic
from sycl_tool.toolchain import dpcpp
from sycl_tool.toolchain.dpcpp import Dpcpp

_SYSTEM_FOLDERS = ("/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/")


class Needs(NamedTuple):
    # The user's other libraries, by the names that ask for them.
    own: dict[str, Dynamic]
    toolchains: list[str]
    systems: list[str]


def toolchain_of(files: Sequence[Dynamic], setting: str) -> Dpcpp:
    """Returns the toolchain that the files were linked against, or else the usual one."""
    for folder in (folder for file in files for folder in file.folders()):
        for prefix in list(Path(os.path.normpath(folder)).parents)[:2]:
            if any(folder.glob("libsycl.so.*")) and (found := Dpcpp.at(prefix)):
                return found
    return dpcpp.find(setting)


def needs_of(files: Sequence[Dynamic], toolchain: Dpcpp) -> Needs:
    given = {name: file for file in files for name in (file.path.name, file.soname)}
    needs = Needs({}, [], [])
    pending = [(file, list[Path]()) for file in files]
    for file, inherited in pending:
        folders = file.folders(file.path.resolve().parent)
        for name in file.needed:
            if name in (*needs.own, *needs.toolchains, *needs.systems):
                continue
            if name in given or os.path.basename(name) in given:
                needs.own[name] = given.get(name) or given[os.path.basename(name)]
                continue
            path = _search(name, folders + inherited)
            is_toolchains = not path or path.resolve().is_relative_to(toolchain.prefix)
            if runtime_layout.is_intels(name) or (
                is_toolchains and runtime_layout.find(toolchain, name)
            ):
                needs.toolchains.append(name)
            elif not path:
                raise SyclToolError(
                    f"{file.path} needs {name}, which was not found. Name that library too, or "
                    "put its folder in LD_LIBRARY_PATH."
                )
            elif is_toolchains or str(path.resolve()).startswith(_SYSTEM_FOLDERS):
                needs.systems.append(name)
            else:
                needs.own[name] = dynamic.read(path)
                pending.append(
                    (needs.own[name], inherited + folders if file.is_inherited else inherited)
                )
    return needs


def _search(name: str, folders: Sequence[Path]) -> Path | None:
    if "/" in name:
        return Path(name) if os.path.isfile(name) else None
    variable = map(Path, filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(":")))
    paths = (folder / name for folder in (*folders, *variable))
    return next(filter(Path.is_file, paths), system_libraries().get(name))


@cache
def system_libraries() -> dict[str, Path]:
    program = shutil.which("ldconfig") or "/sbin/ldconfig"
    lines = process.run([program, "-p"]).check("ldconfig").output.splitlines()
    rows = (line.partition(" => ") for line in reversed(lines) if "x86-64" in line)
    return {description.split()[0]: Path(path) for description, _, path in rows}

"""A wheel that depends on Intel's own wheels for its run time."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from sycl_tool import process
from sycl_tool.dpcpp import adapters, opencl, runtime_layout, wheels
from sycl_tool.errors import SyclToolError, say
from sycl_tool.formats import dynamic
from sycl_tool.formats.dynamic import Dynamic
from sycl_tool.ship import devices, needed_libraries, output
from sycl_tool.toolchain import patchelf
from sycl_tool.toolchain.dpcpp import Dpcpp

# Where each part of a wheel is installed, below the environment's prefix. Intel's go to lib.
_PACKAGES = Path("lib/python/site-packages")
_SCHEME = {"purelib": _PACKAGES, "platlib": _PACKAGES, "scripts": Path("bin"), "data": Path()}
_GRAFTED = re.compile(r"libsycl.*-[0-9a-f]{8}\.so")


def bundle(paths: Sequence[Path], folder: Path, setting: str) -> list[str]:
    """Writes a copy of each wheel that requires Intel's run-time wheels into `folder`.

    Returns the lines of a report.
    """
    output.refuse_others(
        folder, {name for name in output.held_by(folder) if not name.endswith(".whl")}
    )
    report = []
    with output.staged(folder) as stage:
        for path in paths:
            if path.resolve() == (folder / path.name).resolve():
                raise SyclToolError(f"{path} would be overwritten. Name another folder after -o.")
            with tempfile.TemporaryDirectory(dir=stage) as temporary:
                _wheel(path, "unpack", str(path.absolute()), "--dest", temporary)
                (tree,) = Path(temporary).iterdir()
                required = _repair(path, tree, setting)
                _wheel(path, "pack", str(tree), "--dest-dir", temporary)
                # Its name follows its metadata, and may list the tags in another order.
                (packed,) = Path(temporary).glob("*.whl")
                packed.rename(stage / packed.name)
            report.append(f"{folder / packed.name} requires {'; '.join(required)}")
    return [*report, "None of Intel's files was copied. Its wheels come under their own licences."]


def _wheel(path: Path, *arguments: str) -> None:
    result = process.run([sys.executable, "-m", "wheel", *arguments])
    if result.code:
        cause = (result.messages or result.output).strip().rpartition("\n")[2]
        raise SyclToolError(
            f"cannot {arguments[0]} the wheel {path}: {cause}. "
            "Check that the wheel is intact and that the disk has room."
        )


def _repair(path: Path, tree: Path, setting: str) -> list[str]:
    files = [dynamic.read(p) for p in sorted(tree.rglob("*")) if _is_linked(p)]
    if any(_GRAFTED.match(file.path.name) for file in files):
        raise SyclToolError(
            f"{path} holds auditwheel's copy of libsycl, which finds no device. Run auditwheel "
            f"with {wheels.AUDITWHEEL_OPTIONS}, and then this."
        )
    users = [file for file in files if any(map(runtime_layout.is_intels, file.needed))]
    if not any(runtime_layout.is_sycl(name) for file in users for name in file.needed):
        raise SyclToolError(f"{path} has no SYCL: none of its files needs libsycl.")
    toolchain = needed_libraries.toolchain_of(users, setting)
    _refuse_outside_libraries(path, files, toolchain)
    (metadata,) = tree.glob("*.dist-info/METADATA")
    lister = tree / f"{metadata.parent.name.partition('-')[0]}.libs" / opencl.LISTER
    lister.parent.mkdir(exist_ok=True)
    to_lib = os.path.relpath("lib", _installed(lister, tree).parent)
    opencl.build_lister(toolchain, lister, f"{to_lib}/{opencl.CPU_DEVICE}", in_wheel=True)
    for file in users:
        _redirect(file, tree, lister)
    _add_adapters(toolchain, users, tree / f"{metadata.parent.stem}.data/data/lib")
    required = wheels.required(toolchain, [name for file in users for name in file.needed])
    _require(metadata, required)
    return required


def _add_adapters(toolchain: Dpcpp, users: Sequence[Dynamic], folder: Path) -> None:
    """Copies the added adapters that the images need into the wheel.

    They are installed beside Intel's own, where the run time looks for them.
    """
    machines = {target.machine for file in users for target in devices.targets_in(file.path)}
    for back_end in sorted(filter(None, map(adapters.NEEDED_BY.get, machines))):
        added = [p for p in adapters.added_adapters(toolchain) if f"_{back_end}." in p.name]
        if not added:
            say("warning", f"some of the wheel's images cannot run, as {adapters.lack(back_end)}.")
        for adapter in added:
            folder.mkdir(parents=True, exist_ok=True)
            patchelf.edit(Path(shutil.copy(adapter, folder)), "--set-rpath", "$ORIGIN")


def _is_linked(path: Path) -> bool:
    return path.is_file() and dynamic.is_linked_for_host(path)


def _refuse_outside_libraries(path: Path, files: Sequence[Dynamic], toolchain: Dpcpp) -> None:
    needs = needed_libraries.needs_of(files, toolchain)
    inside = {file.path for file in files}
    for name, library in needs.own.items():
        if library.path not in inside:
            raise SyclToolError(
                f"{path} needs {name}, which is neither in it nor the system's. Run auditwheel "
                f"with {wheels.AUDITWHEEL_OPTIONS} first."
            )


def _installed(path: Path, tree: Path) -> Path:
    first, *rest = path.relative_to(tree).parts
    if first.endswith(".data") and rest[0] in _SCHEME:
        return _SCHEME[rest[0]].joinpath(*rest[1:])
    return _PACKAGES.joinpath(first, *rest)


def _redirect(file: Dynamic, tree: Path, lister: Path) -> None:
    here = _installed(file.path, tree).parent
    folders = [Path("lib")]
    # From outside site-packages, the way into it depends on Python's version.
    is_beside_lister = here.is_relative_to(_PACKAGES)
    if is_beside_lister:
        folders.append(_installed(lister, tree).parent)
    entries = [entry for entry in file.search_path if entry.startswith(("$ORIGIN", "${ORIGIN}"))]
    entries += [f"$ORIGIN/{os.path.relpath(folder, here)}" for folder in folders]
    options = ["--force-rpath"] if file.is_inherited and file.search_path else []
    patchelf.edit(file.path, *options, "--set-rpath", ":".join(dict.fromkeys(entries)))
    if is_beside_lister and opencl.LISTER not in file.needed:
        patchelf.edit(file.path, "--add-needed", opencl.LISTER)


def _require(metadata: Path, required: Sequence[str]) -> None:
    """Adds requirements after the metadata's first line.

    Further down, a blank line starts the description.
    """
    first, *rest = metadata.read_bytes().splitlines(keepends=True)
    lines = (f"Requires-Dist: {requirement}\n".encode() for requirement in required)
    metadata.write_bytes(b"".join([first, *(line for line in lines if line not in rest), *rest]))

"""The files of DPC++'s run time, laid out so that they replace no library of a program's own.

A program's rpath names a folder with only Intel's libraries. What those need of other projects,
such as TBB and hwloc, lies in `private` below it, with the CPU device. libstdc++ and zlib are the
system's. `sycl-tool install` makes this layout of links, and `sycl-tool bundle` of copies.
"""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatch
from pathlib import Path

from sycl_tool import disk_cache, files
from sycl_tool.dpcpp import opencl
from sycl_tool.dpcpp.adapters import added_adapters
from sycl_tool.errors import SyclToolError
from sycl_tool.formats import dynamic
from sycl_tool.toolchain import patchelf
from sycl_tool.toolchain.dpcpp import LAYOUT_STAMP, OWN_FOLDER, PRIVATE, Dpcpp

# From each file's place in the layout to where it is now.
Layout = dict[Path, Path]

_INTELS = (
    "libsycl*", "libur_*", "libpi_*", "libumf*", "libxpti*", "libimf*", "libsvml*", "libirng*",
    "libintlc*", "libirc*", "libiomp*", "libomptarget*", "libmkl*", "libOpenCL*", "libpstloffload*",
    "libqkmalloc*", "libistrconv*", "sycl.conf", "clang", "clc",
)  # fmt: skip
# Programs link these by choice, and then get the private folder as an rpath too.
_OPTIONAL = ("libtbb*", "libze_loader*", "libze_*_layer*")
_SYSTEMS = (
    "libc.so*", "libm.so*", "libdl.so*", "librt.so*", "libpthread.so*", "libutil.so*", "ld-linux*",
    "libstdc++.so*", "libgcc_s.so*", "libz.so*", "libgomp.so*",
)  # fmt: skip
# What a library opens by itself.
_OPENED = {
    "libsycl*.so.?": (
        "libpi_*.so", "libur_adapter_*.so.?", "libur_*_layer.so.?", opencl.LOADER,
        "libsycl-fallback-*.spv", "libsycl-native-*.spv", "sycl.conf",
    ),
    "libur_loader.so.*": ("libur_adapter_*.so.?",),
    "lib*_level_zero*.so*": ("libze_loader.so.1",),
    "libmkl_core.so.*": ("libmkl_def.so.*", "libmkl_mc3.so.*", "libmkl_avx*.so.*", "libmkl_vml*.2"),
    "libmkl_rt.so.*": ("libmkl_core.so.*", "libmkl_intel_*lp64.so.*", "libmkl_sequential.so.*"),
    "libtbb.so.12": ("libtbbmalloc.so.2",),
    opencl.CPU_DEVICE: ("cl*.rtl", "cllibrary*.o", "cl.cfg", "libocl_svml_*.so"),
}  # fmt: skip


def is_systems(name: str) -> bool:
    return _matches(name, _SYSTEMS)


def is_intels(name: str) -> bool:
    """Says whether a library is part of Intel's run time.

    The OpenCL loader is not, since a program may keep the system's.
    """
    return _matches(name, _INTELS) and not name.startswith(("libOpenCL", opencl.LISTER))


def is_sycl(name: str) -> bool:
    return _matches(name, ("libsycl.so*", "libsycl-preview.so*"))


def find(dpcpp: Dpcpp, name: str) -> Path | None:
    """Returns one of the toolchain's libraries, unless that library must be the system's."""
    paths = (folder / name for folder in dpcpp.library_folders)
    return None if is_systems(name) else next(filter(Path.exists, paths), None)


def needed_for(dpcpp: Dpcpp, names: Iterable[str], *, cpu_device: bool) -> Layout:
    """Returns the libraries that a user's files name, and all that those need or open."""
    layout = {Path(name): _required(dpcpp, name, "the program") for name in names}
    if cpu_device:
        layout[Path(PRIVATE, opencl.CPU_DEVICE)] = _required(
            dpcpp, opencl.CPU_DEVICE, "--cpu-device"
        )
    return _completed(dpcpp, layout)


def _completed(dpcpp: Dpcpp, layout: Layout) -> Layout:
    pending = list(layout.items())
    names = {place.name for place in layout}
    for place, source in pending:
        for name, path in _wanted_by(dpcpp, place.name, source):
            if name not in names:
                names.add(name)
                pending.append(
                    (Path(name) if _matches(name, _INTELS) else Path(PRIVATE, name), path)
                )
    return dict(pending)


def _wanted_by(dpcpp: Dpcpp, name: str, source: Path) -> Iterator[tuple[str, Path]]:
    for needed in dynamic.read(source).needed if _is_library(source) else ():
        # What the toolchain lacks, such as CUDA's driver, is the system's to give.
        if path := find(dpcpp, needed):
            yield needed, path
    for opener, patterns in _OPENED.items():
        for pattern in patterns if fnmatch(name, opener) else ():
            yield from ((path.name, path) for path in sorted(source.parent.glob(pattern)))


def _required(dpcpp: Dpcpp, name: str, user: str) -> Path:
    if not (path := find(dpcpp, name)):
        raise SyclToolError(
            f"{user} needs {name}, which the DPC++ in {dpcpp.prefix} does not have. "
            "Set SYCL_TOOL_COMPILER to the one that has it, or run `sycl-tool install`."
        )
    return path


def write(dpcpp: Dpcpp, layout: Layout, folder: Path, *, link: bool) -> None:
    """Fills the folder with the layout's files.

    With `link`, those that need no change are symbolic links.
    """
    (folder / PRIVATE).mkdir(parents=True, exist_ok=True)
    opencl.build_lister(dpcpp, folder / opencl.LISTER, f"{PRIVATE}/{opencl.CPU_DEVICE}")
    places = {place.name: place for place in layout}
    for place, source in layout.items():
        target = folder / place
        edits = list(_edits(dpcpp, place, source, places, stays=link))
        if link and not edits:
            target.symlink_to(os.path.relpath(source, target.parent))
            continue
        shutil.copyfile(source, target)
        target.chmod(0o755 if _is_library(source) else 0o644)
        for edit in edits:
            edit(target)


def _edits(
    dpcpp: Dpcpp, place: Path, source: Path, places: dict[str, Path], *, stays: bool
) -> Iterator[Callable[[Path], None]]:
    if not _is_library(source):
        return
    if not _finds_its_libraries(source, place, places):
        other = "$ORIGIN/.." if place.parent.name else f"$ORIGIN/{PRIVATE}"
        yield lambda path: patchelf.edit(path, "--force-rpath", "--set-rpath", f"$ORIGIN:{other}")
    if place.name.startswith(opencl.ADAPTERS):
        yield opencl.redirect
    elif is_sycl(place.name) and opencl.is_opened_by(source):
        yield opencl.open_through_lister
    elif place.name == "libimf.so":
        # It calls libm and does not say so, which crashes a C program that opens a SYCL plugin.
        yield lambda path: patchelf.edit(path, "--add-needed", "libm.so.6")
    elif place.name == opencl.CPU_DEVICE and (not stays or " " in str(dpcpp.prefix)):
        yield opencl.allow_spaces
    elif place.name == opencl.LOADER and not stays:
        yield lambda path: opencl.detach(path, dpcpp.prefix)


def _finds_its_libraries(source: Path, place: Path, places: dict[str, Path]) -> bool:
    library, root = dynamic.read(source), Path("/lib")
    searched = {os.path.normpath(folder) for folder in library.folders(root / place.parent)}
    needed = list(library.needed)
    for opener, opened in _OPENED.items():
        if fnmatch(place.name, opener):
            needed += opened
    return all(str(root / places[name].parent) in searched for name in needed if name in places)


def lay_out(dpcpp: Dpcpp) -> bool:
    """Builds the folder of run-time libraries that programs name in their rpath.

    Returns False if the folder was already up to date.
    """
    layout = {Path(p.name): p for p in sorted(dpcpp.lib.iterdir()) if _matches(p.name, _INTELS)}
    optional = (p for p in sorted(dpcpp.lib.iterdir()) if _matches(p.name, _OPTIONAL))
    layout |= {Path(PRIVATE, path.name): path for path in optional}
    if cpu_device := find(dpcpp, opencl.CPU_DEVICE):
        layout[Path(PRIVATE, opencl.CPU_DEVICE)] = cpu_device
    own = dpcpp.prefix / OWN_FOLDER
    stamp = "".join(f"{place} {source.resolve().name}\n" for place, source in layout.items())
    adapters = (files.stamp(path) for path in added_adapters(dpcpp))
    stamp += f"{disk_cache.key(opencl.sources_digest(), _OPENED, *adapters)}\n"
    if (own / LAYOUT_STAMP).exists() and (own / LAYOUT_STAMP).read_text() == stamp:
        return False
    # Beside the old one, so that relative links hold and running programs miss nothing for long.
    new, old = own / "lib.new", own / "lib.old"
    for leftover in (new, old):
        shutil.rmtree(leftover, ignore_errors=True)
    write(dpcpp, _completed(dpcpp, layout), new, link=True)
    if (own / "lib").exists():
        (own / "lib").rename(old)
    new.rename(own / "lib")
    shutil.rmtree(old, ignore_errors=True)
    # The run time's own compiler looks for these beside its folder.
    _link(own / "include", Path("../include"))
    # For programs that call OpenCL themselves, or whose rpath is the whole of `lib`.
    _link(dpcpp.prefix / "etc/OpenCL/vendors/system", Path("/etc/OpenCL/vendors"))
    (own / LAYOUT_STAMP).write_text(stamp)
    return True


def _link(path: Path, target: Path) -> None:
    if path.parent.is_dir() and not path.is_symlink():
        path.symlink_to(target)


def _matches(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatch(name, pattern) for pattern in patterns)


def _is_library(path: Path) -> bool:
    return ".so" in path.name and path.is_file() and dynamic.is_elf(path)

"""The libraries that a program with device code needs."""

import re
from collections.abc import Sequence
from pathlib import Path

from sycl_tool.dpcpp import installer_layout
from sycl_tool.errors import SyclToolError
from sycl_tool.formats import elf
from sycl_tool.formats.fat import Binary
from sycl_tool.formats.view import View
from sycl_tool.link.host_side import HostLink, with_visibility
from sycl_tool.toolchain import openmp
from sycl_tool.toolchain.dpcpp import Dpcpp, rpath

_INTEL_HELPER = re.compile(r"_?_(svml|intel|libm|libirc|bwr)_")
_PREVIEW = "-fpreview-breaking-changes"


def _apart(mode: str, arguments: Sequence[str]) -> list[str]:
    """Wraps libraries so that they link the same way whatever state the user's options have left
    the linker in.
    """
    state = f"-Wl,--push-state,-Bdynamic,--no-whole-archive,{mode}"
    return [state, *arguments, "-Wl,--pop-state"] if arguments else []


def always_needed(libraries: Sequence[str]) -> list[str]:
    return _apart("--no-as-needed", libraries)


def as_needed(libraries: Sequence[str]) -> list[str]:
    return _apart("--as-needed", libraries)


def last_resort(dpcpp: Dpcpp) -> list[str]:
    """Returns the options that let the linker find -lsycl or -ltbb in DPC++'s folders.

    They go through -Xlinker, since a plain -L would come before the system's own folders.
    """
    return [word for folder in dpcpp.link_folders for word in ("-Xlinker", f"-L{folder}")]


def for_sycl(link: HostLink, objects: Sequence[Binary], *, has_openmp: bool = False) -> list[str]:
    dpcpp = link.workspace.dpcpp
    wanted = {name: binary for binary in objects for name in binary.host_needs}
    intel = any(map(_INTEL_HELPER.match, wanted)) or not all(binary.notes for binary in objects)
    sycl, *arguments = dpcpp.runtime_arguments(
        intel_host_code=intel, preview=_is_preview(link, objects)
    )
    if not link.command.has("-nolibsycl"):
        arguments.insert(0, sycl)
    threaded = next((b for name, b in wanted.items() if name.startswith("__kmpc_")), None)
    if threaded and not has_openmp:
        if not (library := openmp.any_runtime(dpcpp.runtime)):
            raise SyclToolError(
                f"DPC++ compiled the OpenMP host code of {threaded.label}, which needs LLVM's "
                "OpenMP run time. Install libomp, or keep that file on your own compiler."
            )
        arguments += [str(library), *rpath(library.parent)]
    # With TBB's headers in the toolchain, oneDPL and <execution> use it unasked.
    if any(name.startswith("_ZN3tbb") for name in wanted) and (tbb := dpcpp.library("libtbb.so")):
        arguments += [str(tbb), *rpath(tbb.parent)]
    # GNU ld checks the run time's own needs, and a compiler with a sysroot may have no zlib.
    if (zlib := dpcpp.lib / "libz.so.1").exists():
        arguments.append(str(zlib))
    return as_needed(arguments) + (_without_setvars(link) if objects or link.command.sycl else [])


def _without_setvars(link: HostLink) -> list[str]:
    dpcpp = link.workspace.dpcpp
    if not installer_layout.applies_to(dpcpp) or link.static or link.command.has("-nolibsycl"):
        return []
    libraries = installer_layout.libraries(dpcpp)
    words = always_needed([*map(str, libraries)])
    words += [word for library in libraries for word in rpath(library.parent)]
    text = installer_layout.naming_the_cpu_device(dpcpp)
    return [*words, str(link.assembled(text))] if text else words


def _is_preview(link: HostLink, objects: Sequence[Binary]) -> bool:
    by_choice = {[_PREVIEW] in note.link_options: b for b in objects for note in b.notes}
    if len(by_choice) > 1:
        raise SyclToolError(
            f"{by_choice[True].label} was compiled with {_PREVIEW} and {by_choice[False].label} "
            "without, and each needs its own run time. Compile both with it, or neither."
        )
    return next(iter(by_choice), link.command.has(_PREVIEW))


def for_openmp(link: HostLink, libraries: Sequence[Path]) -> list[str]:
    folders = dict.fromkeys(library.resolve().parent for library in libraries)
    found = always_needed([*map(str, libraries)]) + as_needed(["-lstdc++"])
    # Only its bounds refer to the table of entries.
    found += link.linker.keep_bounded
    return found + [word for folder in folders for word in rpath(folder)]


def for_unloading(link: HostLink, objects: Sequence[Binary]) -> list[str]:
    """Returns an object that lets dlclose unload a shared library, if one is needed.

    The object hides the library's copies of inline functions that SYCL's run time or
    libstdc++ has too. The run time would bind to those copies, and keep the library loaded.
    """
    workspace = link.workspace
    standard = workspace.run([*workspace.compiler.words, "-print-file-name=libstdc++.so.6"]).output
    paths = [
        Path(standard.strip()),
        *map(workspace.dpcpp.library, ("libsycl.so", "libur_loader.so")),
    ]
    theirs: set[str] = set()
    for path in paths:
        if path and path.is_file():
            theirs |= elf.Elf(View.of_file(str(path))).dynamic_names()
    ours: set[str] = set()
    for binary in objects:
        ours.update(symbol.name for symbol in binary.host_symbols if symbol.is_inline_function)
    # A replaced operator new must serve the whole program.
    both = sorted(name for name in ours & theirs if name.startswith(("_ZN", "_ZSt")))
    return [str(link.assembled(with_visibility("hidden", both)))] if both else []

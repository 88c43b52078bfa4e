"""Install DPC++ and its CPU device for this user, or bring that install up to date."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from sycl_tool import settings
from sycl_tool.errors import SyclToolError
from sycl_tool.toolchain import dpcpp, gpu_tools, libraries

EXAMPLE = "sycl-tool install --with mkl,dpl"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--version", help=f"default: {dpcpp.DEFAULT_VERSION}")
    add("--prefix", type=Path, help="an empty folder; it cannot be moved afterwards")
    also = f"also these libraries and tools: {', '.join(libraries.NAMES)}"
    add("--with", dest="extras", action="append", default=[], metavar="LIST", help=also)
    adapter = "add an adapter of the Unified Runtime, such as the one for CUDA"
    add("--adapter", action="append", default=[], type=Path, metavar="FILE", help=adapter)
    add("--if-missing", action="store_true", help="leave any other DPC++ that is found as it is")
    add("--channel", metavar="URL", help="a mirror of conda-forge; default: conda's own setting")
    offline = parser.add_mutually_exclusive_group().add_argument
    offline("--download", type=Path, metavar="DIR", help="only fetch the packages, into DIR")
    offline("--from", dest="folder", type=Path, metavar="DIR", help="install what --download got")


def run(arguments: Namespace) -> None:
    # The other commands should not wait for the installer's libraries to be imported.
    from sycl_tool.dpcpp import adapters, runtime_layout
    from sycl_tool.toolchain import installer, mirrors, package_sources

    wanted, version = libraries.parse(",".join(arguments.extras)), arguments.version
    found, adds = _found(), bool(wanted or arguments.adapter)
    is_ours = found and (found.prefix.parent == dpcpp.installs_folder() or found.is_laid_out)
    if found and arguments.if_missing and not is_ours and not adds:
        print(f"DPC++ is at {found.compiler}")
        return
    source: package_sources.Source
    if arguments.folder:
        source = folder = package_sources.Folder(arguments.folder)
        wanted, version = _held_by(folder.path, folder.version, folder.extras, version, wanted)
    else:
        source = package_sources.Channel(mirrors.channel(arguments.channel))
    if arguments.download:
        path = arguments.download.expanduser().absolute()
        installer.download(version or dpcpp.DEFAULT_VERSION, wanted, path, print, source)
        print(f"To install it, run: sycl-tool install --from {shlex.quote(str(path))}")
        return

    prefix = arguments.prefix and arguments.prefix.expanduser().absolute()
    if found and arguments.adapter and not is_ours and not prefix:
        raise SyclToolError(
            f"sycl-tool did not install {found.compiler}, and leaves it as it is. Copy the adapter "
            f"to {found.lib} yourself, or name a toolchain with --prefix."
        )
    # What is only to be kept or added to is the toolchain that builds use.
    if found and is_ours and not prefix and not version:
        prefix = found.prefix if arguments.if_missing or adds else None
    version = version or (prefix and installer.installed_version(prefix)) or dpcpp.DEFAULT_VERSION
    prefix = prefix or dpcpp.installs_folder() / f"dpcpp-{version}"
    with installer.locked(prefix):
        made = installer.install(version, prefix, print, source, libraries.conda_packages(wanted))
        exact = installer.installed_version(prefix) or version
        libraries.install_wheels(wanted, exact, prefix, print, source.pip_options)
        gpu_tools.lay_out(made)
        try:
            for adapter in arguments.adapter:
                print(f"Added {adapters.add(made, adapter.expanduser())}")
        finally:
            if runtime_layout.lay_out(made):
                print(f"Programs find the run time in {made.runtime}")
    _index_headers(made)
    if _found() != made:
        print(f"To build with it, set SYCL_TOOL_COMPILER={shlex.quote(str(made.compiler))}")


def _index_headers(made: dpcpp.Dpcpp) -> None:
    """Spares the first build the wait."""
    from sycl_tool.dpcpp.header_index import index, indexed
    from sycl_tool.toolchain.host_compiler import Compiler
    from sycl_tool.workspace import open_workspace

    with open_workspace(settings.load({"COMPILER": str(made.compiler)}), Compiler.parse("")) as own:
        for library in (indexed.SYCL, indexed.MKL):
            index.of(own, library)


def _held_by(
    folder: Path, held: str, extras: list[str], version: str | None, wanted: tuple[str, ...]
) -> tuple[tuple[str, ...], str]:
    """Returns the extras and the DPC++ version to install from a download folder.

    The extras are those in `wanted`, or all of the folder's if none is wanted. It is an
    error to ask for an extra or a version that the folder lacks.
    """
    lacking = [f"--with {name}" for name in wanted if name not in extras]
    lacking += (
        [f"--version {version}"] if version and not f"{held}.".startswith(f"{version}.") else []
    )
    if lacking:
        raise SyclToolError(
            f"{folder} lacks the packages for `{lacking[0]}`. "
            f"Run `sycl-tool install --download` again, and add `{lacking[0]}`."
        )
    return wanted or tuple(extras), held


def _found() -> dpcpp.Dpcpp | None:
    try:
        return dpcpp.find(settings.load().compiler)
    except SyclToolError:
        return None

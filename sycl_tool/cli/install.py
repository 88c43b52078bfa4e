"""Install DPC++ and its CPU device for this user, or bring that install up to date."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from sycl_tool import settings
from sycl_tool.errors import SyclToolError
from sycl_tool.toolchain import dpcpp, extras

EXAMPLE = "sycl-tool install --with mkl,dpl"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--version", help=f"default: {dpcpp.DEFAULT_VERSION}")
    parser.add_argument(
        "--prefix", type=Path, help="an empty folder; it cannot be moved afterwards"
    )
    parser.add_argument(
        "--with",
        dest="extras",
        action="append",
        default=[],
        metavar="LIST",
        help=f"also these libraries: {', '.join(extras.NAMES)}",
    )
    parser.add_argument(
        "--if-missing", action="store_true", help="leave any other DPC++ that is found as it is"
    )


def run(arguments: Namespace) -> None:
    from sycl_tool.dpcpp import runtime
    from sycl_tool.toolchain import install

    wanted = extras.parse(",".join(arguments.extras))
    found = _found()
    is_ours = found and (found.prefix.parent == dpcpp.installs_folder() or found.is_laid_out)
    if found and arguments.if_missing and not is_ours and not wanted:
        print(f"DPC++ is at {found.compiler}")
        return
    prefix = arguments.prefix and arguments.prefix.expanduser().absolute()
    # What is only to be kept or added to is the toolchain that builds use.
    if found and is_ours and not prefix and not arguments.version:
        prefix = found.prefix if arguments.if_missing or wanted else None
    version = arguments.version or (prefix and install.installed_version(prefix))
    version = version or dpcpp.DEFAULT_VERSION
    prefix = prefix or dpcpp.installs_folder() / f"dpcpp-{version}"
    with install.locked(prefix):
        installed = install.install(version, prefix, print, extras.conda_packages(wanted))
        extras.install_wheels(wanted, install.installed_version(prefix) or version, prefix, print)
        if runtime.lay_out(installed):
            print(f"Programs find the run time in {installed.runtime}")
    if _found() != installed:
        print(f"To build with it, set SYCL_TOOL_COMPILER={shlex.quote(str(installed.compiler))}")


def _found() -> dpcpp.Dpcpp | None:
    try:
        return dpcpp.find(settings.load().compiler)
    except SyclToolError:
        return None

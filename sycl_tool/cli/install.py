"""Install DPC++ and its CPU device for this user."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from sycl_tool import settings
from sycl_tool.errors import SyclToolError
from sycl_tool.toolchain import dpcpp

EXAMPLE = "sycl-tool install --version 2024.2.1 --prefix ~/dpcpp-2024"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--version", default=dpcpp.DEFAULT_VERSION, help="default: %(default)s")
    parser.add_argument(
        "--prefix", type=Path, help="an empty folder; it cannot be moved afterwards"
    )
    parser.add_argument(
        "--if-missing", action="store_true", help="do nothing if any DPC++ is found"
    )


def run(arguments: Namespace) -> None:
    from sycl_tool.toolchain.install import install

    if arguments.if_missing and (found := _found()):
        print(f"DPC++ is at {found.compiler}")
        return
    prefix = arguments.prefix or dpcpp.installs_folder() / f"dpcpp-{arguments.version}"
    installed = install(arguments.version, prefix.expanduser().absolute(), print)
    if _found() != installed:
        print(f"To build with it, set SYCL_TOOL_COMPILER={shlex.quote(str(installed.compiler))}")


def _found() -> dpcpp.Dpcpp | None:
    try:
        return dpcpp.find(settings.load().compiler)
    except SyclToolError:
        return None

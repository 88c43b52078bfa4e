"""The sycl-tool command. A subcommand's module has EXAMPLE, `run` and maybe `add_arguments`."""

import argparse
import io
import sys
from importlib import import_module

from sycl_tool import __version__, process, settings

COMMANDS = (
    "install", "demo", "doctor", "cmake-toolchain", "cmake-presets", "scons-toolpath", "report",
    "inspect", "verify", "unbundle", "prelink", "bundle", "libs", "cache",
)  # fmt: skip


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="sycl-tool",
        description="SYCL for any C++ project: keep your compiler and your build system.",
        epilog="example:\n  sycl-tool install && sycl-tool demo",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"sycl-tool {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in COMMANDS:
        module = import_module(f"{__name__}.{name.replace('-', '_')}")
        command = commands.add_parser(
            name,
            help=module.__doc__,
            description=module.__doc__,
            epilog=f"example:\n  {module.EXAMPLE}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        if hasattr(module, "add_arguments"):
            module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def main() -> int:
    arguments = _parser().parse_args()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="surrogateescape", line_buffering=True)

    def run() -> None:
        process.set_verbose(settings.load().verbose)
        arguments.run(arguments)

    return process.run_main(run)

"""Fail if a linked file's host code launches a kernel that it has no image for."""

from argparse import ArgumentParser, Namespace

from sycl_tool.errors import SyclToolError
from sycl_tool.formats import elf, inputs, linked
from sycl_tool.formats.fat import Binary
from sycl_tool.toolchain.demangle import demangle

EXAMPLE = "sycl-tool verify build/app"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="a program or a shared library")


def run(arguments: Namespace) -> None:
    for path in arguments.files:
        binaries = [Binary.open(item) for item in inputs.open_inputs(path)]
        if inputs.is_archive(path) or binaries[0].elf.type == elf.ET_REL:
            raise SyclToolError(f"{path} is not linked yet. Verify the program or shared library.")
        with inputs.reading(path):
            missing = linked.missing_kernels(binaries[0])
        if missing:
            listed = "".join(f"  {name}\n" for name in demangle(missing).values())
            raise SyclToolError(
                f"{path} has no device image for these kernels:\n{listed}Link it with sycl-c++."
            )
        print(f"{path}: every kernel that it launches has an image")

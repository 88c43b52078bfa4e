"""Fail if a linked file's host code launches a kernel that it has no image for."""

from argparse import ArgumentParser, Namespace

from sycl_tool.errors import SyclToolError
from sycl_tool.formats import elf, inputs
from sycl_tool.formats.fat import Binary

EXAMPLE = "sycl-tool verify build/app"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="a program or a shared library")


def run(arguments: Namespace) -> None:
    from sycl_tool.link import image_check

    for path in arguments.files:
        binaries = [Binary.open(item) for item in inputs.open_inputs(path)]
        if inputs.is_archive(path) or binaries[0].elf.type == elf.ET_REL:
            raise SyclToolError(f"{path} is not linked yet. Verify the program or shared library.")
        image_check.on_its_own(binaries[0])
        print(f"{path}: every kernel that it launches has an image")

"""Make programs, libraries or wheels that run where there is no toolchain."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sycl_tool import settings
from sycl_tool.errors import SyclToolError

EXAMPLE = "sycl-tool bundle build/app -o dist --cpu-device"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("-o", dest="folder", required=True, type=Path, metavar="DIR")
    parser.add_argument(
        "--cpu-device", action="store_true", help="add the CPU device; a wheel always gets it"
    )


def run(arguments: Namespace) -> None:
    from sycl_tool.ship import folder, wheel

    paths, setting = arguments.files, settings.load().compiler
    for path in paths:
        if not path.is_file():
            cause = "is a folder" if path.is_dir() else "does not exist"
            raise SyclToolError(f"{path} {cause}. Name a program, a shared library or a wheel.")
    is_wheel = {path.suffix == ".whl" for path in paths}
    if len(is_wheel) > 1:
        raise SyclToolError(
            "a wheel cannot share a bundle with other files. Bundle each kind by itself."
        )
    if is_wheel.pop():
        report = wheel.bundle(paths, arguments.folder, setting)
    else:
        report = folder.bundle(paths, arguments.folder, setting, cpu_device=arguments.cpu_device)
    print("\n".join(report))

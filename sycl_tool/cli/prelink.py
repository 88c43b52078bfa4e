"""Make an object or archive that carries finished device images, for any plain linker."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from sycl_tool import driver, files

EXAMPLE = "sycl-tool prelink libblur.a -o libblur-prelinked.a"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="+",
        metavar="INPUT",
        help="objects, and archives to take their needs from; archives alone are taken whole",
    )
    parser.add_argument("-o", dest="output", required=True, metavar="OUT", help="ends in .o or .a")
    parser.add_argument(
        "--targets", "-fsycl-targets", help="link only these, where a file has several"
    )
    parser.add_argument(
        "--device-library",
        action="append",
        default=[],
        metavar="ARCHIVE",
        help="take device functions from it, and leave its host code for the program's link",
    )
    parser.add_argument(
        "--pkg-config", type=Path, metavar="FILE", help="also write a pkg-config file for it"
    )


def run(arguments: Namespace) -> None:
    words = [f"./{path}" if path.startswith(("-", "@")) else path for path in arguments.inputs]
    words += [f"-fsycl-prelink-from={path}" for path in arguments.device_library]
    if arguments.targets:
        words.append(f"-fsycl-targets={arguments.targets}")
    driver.drive(["-fsycl-prelink", *words, "-o", arguments.output])
    if package := arguments.pkg_config:
        from sycl_tool.link import plain_users

        text = plain_users.library_package(Path(arguments.output), package)
        package.parent.mkdir(parents=True, exist_ok=True)
        files.write(package, os.fsencode(text))

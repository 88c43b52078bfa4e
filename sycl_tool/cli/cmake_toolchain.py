"""Print the path of the CMake toolchain file."""

from argparse import Namespace
from pathlib import Path

from sycl_tool import files

EXAMPLE = 'cmake -B build -DCMAKE_TOOLCHAIN_FILE="$(sycl-tool cmake-toolchain)"'


def path() -> Path:
    return files.shipped("cmake") / "toolchain.cmake"


def run(_: Namespace) -> None:
    print(path())

"""Build a sample with SCons and with CMake, and run it."""

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path

from sycl_tool import files, settings
from sycl_tool.cli import cmake_toolchain
from sycl_tool.errors import SyclToolError
from sycl_tool.toolchain import dpcpp

EXAMPLE = "sycl-tool demo --keep heat"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--keep", type=Path, metavar="DIR", help="build in this new folder")


def run(arguments: Namespace) -> None:
    dpcpp.find(settings.load().compiler)
    if arguments.keep and arguments.keep.exists():
        raise SyclToolError(f"{arguments.keep} exists. Name a new folder after --keep.")
    with tempfile.TemporaryDirectory(prefix="sycl-demo-") as temporary:
        folder = arguments.keep or Path(temporary, "heat")
        shutil.copytree(files.shipped("samples") / "heat", folder, copy_function=shutil.copyfile)
        folder.chmod(0o755)
        jobs = f"-j{len(os.sched_getaffinity(0))}"
        toolchain = f"-DCMAKE_TOOLCHAIN_FILE={cmake_toolchain.path()}"
        for step in (
            [sys.executable, "-m", "SCons", "-Q", jobs],
            ["./heat"],
            ["cmake", "-B", "build", toolchain],
            ["cmake", "--build", "build", jobs],
            ["./build/heat"],
        ):
            _show_and_run(step, folder)
    print("\nBoth builds ran their kernels, out of two static libraries.")


def _show_and_run(step: list[str], folder: Path) -> None:
    print(f"\n$ {shlex.join(step)}")
    # The cmake that came with this package is found with no environment active.
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)])
    if subprocess.run(step, cwd=folder, env={**os.environ, "PATH": path}).returncode:
        raise SyclToolError("that step failed. `sycl-tool doctor` checks the set-up.")

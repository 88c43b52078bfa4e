"""Edits linked files, with the patchelf that was installed beside this package."""

import os
import shutil
import sysconfig
from pathlib import Path

from sycl_tool import process
from sycl_tool.errors import SyclToolError


def edit(path: Path, *options: str) -> None:
    folders = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    if not (program := shutil.which("patchelf", path=folders)):
        raise SyclToolError("patchelf was not found. Run `pip install patchelf`.")
    path.chmod(path.stat().st_mode | 0o200)
    process.run([program, *options, str(path.absolute())]).check("patchelf")

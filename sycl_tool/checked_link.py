"""checked_link.py SCRIPT ARGUMENTS...: runs a linker, and checks the linked file.

SCRIPT is a wrapper that is named after the real linker. `sycl-tool libs` prints a -B
option that makes the compiler run these wrappers. Without them, a link of an archive
that was not prelinked would succeed, and its program would abort at its first kernel.
"""

import os
import shutil
import sys


def link(script: str, arguments: list[str]) -> None:
    from sycl_tool import process
    from sycl_tool.cmdline.command import Command
    from sycl_tool.link import image_check

    # g++ lists its own folders in COMPILER_PATH.
    listed = os.pathsep.join(os.environ.get(name, "") for name in ("COMPILER_PATH", "PATH"))
    own, name = os.path.split(os.path.realpath(script))
    others = (f for f in listed.split(os.pathsep) if f and os.path.realpath(f) != own)
    linker = shutil.which(name, path=os.pathsep.join(others)) or f"/usr/bin/{name}"
    process.run([linker, *arguments]).relay()
    if not os.environ.get(process.INSIDE):
        image_check.after_plain_link(Command.parse(arguments))


def main() -> int:
    sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    from sycl_tool import process

    return process.run_main(lambda: link(sys.argv[1], sys.argv[2:]))


if __name__ == "__main__":
    sys.exit(main())

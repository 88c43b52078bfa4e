"""The launcher that CMake's scripts call:

    launch.py [LAUNCHER... --compiler-words=N] -- COMPILER ARGUMENTS...

The count is for a compiler such as "ccache g++", and also ends a launcher that has a -- of its own.
It runs as a script under any Python, with or without the package installed in it.
"""

import os
import shutil
import sys

_COUNT = "--compiler-words="


def main() -> int:
    sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    from sycl_tool import driver, process
    from sycl_tool.toolchain.host_compiler import Compiler

    words = sys.argv[1:]
    launcher, count = [], 1
    if words[0] != "--":
        end = next((at for at, word in enumerate(words) if word.startswith(_COUNT)), None)
        if end is None:
            sys.exit("sycl-tool: error: another release configured this folder. Run cmake again.")
        launcher, count, words = words[:end], int(words[end][len(_COUNT) :]), words[end + 1 :]
    command = words[1:]
    # Options after the compiler, as in "icpx -fsycl", are arguments like any other.
    while count > 1 and not shutil.which(command[count - 1]):
        count -= 1
    compiler = Compiler.of(command[:count], launcher)
    return process.run_main(lambda: driver.drive(command[count:], compiler))


if __name__ == "__main__":
    sys.exit(main())

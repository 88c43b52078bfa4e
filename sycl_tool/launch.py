"""The launcher that build systems call: launch.py [LAUNCHER...] -- COMPILER ARGUMENTS...

It runs as a script under any Python, with or without the package installed in it.
"""

import os
import sys


def main() -> int:
    sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    from sycl_tool import driver, process
    from sycl_tool.toolchain.host import Compiler

    split = sys.argv.index("--")
    launcher, (program, *arguments) = sys.argv[1:split], sys.argv[split + 1 :]
    compiler = Compiler((program,), tuple(launcher))
    return process.run_main(lambda: driver.drive(arguments, compiler))


if __name__ == "__main__":
    sys.exit(main())

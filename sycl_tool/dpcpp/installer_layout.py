"""Lets a program run without setvars.sh, on a oneAPI that Intel's installer has laid out.

There, libraries that the run time needs lie in other components' folders, and a variable names the
CPU device. A library's own search path hides its program's, so the program itself loads them first.
"""

import os
import re
from pathlib import Path

from sycl_tool.toolchain.dpcpp import Dpcpp

_ELSEWHERE = ("libhwloc.so.??", "libumf.so.?", "libtbb.so.12")
_VARIABLE = "OCL_ICD_FILENAMES"


def applies_to(dpcpp: Dpcpp) -> bool:
    return bool(dpcpp.siblings) and not dpcpp.is_laid_out


def libraries(dpcpp: Dpcpp) -> list[Path]:
    folders = [prefix.resolve() / "lib" for prefix in dpcpp.siblings]
    found = ([p for folder in folders for p in sorted(folder.glob(name))] for name in _ELSEWHERE)
    return [paths[-1] for paths in found if paths]


def naming_the_cpu_device(dpcpp: Dpcpp) -> str:
    """Returns assembly that sets OCL_ICD_FILENAMES to the CPU device, unless it is set.

    The code runs before any other initializer. The text is empty if there is no CPU device.
    """
    if not (device := dpcpp.lib / "libintelocl.so").exists():
        return ""
    path = ",".join(map(str, os.fsencode(device)))
    return f"""\
.section .rodata
1: .asciz "{_VARIABLE}"
2: .byte {path},0
.text
3: endbr64
lea 1b(%rip), %rdi
lea 2b(%rip), %rsi
xor %edx, %edx
jmp setenv@PLT
.section .init_array.00000,"aw"
.p2align 3
.quad 3b
"""


def cpu_device_named_in(linked: Path) -> str:
    """Returns the path that `naming_the_cpu_device` has put into a linked file, if any."""
    match = re.search(_VARIABLE.encode() + rb"\0(/[^\0]*libintelocl\.so)\0", linked.read_bytes())
    return os.fsdecode(match[1]) if match else ""

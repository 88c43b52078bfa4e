"""Finds the launches in host code that do not read a slot.

Bare DPC++ and earlier releases make such launches, and know their kernels. So does a plain compiler
that reads SYCL's headers, and then the launch has no kernel and throws.
"""

import os
import re

from sycl_tool.formats.elf import Elf

# Every launch stores its kernel object in this class. In ours, the class has a tag before the I.
_STORED = re.compile(rb"N4sycl3_V16detail10HostKernelI[\w$]+")
_IN_HANDLER = re.compile(r"ZNK?(4sycl3_V1|S\w?_)7handler\d")
# The class's name is there for RTTI, and its symbols are unless the file is stripped.
_TEXTS = (".rodata", ".lrodata", ".strtab", ".gnu.lto_.symtab")


def without_slot(file: Elf) -> set[str]:
    """Returns the mangled class of each."""
    texts = (file.data(section) for name, section in file.sections if name.startswith(_TEXTS))
    return {os.fsdecode(name) for text in texts for name in _STORED.findall(text)}


def is_sycls_own(launch: str) -> bool:
    """Says whether the kernel is one that SYCL launches on some devices, to fill or copy memory."""
    return bool(_IN_HANDLER.search(launch))

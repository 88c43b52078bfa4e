"""Finds objcopy, c++filt and ar. Those that belong to the host compiler come before PATH's."""

import functools
import os
import re
import shutil

from sycl_tool import process

_compiler = ""


def prefer_those_of(compiler: str) -> None:
    global _compiler
    _compiler = compiler


def find(name: str) -> str:
    return _belonging_to(_compiler, name) or name


@functools.cache
def _belonging_to(compiler: str, name: str) -> str | None:
    if not (located := shutil.which(compiler)):
        return None
    said = process.run([located, f"-print-prog-name={name}"]).output.strip()
    # A cross compiler's tools have its prefix, as in x86_64-conda-linux-gnu-objcopy.
    prefixed = re.sub(r"(g|c|clang)\+\+[-\d.]*$", name, located)
    candidates = (said, prefixed if prefixed != located else "")
    return next((path for path in candidates if os.path.isabs(path) and shutil.which(path)), None)

"""Reads `ar` archives: GNU, BSD and thin."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from sycl_tool.errors import FormatError
from sycl_tool.formats.view import View

MAGIC = b"!<arch>\n"
THIN_MAGIC = b"!<thin>\n"
_HEADER_SIZE = 60
_NESTED = re.compile(rb"(/\d+):(\d+)")
_GNU_INDEXES = {b"/": 4, b"/SYM64/": 8}


class Member(NamedTuple):
    name: str
    # None in a thin archive, where the name is a path from the archive's folder.
    view: View | None
    # If that path is another archive: where in it the member's data starts.
    nested_at: int = 0


def members(archive: View) -> Iterator[Member]:
    thin = archive.head(len(MAGIC)) == THIN_MAGIC
    long_names = b""
    last_indexed = 0
    offset = len(MAGIC)
    place = "its first member"
    while offset < archive.size:
        header = archive.read(offset, _HEADER_SIZE, f"the header of {place}")
        raw_name, size_text = header[:16].rstrip(), header[48:58].strip()
        if header[58:] != b"`\n" or not size_text.isdigit():
            raise FormatError(f"the header of {place} is corrupt")
        offset += _HEADER_SIZE
        size = int(size_text)
        if raw_name in _GNU_INDEXES:
            index = archive.window(offset, size, "its symbol index")
            last_indexed = _last_indexed(index, _GNU_INDEXES[raw_name])
        elif raw_name == b"//":
            long_names = archive.read(offset, size, "its table of names")
        else:
            nested = _NESTED.match(raw_name) if thin else None
            name, name_size = _name(nested[1] if nested else raw_name, long_names, archive, offset)
            place = f"the member after {name}"
            if thin:
                yield Member(name, None, int(nested[2]) + _HEADER_SIZE if nested else 0)
                continue
            view = archive.window(offset + name_size, size - name_size, f"its member {name}")
            if not name.startswith("__.SYMDEF"):
                yield Member(name, view)
        offset += size + size % 2
    if last_indexed >= archive.size:
        raise FormatError(f"it is cut short: {place} is in its index but not in the file")


def _name(raw: bytes, long_names: bytes, archive: View, offset: int) -> tuple[str, int]:
    """Returns a member's name, and how much of the member's data the name takes up."""
    if raw.startswith(b"#1/") and raw[3:].isdigit():
        size = int(raw[3:])
        return os.fsdecode(archive.read(offset, size, "a member's name").rstrip(b"\0")), size
    number = raw[1:].rstrip(b" /")
    if raw.startswith(b"/") and number.isdigit():
        end = long_names.find(b"\n", int(number))
        if end < 0:
            raise FormatError("a member's name lies outside its table of names")
        raw = long_names[int(number) : end]
    return os.fsdecode(raw.removesuffix(b"/")), 0


def _last_indexed(index: View, width: int) -> int:
    """Returns the offset in the index's last entry, which reveals an archive that was cut between
    two members.
    """
    count = int.from_bytes(index.read(0, width, "its symbol index"), "big")
    return int.from_bytes(index.read(count * width, width, "its symbol index"), "big")

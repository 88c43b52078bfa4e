"""Reads and changes the names in an object's finished table of kernels.

dpcpp/slots.py writes the table. Links rely on this much of it: it starts with its size, and each
entry starts with the distance to its kernel's name.
"""

import os
import struct
from collections.abc import Mapping
from typing import NamedTuple

from sycl_tool.errors import FormatError
from sycl_tool.formats.elf import Elf
from sycl_tool.formats.notes import Note
from sycl_tool.formats.view import string_at

_WORD = struct.Struct("<i")
_WHAT = "its table of kernels"


class Table(NamedTuple):
    symbol: str
    data: bytes
    # The name in each entry, by the entry's offset.
    names: dict[int, str]

    @classmethod
    def of(cls, file: Elf, note: Note) -> "Table | None":
        """Returns None if the object has no table, or none that a link can replace."""
        start = file.positions(note.table).get(note.table) if note.table else None
        if start is None:
            return None
        (size,) = file.view.unpack(_WORD, start, _WHAT)
        data = file.view.read(start, size, _WHAT)
        if not all(0 < at <= len(data) - _WORD.size for at in note.entries):
            raise FormatError(f"{_WHAT} is corrupt")
        names = {at: string_at(data, at + _WORD.unpack_from(data, at)[0]) for at in note.entries}
        return cls(note.table, data, names)

    def renamed(self, new_names: Mapping[str, str]) -> bytes:
        data = bytearray(self.data)
        for at, name in self.names.items():
            if name in new_names:
                _WORD.pack_into(data, at, len(data) - at)
                data += os.fsencode(new_names[name]) + b"\0"
        _WORD.pack_into(data, 0, len(data))
        return bytes(data)

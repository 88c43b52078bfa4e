"""A window on bytes that checks every range, and reads a file only where it is looked at."""

import os
import struct
import sys
from collections.abc import Callable
from typing import Any

from sycl_tool.errors import FormatError

# As os.fsdecode does, which a link would call a million times.
_ENCODING = sys.getfilesystemencoding()


class View:
    def __init__(self, fetch: Callable[[int, int], bytes], start: int, size: int) -> None:
        self._fetch = fetch
        self.start = start
        self.size = size

    @classmethod
    def of_bytes(cls, data: bytes) -> "View":
        return cls(lambda offset, size: data[offset : offset + size], 0, len(data))

    @classmethod
    def of_file(cls, path: str) -> "View":
        def fetch(offset: int, size: int) -> bytes:
            # Opened for each read: a link has more inputs than a process has descriptors.
            descriptor = os.open(path, os.O_RDONLY)
            try:
                return os.pread(descriptor, size, offset)
            finally:
                os.close(descriptor)

        return cls(fetch, 0, os.path.getsize(path))

    def window(self, offset: int, size: int, what: str) -> "View":
        if offset < 0 or size < 0 or offset + size > self.size:
            raise FormatError(f"{what} runs past the end, so the data is cut short or corrupt")
        return View(self._fetch, self.start + offset, size)

    def read(self, offset: int, size: int, what: str) -> bytes:
        return self.window(offset, size, what).all()

    def all(self) -> bytes:
        return self._fetch(self.start, self.size)

    def head(self, size: int) -> bytes:
        return self._fetch(self.start, min(size, self.size))

    def unpack(self, layout: struct.Struct, offset: int, what: str) -> tuple[Any, ...]:
        return layout.unpack(self.read(offset, layout.size, what))


def string_at(table: bytes, offset: int) -> str:
    end = table.find(0, offset) if offset < len(table) else -1
    if end < 0:
        raise FormatError("a name lies outside its string table")
    return table[offset:end].decode(_ENCODING, "surrogateescape")

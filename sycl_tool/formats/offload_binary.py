"""Reads the entries of `.llvm.offloading`, the newer drivers' format."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from sycl_tool.errors import FormatError
from sycl_tool.formats.target import OPENMP, SYCL, Target
from sycl_tool.formats.view import View, string_at

SECTION_TYPE = 0x6FFF4C0B
ALIGNMENT = 8
_MAGIC = b"\x10\xff\x10\xad"
_HEADER = struct.Struct("<4sIQQQ")
_ENTRY = struct.Struct("<HHIQQQQ")
# By version: the offsets of a key and its value, and since 2 the value's size.
_STRINGS = {1: struct.Struct("<QQ"), 2: struct.Struct("<QQQ")}
# SYCL is 4 before LLVM 21, and 8 since.
_LANGUAGES = {1: OPENMP, 2: "cuda", 3: "hip", 4: SYCL, 8: SYCL}


class OffloadBinary(NamedTuple):
    target: Target
    image: bytes
    strings: dict[str, str]
    whole: bytes


def read_all(section: bytes) -> Iterator[OffloadBinary]:
    view = View.of_bytes(section)
    offset = 0
    while offset < len(section):
        if not section[offset]:
            offset += 1  # Padding that a linker put between two inputs.
            continue
        magic, version, size, first, count = view.unpack(_HEADER, offset, "an offload header")
        if magic != _MAGIC or size < _HEADER.size:
            raise FormatError("its offload section is corrupt")
        if version not in _STRINGS:
            raise FormatError(
                f"its offload section has format version {version}, and only 1 and 2 are known"
            )
        whole = view.read(offset, size, "an offload binary")
        if version == 1:
            yield _read(whole, first, version)
        else:
            for entry in range(first, first + count * _ENTRY.size, _ENTRY.size):
                alone = _HEADER.pack(magic, version, size, entry, 1) + whole[_HEADER.size :]
                if (found := _read(alone, entry, version)).image:  # Others hold only strings.
                    yield found
        offset += size


def _read(whole: bytes, entry: int, version: int) -> OffloadBinary:
    view = View.of_bytes(whole)
    _, kind, _, pairs_at, count, image_at, size = view.unpack(_ENTRY, entry, "an offload entry")
    pairs = view.read(pairs_at, count * _STRINGS[version].size, "an offload string table")
    strings = {}
    for key, value, *length in _STRINGS[version].iter_unpack(pairs):
        text = view.read(value, length[0], "a string") + b"\0" if length else None
        strings[string_at(whole, key)] = string_at(text, 0) if text else string_at(whole, value)
    arch = strings.get("arch", "")
    language = _LANGUAGES.get(kind, "unknown")
    target = Target(language, strings.get("triple", ""), "" if arch == "generic" else arch)
    return OffloadBinary(target, view.read(image_at, size, "a device part"), strings, whole)

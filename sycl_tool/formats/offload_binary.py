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
_STRING_PAIR = struct.Struct("<QQ")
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
        magic, version, size, entry, _ = view.unpack(_HEADER, offset, "an offload header")
        if magic != _MAGIC or size < _HEADER.size:
            raise FormatError("its offload section is corrupt")
        if version != 1:
            raise FormatError(
                f"its offload section has format version {version}, and only version 1 is known"
            )
        yield _read(view.read(offset, size, "an offload binary"), entry)
        offset += size


def _read(whole: bytes, entry: int) -> OffloadBinary:
    view = View.of_bytes(whole)
    _, kind, _, pairs_at, count, image_at, size = view.unpack(_ENTRY, entry, "an offload entry")
    pairs = view.read(pairs_at, count * _STRING_PAIR.size, "an offload string table")
    strings = {string_at(whole, k): string_at(whole, v) for k, v in _STRING_PAIR.iter_unpack(pairs)}
    arch = strings.get("arch", "")
    language = _LANGUAGES.get(kind, "unknown")
    target = Target(language, strings.get("triple", ""), "" if arch == "generic" else arch)
    return OffloadBinary(target, view.read(image_at, size, "a device part"), strings, whole)

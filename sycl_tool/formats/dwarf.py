"""Finds entries in an object's DWARF 4 or 5, and reads only those that are asked for.

A SYCL file has tens of thousands of entries, and pyelftools takes seconds over them.
"""

import os
import struct
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from sycl_tool.errors import FormatError
from sycl_tool.formats.elf import Elf
from sycl_tool.formats.view import string_at

_SIBLING = 0x01
_FIXED_SIZES = {
    0x01: 8, 0x05: 2, 0x06: 4, 0x07: 8, 0x0B: 1, 0x0C: 1, 0x0E: 4, 0x10: 4, 0x11: 1, 0x12: 2,
    0x13: 4, 0x14: 8, 0x17: 4, 0x19: 0, 0x1E: 16, 0x1F: 4, 0x21: 0, 0x25: 1, 0x26: 2, 0x27: 3,
    0x28: 4, 0x29: 1, 0x2A: 2, 0x2B: 3, 0x2C: 4,
}  # fmt: skip
_LEB128_FORMS = (0x0D, 0x0F, 0x15, 0x1A, 0x1B, 0x22, 0x23, 0x1F01, 0x1F02)
# Each with the size of its length, or 0 for LEB128.
_BLOCK_FORMS = {0x03: 2, 0x04: 4, 0x09: 0, 0x0A: 1, 0x18: 0}
_STRING_INDEX_FORMS = (0x1A, 0x25, 0x26, 0x27, 0x28, 0x1F02)
# The operations of a location that is a fixed address, or an index into a table of those.
_ADDRESS, _ADDRESS_INDICES = 0x03, (0xA1, 0xFB)
_PATH_COLUMN, _FOLDER_COLUMN = 1, 2
_STRING, _SIGNED, _STRING_OFFSET, _FLAG_PRESENT, _IMPLICIT_CONSTANT = 0x08, 0x0D, 0x0E, 0x19, 0x21
_TEXT_FORMS = (_STRING_OFFSET, *_STRING_INDEX_FORMS)
_NUMBER_SIZES = {form: size for form, size in _FIXED_SIZES.items() if form not in _TEXT_FORMS}


class _Abbreviation(NamedTuple):
    tag: int
    has_children: bool
    # Each attribute, its form, and its value if the abbreviation holds that.
    attributes: list[tuple[int, int, int | None]]
    # Of the attributes together, if all their forms have one size.
    size: int | None
    has_sibling: bool


class Entry(NamedTuple):
    offset: int
    tag: int
    attributes: dict[int, Any]
    # Where its first child is, or 0.
    children_at: int


class Dwarf:
    """One compilation unit. References between entries are offsets, for `entry`."""

    def __init__(self, elf: Elf, split: Elf | None = None) -> None:
        """Opens an object's DWARF. `split` is its .dwo file, if it has one."""
        source, suffix = (split, ".dwo") if split else (elf, "")
        self._elf = elf
        self._info = source.contents(".debug_info" + suffix)
        if len(self._info) < 12:
            raise FormatError("it has no debug information")
        length, version = struct.unpack_from("<IH", self._info)
        if length + 4 != len(self._info):
            raise FormatError("its debug information is DWARF64, or has several compilation units")
        if version not in (4, 5):
            raise FormatError(f"its debug information is DWARF {version}, and not DWARF 4 or 5")
        self.root = 11 if version == 4 else 20 if split else 12
        self._strings_at = _header_size(source.contents(".debug_str_offsets" + suffix))
        self._addresses_at = _header_size(elf.contents(".debug_addr"))
        self._abbreviations = _abbreviations(source.contents(".debug_abbrev" + suffix))
        self._strings = source.contents(".debug_str" + suffix)
        self._string_places = source.relocated_values(".debug_info")
        self._string_offsets = source.relocated_values(".debug_str_offsets")
        if split:
            words = struct.iter_unpack("<I", split.contents(".debug_str_offsets.dwo"))
            self._string_offsets = {4 * index: word for index, (word,) in enumerate(words)}

    def entry(self, start: int) -> Entry:
        code, offset = _leb128(self._info, start)
        abbreviation = self._abbreviations[code]
        attributes, end = self._attributes(abbreviation, offset)
        return Entry(start, abbreviation.tag, attributes, end if abbreviation.has_children else 0)

    def addresses(self, locations: Mapping[int, object]) -> dict[int, int]:
        """Returns the file offset of each DWARF location that is a fixed address, by its key."""
        direct, indexed = {}, {}
        for key, location in locations.items():
            if not isinstance(location, range) or len(location) < 3:
                continue
            start = _leb128(self._info, location.start)[1]
            if self._info[start] == _ADDRESS:
                direct[key] = start + 1
            elif self._info[start] in _ADDRESS_INDICES:
                indexed[key] = self._addresses_at + 8 * _leb128(self._info, start + 1)[0]
        found: dict[int, int] = {}
        for section, places in ((".debug_info", direct), (".debug_addr", indexed)):
            targets = self._elf.relocation_targets(section, {*places.values()}) if places else {}
            found |= {key: targets[place] for key, place in places.items() if place in targets}
        return found

    def children(self, parent: Entry, *tags: int) -> Iterator[Entry]:
        info, offset, depth = self._info, parent.children_at, 1
        while parent.children_at and depth:
            start = offset
            code, offset = _leb128(info, offset)
            if not code:
                depth -= 1
                continue
            tag, has_children, _, size, has_sibling = abbreviation = self._abbreviations[code]
            if depth == 1 and tag in tags:
                yield self.entry(start)
            if has_sibling:
                offset = self._sibling(abbreviation, offset)
                continue
            offset = self._skip(abbreviation, offset) if size is None else offset + size
            depth += has_children

    def parents_of(self, wanted: int) -> Iterator[Entry]:
        """Yields every entry that has a child with this tag. It reads the whole unit."""
        offset, last = self.root, 0
        open_entries: list[int] = []
        while offset < len(self._info):
            start = offset
            code, offset = _leb128(self._info, offset)
            if not code:
                del open_entries[-1:]
                continue
            tag, has_children, _, size, _ = abbreviation = self._abbreviations[code]
            if tag == wanted and open_entries[-1] != last:
                yield self.entry(last := open_entries[-1])
            if has_children:
                open_entries.append(start)
            offset = self._skip(abbreviation, offset) if size is None else offset + size

    def _sibling(self, abbreviation: _Abbreviation, start: int) -> int:
        offset = start
        for name, form, _ in abbreviation.attributes:
            end = _end(self._info, form, offset)
            if name == _SIBLING:
                break
            offset = end
        if (sibling := int.from_bytes(self._info[offset:end], "little")) <= start:
            raise FormatError("its debug information is corrupt")
        return sibling

    def _skip(self, abbreviation: _Abbreviation, offset: int) -> int:
        for _, form, _ in abbreviation.attributes:
            offset = _end(self._info, form, offset)
        return offset

    def _attributes(self, abbreviation: _Abbreviation, offset: int) -> tuple[dict[int, Any], int]:
        info = self._info
        found: dict[int, Any] = {}
        for name, form, constant in abbreviation.attributes:
            # A large file has 300,000 attributes, so the common ones cost no call of ours.
            if constant is not None:
                found[name], end = constant, offset
            elif form in _NUMBER_SIZES:
                end = offset + _NUMBER_SIZES[form]
                found[name] = int.from_bytes(info[offset:end], "little")
            else:
                end = _end(info, form, offset)
                found[name] = self._value(form, offset, end)
            offset = end
        return found, offset

    def _value(self, form: int, start: int, end: int) -> object:
        if form == _STRING_OFFSET:
            return string_at(self._strings, self._string_places[start])
        if form == _STRING:
            return os.fsdecode(self._info[start : end - 1])
        if form in _BLOCK_FORMS:
            return range(start, end)
        if form == _SIGNED:
            return _signed_leb128(self._info, start)[0]
        if form in _LEB128_FORMS:
            number = _leb128(self._info, start)[0]
        else:
            number = int.from_bytes(self._info[start:end], "little")
        if form in _STRING_INDEX_FORMS:
            place = self._string_offsets[self._strings_at + 4 * number]
            return string_at(self._strings, place)
        return number


def source_files(elf: Elf) -> list[str]:
    """Returns the source files' paths, indexed by DWARF's file numbers.

    A file in the compile's own folder is given without that folder.
    """
    data = elf.contents(".debug_line")
    is_modern = data[4] == 5
    # Past the header's fixed fields and its table of opcodes. An assembler may write any version.
    opcodes_at = {5: 17, 4: 15}.get(data[4], 14)
    offset = opcodes_at + data[opcodes_at]
    if not is_modern:
        folders, names = [""], [("", 0)]
        while data[offset]:
            folders.append(string_at(data, offset))
            offset = data.index(b"\0", offset) + 1
        offset += 1
        while data[offset]:
            name = string_at(data, offset)
            folder, offset = _leb128(data, data.index(b"\0", offset) + 1)
            offset = _leb128(data, _leb128(data, offset)[1])[1]
            names.append((name, folder))
    else:
        strings, places = elf.contents(".debug_line_str"), elf.relocated_values(".debug_line")
        rows, offset = _file_rows(data, offset, strings, places)
        folders = ["", *(name for name, _ in rows[1:])]
        names = _file_rows(data, offset, strings, places)[0]
    return [os.path.join(folders[folder], name) for name, folder in names]


def _header_size(table: bytes) -> int:
    """In DWARF 5 but for GCC 8's, a table of strings or addresses begins with its own length."""
    return 8 if int.from_bytes(table[:4], "little") + 4 == len(table) > 4 else 0


def _file_rows(
    data: bytes, offset: int, strings: bytes, places: dict[int, int]
) -> tuple[list[tuple[str, int]], int]:
    """Returns each row's name and folder number, and where the table ends."""
    start = offset + 1
    offset = start + 2 * data[offset]
    columns = list(zip(data[start:offset:2], data[start + 1 : offset : 2], strict=True))
    count, offset = _leb128(data, offset)
    rows = []
    for _ in range(count):
        name, folder = "", 0
        for content, form in columns:
            if content == _PATH_COLUMN:
                is_inline = form == _STRING
                name = string_at(data, offset) if is_inline else string_at(strings, places[offset])
            elif content == _FOLDER_COLUMN:
                folder = _leb128(data, offset)[0] if form in _LEB128_FORMS else data[offset]
            offset = _end(data, form, offset)
        rows.append((name, folder))
    return rows, offset


def _end(data: bytes, form: int, offset: int) -> int:
    if form in _FIXED_SIZES:
        return offset + _FIXED_SIZES[form]
    if form == _STRING:
        return data.index(b"\0", offset) + 1
    if form in _LEB128_FORMS:
        return _leb128(data, offset)[1]
    if form not in _BLOCK_FORMS:
        raise FormatError(f"its debug information has the unknown form {form:#x}")
    if width := _BLOCK_FORMS[form]:
        return offset + width + int.from_bytes(data[offset : offset + width], "little")
    return sum(_leb128(data, offset))


def _leb128(data: bytes, offset: int) -> tuple[int, int]:
    """Returns a number and where it ends."""
    value = shift = 0
    while (byte := data[offset]) & 0x80:
        value |= (byte & 0x7F) << shift
        shift += 7
        offset += 1
    return value | byte << shift, offset + 1


def _signed_leb128(data: bytes, start: int) -> tuple[int, int]:
    value, end = _leb128(data, start)
    return value - ((data[end - 1] & 0x40) << 7 * (end - start) - 6), end


def _abbreviations(data: bytes) -> dict[int, _Abbreviation]:
    found = {}
    code, offset = _leb128(data, 0)
    while code:
        tag, offset = _leb128(data, offset)
        has_children, offset = bool(data[offset]), offset + 1
        attributes = []
        while True:
            name, offset = _leb128(data, offset)
            form, offset = _leb128(data, offset)
            if not name:
                break
            constant: int | None = True if form == _FLAG_PRESENT else None
            if form == _IMPLICIT_CONSTANT:
                constant, offset = _signed_leb128(data, offset)
            attributes.append((name, form, constant))
        sizes = [_FIXED_SIZES.get(form, -1) for _, form, _ in attributes]
        size = None if -1 in sizes else sum(sizes)
        has_sibling = any(name == _SIBLING for name, _, _ in attributes)
        found[code] = _Abbreviation(tag, has_children, attributes, size, has_sibling)
        code, offset = _leb128(data, offset)
    return found

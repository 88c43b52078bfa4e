"""Reads sections and symbols of 64-bit little-endian ELF files, and adds or renames sections.

Every link runs this over all its inputs, where importing pyelftools alone would cost more.
"""

import os
import struct
import zlib
from bisect import bisect_left
from collections.abc import Callable, Container, Iterable, Mapping
from functools import cached_property, lru_cache
from typing import NamedTuple

from sycl_tool.errors import FormatError
from sycl_tool.formats.view import View, string_at

MAGIC = b"\x7fELF"
MAGIC_64 = MAGIC + b"\x02"
ET_REL, ET_DYN = 1, 3
EM_X86_64 = 62
SHT_PROGBITS, SHT_SYMTAB, SHT_STRTAB, SHT_RELA = 1, 2, 3, 4
SHT_NOBITS, SHT_DYNSYM, SHT_GROUP = 8, 11, 17
SHF_ALLOC, SHF_EXECINSTR, SHF_COMPRESSED, SHF_EXCLUDE = 0x2, 0x4, 0x800, 0x80000000
STB_LOCAL, STB_GLOBAL = 0, 1
STT_FUNC = 2

_IDENTITY = MAGIC + b"\x02\x01\x01"
_HEADER = struct.Struct("<16sHHIQQQIHHHHHH")
_SECTION = struct.Struct("<IIQQQQIIQQ")
SYMBOL = struct.Struct("<IBBHQQ")
RELOCATION = struct.Struct("<QQq")
_TABLE_OFFSET_AT, _SECTION_COUNT_AT = 0x28, 0x3C
_COMPRESSION_HEADER_SIZE = 24
_PAGE = 4096
_SHN_LORESERVE, _SHN_XINDEX = 0xFF00, 0xFFFF


class Section(NamedTuple):
    name_offset: int
    type: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int
    alignment: int
    entry_size: int


class ElfSymbol(NamedTuple):
    name: str
    binding: int
    type: int
    defined: bool
    # Local, and only there to name a group of sections that the linker keeps one copy of.
    names_group: bool = False

    @property
    def weak(self) -> bool:
        return self.binding not in (STB_LOCAL, STB_GLOBAL)

    @property
    def is_inline_function(self) -> bool:
        return self.defined and self.weak and self.type == STT_FUNC


class SymbolRow(NamedTuple):
    name: str
    binding: int
    # The index of its section, or 0.
    section: int


class NewSection(NamedTuple):
    name: str
    data: bytes
    flags: int = 0
    type: int = SHT_PROGBITS
    alignment: int = 1


# Kept for every member of a large link, these lists would be half of our memory.
@lru_cache(maxsize=256)
def _sections(table: bytes, names: bytes) -> list[tuple[str, Section]]:
    headers = map(Section._make, _SECTION.iter_unpack(table))
    return [(string_at(names, header.name_offset), header) for header in headers]


class Elf:
    def __init__(self, view: View) -> None:
        header = view.unpack(_HEADER, 0, "the ELF header")
        if not header[0].startswith(_IDENTITY):
            raise FormatError("it is not 64-bit little-endian ELF, so it is not for x86-64")
        self.view = view
        self.type: int = header[1]
        self.machine: int = header[2]
        self._table_offset: int = header[6]
        count, self._names_index = header[12:14]
        self._table = self._names = b""
        if not self._table_offset:
            return
        if count == 0 or self._names_index == _SHN_XINDEX:
            # Past 65,280 sections, these two numbers move into the first section header.
            first = Section(*view.unpack(_SECTION, self._table_offset, "the section table"))
            count = count or first.size
            self._names_index = (
                first.link if self._names_index == _SHN_XINDEX else self._names_index
            )
        self._table = view.read(self._table_offset, count * _SECTION.size, "the section table")
        self._names = self.data(self._section(self._names_index))

    def mentions(self, *prefixes: str) -> bool:
        """Says quickly, without parsing, whether a section's name may start with one of these."""
        return any(prefix.encode() in self._names for prefix in prefixes)

    @property
    def sections(self) -> list[tuple[str, Section]]:
        return _sections(self._table, self._names)

    def data(self, section: Section) -> bytes:
        if section.type == SHT_NOBITS:
            return b""
        return self.view.read(section.offset, section.size, "a section")

    def contents(self, name: str) -> bytes:
        return b"".join(self._plain(section) for own, section in self.sections if own == name)

    def _plain(self, section: Section) -> bytes:
        if not section.flags & SHF_COMPRESSED:
            return self.data(section)
        try:
            return zlib.decompress(self.data(section)[_COMPRESSION_HEADER_SIZE:])
        except zlib.error:
            raise FormatError("a section is compressed, and not by zlib") from None

    def relocated_values(self, name: str) -> dict[int, int]:
        """Returns the offsets into other sections that a linker would fill in, by their place in
        this section.
        """
        table = self.contents(".rela" + name)
        if len(table) % RELOCATION.size:
            raise FormatError("its relocations have an impossible size")
        return {place: addend for place, _, addend in RELOCATION.iter_unpack(table)}

    def relocation_targets(self, name: str, places: Container[int]) -> dict[int, int]:
        """Maps each of these offsets in a section to the file offset that it points to.

        An offset with no relocation is left out.
        """
        entries = RELOCATION.iter_unpack(self.contents(".rela" + name))
        return {at: self.address_in_file(*to) for at, *to in entries if at in places}

    def address_in_file(self, info: int, addend: int) -> int:
        """Returns the file offset of the bytes that a relocation points to."""
        return self._position(info >> 32) + addend

    def _position(self, number: int) -> int:
        _, _, _, index, value, _ = SYMBOL.unpack_from(self._symbols, number * SYMBOL.size)
        if index == _SHN_XINDEX:
            (index,) = struct.unpack_from("<I", self._large_indices, 4 * number)
        return self._section(index).offset + int(value)

    def positions(self, prefix: str) -> dict[str, int]:
        """Returns where in an object the bytes of each symbol with this prefix lie."""
        names, start = self.contents(".strtab"), os.fsencode(prefix)
        return {
            string_at(names, name): self._position(number)
            for number, (name, _, _, index, _, _) in enumerate(SYMBOL.iter_unpack(self._symbols))
            if index and names.startswith(start, name)
        }

    def pointers(self, positions: Iterable[int]) -> dict[int, int]:
        """Maps each of these file offsets that holds a pointer to the offset of its target."""
        wanted, found = sorted(positions), {}
        for _, section in self.sections:
            if section.type != SHT_RELA:
                continue
            target = self._section(section.info)
            first, end = (bisect_left(wanted, target.offset + n) for n in (0, target.size))
            if inside := set(wanted[first:end]):
                for place, info, addend in RELOCATION.iter_unpack(self.data(section)):
                    if target.offset + place in inside:
                        found[target.offset + place] = self.address_in_file(info, addend)
        return found

    @cached_property
    def _large_indices(self) -> bytes:
        return self.contents(".symtab_shndx")

    @cached_property
    def _symbols(self) -> bytes:
        return self.contents(".symtab")

    def symbols(self) -> list[ElfSymbol]:
        found = []
        for _, section in self.sections:
            if section.type == SHT_SYMTAB:
                if section.size % SYMBOL.size:
                    raise FormatError("its symbol table has an impossible size")
                names = self.data(self._section(section.link))
                groups = {i for i, (_, s) in enumerate(self.sections) if s.type == SHT_GROUP}
                found += [
                    ElfSymbol(
                        string_at(names, name), info >> 4, info & 15, bool(index), index in groups
                    )
                    for name, info, _, index, _, _ in SYMBOL.iter_unpack(self.data(section))
                    if name
                ]
        return found

    def symbol_rows(self) -> list[SymbolRow]:
        """Returns every symbol of an object, by the number that relocations use."""
        names, rows = self.contents(".strtab"), []
        for number, (name, info, _, index, _, _) in enumerate(SYMBOL.iter_unpack(self._symbols)):
            if index == _SHN_XINDEX:
                (index,) = struct.unpack_from("<I", self._large_indices, 4 * number)
            elif index >= _SHN_LORESERVE:
                index = 0
            rows.append(SymbolRow(string_at(names, name), info >> 4, index))
        return rows

    def function_sizes(self) -> dict[str, int]:
        names = self.contents(".strtab")
        whole = self._symbols[: len(self._symbols) - len(self._symbols) % SYMBOL.size]
        entries = SYMBOL.iter_unpack(whole)
        return {
            string_at(names, at): size for at, info, *_, size in entries if info & 15 == STT_FUNC
        }

    def undefined(self, table: int = SHT_SYMTAB) -> list[str]:
        """Returns the names of the undefined symbols.

        This is quicker than `symbols`, since most are defined.
        """
        found = []
        for _, section in self.sections:
            if section.type == table and not section.size % SYMBOL.size:
                names = self.data(self._section(section.link))
                entries = SYMBOL.iter_unpack(self.data(section))
                found += [string_at(names, at) for at, _, _, index, _, _ in entries if not index]
        return found

    def dynamic_names(self) -> set[str]:
        """Returns the names of the symbols that a linked file exports or imports, and a few other
        strings.
        """
        return set(os.fsdecode(self.contents(".dynstr")).split("\0"))

    def length(self) -> int:
        """Returns where this file ends, when others follow it in one section."""
        ends = (s.offset + s.size for _, s in self.sections[1:] if s.type != SHT_NOBITS)
        return max(_HEADER.size, self._table_offset + len(self._table), *ends)

    def _section(self, index: int) -> Section:
        if (index + 1) * _SECTION.size > len(self._table):
            raise FormatError(f"it refers to section {index}, which it does not have")
        return Section(*_SECTION.unpack_from(self._table, index * _SECTION.size))

    def without(self, unwanted: Callable[[str, Section], bool]) -> bytes:
        """Returns the file with some sections emptied and made nameless.

        No section's index changes.
        """
        start = _HEADER.size
        body = bytearray(self.view.read(0, start, "the ELF header"))
        table = bytearray(self._table[: _SECTION.size])
        for name, section in self.sections[1:]:
            if unwanted(name, section):
                section = Section(0, SHT_PROGBITS, SHF_EXCLUDE, 0, start, 0, 0, 0, 1, 0)
            else:
                offset = _append(body, self.data(section), min(section.alignment, _PAGE))
                section = section._replace(offset=offset)
            table.extend(_SECTION.pack(*section))
        table_offset = _append(body, table, 8)
        struct.pack_into("<Q", body, _TABLE_OFFSET_AT, table_offset)
        return bytes(body)

    def replaced(self, contents: Mapping[str, bytes]) -> bytes:
        """Returns the object with other bytes in some of its sections."""
        body = bytearray(self.view.all())
        for index, (name, section) in enumerate(self.sections):
            if name in contents:
                offset = _append(body, contents[name], section.alignment)
                moved = section._replace(offset=offset, size=len(contents[name]))
                _SECTION.pack_into(body, self._table_offset + index * _SECTION.size, *moved)
        return bytes(body)

    def edited(
        self, add: Iterable[NewSection], rename: Callable[[str, Section], str | None] | None = None
    ) -> bytes:
        """Returns the file with sections added or renamed.

        Renamed ones become plain data, and no index changes.
        """
        body = bytearray(self.view.all())
        if self._table_offset + len(self._table) == len(body):
            del body[self._table_offset :]
        names = bytearray(self._names)

        def intern(name: str) -> int:
            offset = len(names)
            names.extend(os.fsencode(name) + b"\0")
            return offset

        table = []
        for name, section in self.sections:
            if rename and (new_name := rename(name, section)):
                section = section._replace(name_offset=intern(new_name), type=SHT_PROGBITS)
            table.append(section)
        for new in add:
            place = _append(body, new.data, new.alignment), len(new.data)
            table.append(
                Section(intern(new.name), new.type, new.flags, 0, *place, 0, 0, new.alignment, 0)
            )
        table[self._names_index] = table[self._names_index]._replace(
            offset=_append(body, names, 1), size=len(names)
        )
        many = len(table) >= _SHN_LORESERVE
        table[0] = table[0]._replace(size=len(table) if many else 0)
        table_offset = _append(body, b"".join(_SECTION.pack(*section) for section in table), 8)
        struct.pack_into("<Q", body, _TABLE_OFFSET_AT, table_offset)
        struct.pack_into("<H", body, _SECTION_COUNT_AT, 0 if many else len(table))
        return bytes(body)


def _append(body: bytearray, data: bytes | bytearray, alignment: int) -> int:
    """Appends the data to `body` at the given alignment, and returns its offset there."""
    body.extend(bytes(-len(body) % max(alignment, 1)))
    offset = len(body)
    body.extend(data)
    return offset


def with_sections(data: bytes, sections: Iterable[NewSection]) -> bytes:
    return Elf(View.of_bytes(data)).edited(sections)


def empty_object() -> bytes:
    names = b"\0.shstrtab\0".ljust(16, b"\0")
    table_offset = _HEADER.size + len(names)
    sizes = _HEADER.size, 0, 0, _SECTION.size, 2, 1
    header = _HEADER.pack(_IDENTITY, ET_REL, EM_X86_64, 1, 0, 0, table_offset, 0, *sizes)
    names_header = _SECTION.pack(1, SHT_STRTAB, 0, 0, _HEADER.size, len(names), 0, 0, 1, 0)
    bare = header + names + bytes(_SECTION.size) + names_header
    return with_sections(bare, [NewSection(".note.GNU-stack", b"")])

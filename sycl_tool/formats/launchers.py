"""Finds an object's inline functions that lead to a launch, and makes them the object's own.

A linker keeps one copy of each inline function. If that launches a kernel, the copy that wins
decides which file's kernel runs.
"""

import os
import struct
from collections import defaultdict
from collections.abc import Collection, Container, Iterator

from sycl_tool.formats import elf
from sycl_tool.formats.elf import Elf, Section
from sycl_tool.formats.view import View

_CALL = 4  # R_X86_64_PLT32
_CALL_THROUGH_TABLE = 41  # R_X86_64_GOTPCRELX, as under -fno-plt
# No program compares the addresses of these functions and tables of virtual functions.
_LIBRARIES = (
    "_ZN4sycl",
    "_ZNK4sycl",
    "_ZZN4sycl",
    "_ZNSt17_Function_handler",
    "_ZTVN11__sycl_tool",
)
_HIDDEN = 2
_IS_COMDAT = struct.pack("<I", 1)


def find(file: Elf, tables: Container[str]) -> list[str]:
    """Returns the inline functions from which one of these tables of kernels can be reached.

    It goes by sections, and so may return more. One whose address the program takes is left out,
    since C++ promises one address for it.
    """
    symbols = file.symbol_rows()
    sections = [section for _, section in file.sections]
    tables_at = {s.section for s in symbols if s.name in tables}
    vtables = {s.section for s in symbols if s.name.startswith(_LIBRARIES[-1])}
    users: dict[int, set[int]] = defaultdict(set)
    addressed: set[int] = set()
    for user, relocations in _loaded_relocations(file):
        words = memoryview(file.data(relocations)).cast("I")
        passes_on = sections[user].flags & elf.SHF_EXECINSTR or user in vtables
        for kind, number in set(zip(words[2::6], words[3::6], strict=True)):
            used = symbols[number]
            if kind not in (_CALL, _CALL_THROUGH_TABLE):
                addressed.add(number)
            if used.section in tables_at or (passes_on and used.binding != elf.STB_GLOBAL):
                users[used.section].add(user)
    reached = list(tables_at)
    for section in reached:
        reached += users.pop(section, ())
    inline = set(reached).difference(tables_at) & {m for _, own in _groups(file) for m in own}
    found = []
    for number, symbol in enumerate(symbols):
        if symbol.section not in inline or symbol.binding == elf.STB_LOCAL:
            continue
        if number not in addressed or symbol.name.startswith(_LIBRARIES):
            found.append(symbol.name)
    return found


def made_own(file: Elf, names: Collection[str], suffix: str, yielded: Container[str]) -> bytes:
    """Returns the object, using its own copies of these functions whatever else is linked.

    Other objects can still use them, except for those in `yielded`, which they define themselves.
    """
    symbols, wanted = file.symbol_rows(), set(names)
    data, strings = bytearray(file.view.all()), bytearray(file.contents(".strtab"))
    table, large = bytearray(file.contents(".symtab")), bytearray(file.contents(".symtab_shndx"))
    aliases = {}
    for number, symbol in enumerate(symbols):
        if symbol.name not in wanted:
            continue
        name, info, other, *place = elf.SYMBOL.unpack_from(table, number * elf.SYMBOL.size)
        aliases[number] = len(table) // elf.SYMBOL.size
        table += elf.SYMBOL.pack(len(strings), info, _HIDDEN, *place)
        strings += os.fsencode(f"{symbol.name}.{suffix}") + b"\0"
        large += large[4 * number : 4 * number + 4]
        if symbol.name in yielded:
            elf.SYMBOL.pack_into(table, number * elf.SYMBOL.size, name, info, other, 0, 0, 0)
    _redirect(file, data, aliases)
    own = {symbols[number].section for number in aliases}
    for group, members in _groups(file):
        if not own.isdisjoint(members):
            data[group.offset : group.offset + len(_IS_COMDAT)] = bytes(len(_IS_COMDAT))
    grown = {".symtab": bytes(table), ".strtab": bytes(strings), ".symtab_shndx": bytes(large)}
    return Elf(View.of_bytes(bytes(data))).replaced(grown)


def _redirect(file: Elf, data: bytearray, aliases: dict[int, int]) -> None:
    for _, section in file.sections:
        if section.type == elf.SHT_RELA:
            # The number of a relocation's symbol is its fourth word.
            for at in range(
                section.offset + 12, section.offset + section.size, elf.RELOCATION.size
            ):
                (number,) = struct.unpack_from("<I", data, at)
                if number in aliases:
                    struct.pack_into("<I", data, at, aliases[number])


def _loaded_relocations(file: Elf) -> Iterator[tuple[int, Section]]:
    """Yields the index of each section of code or data that has relocations, with those."""
    sections = file.sections
    for _, section in sections:
        if section.type == elf.SHT_RELA:
            name, target = sections[section.info]
            if target.flags & elf.SHF_ALLOC and name != ".eh_frame":
                yield section.info, section


def _groups(file: Elf) -> Iterator[tuple[Section, list[int]]]:
    """Yields each group of which a linker keeps one copy, with the indices of its sections."""
    for _, section in file.sections:
        if section.type == elf.SHT_GROUP and (data := file.data(section)).startswith(_IS_COMDAT):
            yield section, memoryview(data).cast("I")[1:].tolist()

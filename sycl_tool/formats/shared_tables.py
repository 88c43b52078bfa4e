"""Migrates the objects of sycl-tool 0.3.0 whose host code DPC++ compiled.

In those, the table of kernels has one weak symbol in every file. A linker keeps the first, so all
other files would launch the first one's kernels.
"""

import struct
from collections.abc import Iterator

from sycl_tool.errors import FormatError
from sycl_tool.formats import notes
from sycl_tool.formats.elf import Elf

SYMBOL = "_ZN11__sycl_tool12_GLOBAL__N_111table_startE"
_SECTION = ".rodata.sycl_kernels"
_SLOT = "_ZN11__sycl_tool12_GLOBAL__N_14slotI"
_WORD = struct.Struct("<i")
# A slot is a pointer to its table, and then the offset of its entry.
_OFFSET_AT = 8
# An entry ends with the text whose offset is its third word.
_LAST_TEXT_AT = 8


def has_fault(file: Elf) -> bool:
    return file.mentions(_SECTION) and SYMBOL in file.positions(SYMBOL)


def repaired(file: Elf) -> bytes:
    """Returns the object with a symbol of its own for its table. Its size does not change."""
    data = bytearray(file.view.all())
    try:
        _aim_slots_at_own_tables(file, data)
    except (LookupError, ValueError, struct.error):
        raise FormatError("its tables of kernels are corrupt") from None
    own = notes.digest(file.contents(_SECTION))[: len("able_start")]
    return bytes(data).replace(SYMBOL.encode(), SYMBOL.replace("able_start", own).encode())


def _aim_slots_at_own_tables(file: Elf, data: bytearray) -> None:
    """Undoes the work of a partial link, which has pointed several files' slots at one table.

    Their tables are all still there, in the order of the slots' symbols.
    """
    section = dict(file.sections)[_SECTION]
    tables = list(_tables(data, section.offset, section.offset + section.size))
    if len(tables) < 2:
        return
    slots = [at for name, at in file.positions(_SLOT).items() if name.endswith("5valueE")]
    targets = file.pointers(slots)
    waiting = [at for at in slots if 0 <= targets.get(at, -1) - section.offset < section.size]
    for start, entries in tables:
        own, waiting = waiting[: len(entries)], waiting[len(entries) :]
        offsets = [_WORD.unpack_from(data, at + _OFFSET_AT)[0] for at in own]
        if sorted(offsets) != entries:
            raise ValueError
        for at, offset in zip(own, offsets, strict=True):
            _WORD.pack_into(data, at + _OFFSET_AT, offset + start - targets[at])


def _tables(data: bytearray, at: int, end: int) -> Iterator[tuple[int, list[int]]]:
    """Yields where each table starts, and its entries' offsets. A table begins with a zero."""
    while at < end:
        start, entries = at, []
        at += _WORD.size
        while at < end and _WORD.unpack_from(data, at)[0]:
            entries.append(at - start)
            (last_text,) = struct.unpack_from("<I", data, at + _LAST_TEXT_AT)
            at = data.index(0, at + last_text) + 1
            at += -(at - start) % _WORD.size
        if entries:
            yield start, entries

"""Reads and edits the symbols of an LLVM module. Intel's tools print and edit no IR."""

import os
from collections.abc import Mapping

from sycl_tool.formats.bitstream import MAGIC, TOP_WIDTH, Block, Record, Stream, Writer, corrupt
from sycl_tool.formats.symbols import DeviceSymbol, Linkage, Role

_MODULE, _IDENTIFICATION, _POSITIONS, _STRINGS = 8, 13, 14, 23
VARIABLE, FUNCTION, _COMDAT, _OFFSET_OF_POSITIONS, ALIAS = 7, 8, 12, 13, 14
_GLOBALS = (VARIABLE, FUNCTION, ALIAS)
_COMDAT_AT = {VARIABLE: 13, FUNCTION: 14}
# Where these records keep their linkage, and the values that it takes.
_LINKAGE = 5
INTERNAL, WEAK, DISCARDABLE = 3, 16, 19
_BINDINGS = {
    0: Linkage.STRONG,
    2: Linkage.LOCAL,
    INTERNAL: Linkage.LOCAL,
    9: Linkage.LOCAL,
    12: Linkage.UNDEFINED,
    17: Linkage.INLINE,
    DISCARDABLE: Linkage.INLINE,
}
_KERNEL_CONVENTIONS = (71, 76, 91)  # PTX, SPIR and AMDGPU


class Module:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self.stream = Stream(data)
        self._top = {block.id: block for block in self.stream.top_blocks()}
        if _MODULE not in self._top or _STRINGS not in self._top:
            raise corrupt()
        self._strings = b"".join(r.blob for r in self.stream.records(self._top[_STRINGS]))
        self._entries = list(self.stream.entries(self._top[_MODULE]))
        self.blocks = [entry for entry in self._entries if isinstance(entry, Block)]
        self.records = [
            entry for entry in self._entries if isinstance(entry, Record) and entry.code in _GLOBALS
        ]
        self.symbols = [_symbol(record, self._strings) for record in self.records]

    def inline_code(self) -> list[str]:
        """Returns the functions and constants that each module which uses them has a copy of."""
        found = []
        for symbol, record in zip(self.symbols, self.records, strict=True):
            is_code = symbol.role in (Role.FUNCTION, Role.CONSTANT)
            describes_class = symbol.name.startswith("_ZT")
            if record.values[_LINKAGE] == DISCARDABLE and is_code and not describes_class:
                found.append(symbol.name)
        return found

    def edited(self, names: Mapping[str, str] = {}, linkages: Mapping[str, int] = {}) -> bytes:
        """Returns the module with other names and linkages for some symbols, by their old names.

        The tables that only speed up reading hold positions in the file, so they are left out.
        """
        strings = bytearray(self._strings)
        module = Writer(self._top[_MODULE].width)
        for entry in self._entries:
            if isinstance(entry, Block):
                if entry.id != _POSITIONS:
                    module.block(entry, self._contents(entry))
            elif entry.code in (*_GLOBALS, _COMDAT):
                module.record(_edited(entry, strings, names, linkages))
            elif entry.code != _OFFSET_OF_POSITIONS:
                module.record(entry)
        table = Writer(self._top[_STRINGS].width)
        table.blob(1, bytes(strings))
        whole = Writer(TOP_WIDTH)
        if identification := self._top.get(_IDENTIFICATION):
            whole.block(identification, self._contents(identification))
        whole.block(self._top[_MODULE], module.ended())
        whole.block(self._top[_STRINGS], table.ended())
        return MAGIC + whole.data

    def _contents(self, block: Block) -> bytes:
        return self._data[block.start // 8 : block.end // 8]


def _edited(
    record: Record, strings: bytearray, names: Mapping[str, str], linkages: Mapping[str, int]
) -> Record:
    """Returns the record of a global or a comdat. A new name is appended to `strings`."""
    values = list(record.values)
    name = os.fsdecode(bytes(strings[values[0] : values[0] + values[1]]))
    if name in names:
        new = os.fsencode(names[name])
        values[:2] = len(strings), len(new)
        strings += new
    if name in linkages and record.code != _COMDAT:
        values[_LINKAGE] = linkages[name]
        if linkages[name] == INTERNAL and len(values) > _COMDAT_AT.get(record.code, len(values)):
            values[_COMDAT_AT[record.code]] = 0
    return record._replace(values=values)


def _symbol(record: Record, strings: bytes) -> DeviceSymbol:
    if len(record.values) <= _LINKAGE or sum(record.values[:2]) > len(strings):
        raise corrupt()
    offset, size, _, traits, state, linkage = record.values[: _LINKAGE + 1]
    name = os.fsdecode(strings[offset : offset + size])
    binding = _BINDINGS.get(linkage, Linkage.WEAK)
    if record.code == VARIABLE:
        role = Role.CONSTANT if traits & 1 else Role.VARIABLE
        return DeviceSymbol(name, binding if state else Linkage.UNDEFINED, role)
    if record.code == ALIAS:
        return DeviceSymbol(name, binding, Role.FUNCTION)
    role = Role.KERNEL if traits in _KERNEL_CONVENTIONS else Role.FUNCTION
    return DeviceSymbol(name, Linkage.UNDEFINED if state else binding, role)

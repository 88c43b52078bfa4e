"""Reads and patches the symbols of an LLVM module. Intel's tools print and edit no IR."""

import os
from collections.abc import Mapping

from sycl_tool.formats.bitstream import Block, Record, Stream, corrupt
from sycl_tool.formats.symbols import DeviceSymbol, Linkage, Role

_MODULE, _STRINGS = 8, 23
_VARIABLE, FUNCTION, _ALIAS = 7, 8, 14
# Where these records keep their linkage, and the values that it takes.
_LINKAGE = 5
WEAK, DISCARDABLE = 16, 19
_BINDINGS = {
    0: Linkage.STRONG,
    2: Linkage.LOCAL,
    3: Linkage.LOCAL,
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
        top = {block.id: block for block in self.stream.top_blocks()}
        if _MODULE not in top or _STRINGS not in top:
            raise corrupt()
        self._strings_block = top[_STRINGS]
        strings = b"".join(record.blob for record in self.stream.records(top[_STRINGS]))
        entries = list(self.stream.entries(top[_MODULE]))
        self.blocks = [entry for entry in entries if isinstance(entry, Block)]
        self.records = [
            entry
            for entry in entries
            if isinstance(entry, Record) and entry.code in (_VARIABLE, FUNCTION, _ALIAS)
        ]
        self.symbols = [_symbol(record, strings) for record in self.records]

    def relinked(self, linkages: Mapping[str, int]) -> bytes:
        """Returns the module with each symbol in `linkages` given that linkage.

        Each value must fit the existing field of five bits.
        """
        data = bytearray(self._data)
        for symbol, record in zip(self.symbols, self.records, strict=True):
            if symbol.name in linkages:
                byte, shift = divmod(record.positions[_LINKAGE], 8)
                window = int.from_bytes(data[byte : byte + 2], "little")
                window = window & ~(31 << shift) | linkages[symbol.name] << shift
                data[byte : byte + 2] = window.to_bytes(2, "little")
        return bytes(data)

    def renamed(self, names: Mapping[str, str]) -> bytes:
        """Returns the module with other symbol names, each as long as the old one."""
        data = bytearray(self._data)
        strings = next(self.stream.records(self._strings_block)).blob
        start = data.index(strings, self._strings_block.start // 8)
        for symbol, record in zip(self.symbols, self.records, strict=True):
            if symbol.name in names:
                offset, size = record.values[:2]
                data[start + offset : start + offset + size] = os.fsencode(names[symbol.name])
        return bytes(data)


def _symbol(record: Record, strings: bytes) -> DeviceSymbol:
    if len(record.values) <= _LINKAGE or sum(record.values[:2]) > len(strings):
        raise corrupt()
    offset, size, _, traits, state, linkage = record.values[: _LINKAGE + 1]
    name = os.fsdecode(strings[offset : offset + size])
    binding = _BINDINGS.get(linkage, Linkage.WEAK)
    if record.code == _VARIABLE:
        role = Role.CONSTANT if traits & 1 else Role.VARIABLE
        return DeviceSymbol(name, binding if state else Linkage.UNDEFINED, role)
    if record.code == _ALIAS:
        return DeviceSymbol(name, binding, Role.FUNCTION)
    role = Role.KERNEL if traits in _KERNEL_CONVENTIONS else Role.FUNCTION
    return DeviceSymbol(name, Linkage.UNDEFINED if state else binding, role)

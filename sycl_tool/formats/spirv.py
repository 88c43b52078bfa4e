"""Reads the length and the symbols of a SPIR-V module."""

import struct
from collections import defaultdict
from collections.abc import Iterator

from sycl_tool.errors import FormatError
from sycl_tool.formats.symbols import DeviceSymbol, Linkage, Role
from sycl_tool.formats.view import string_at

MAGIC = b"\x03\x02\x23\x07"
_HEADER_SIZE = 20
_ENTRY_POINT, _FUNCTION, _CALL, _VARIABLE, _DECORATE = 15, 54, 57, 59, 71
_LINKAGE_ATTRIBUTES = struct.pack("<I", 41)
_EXPORT, _IMPORT = 0, 1
_BINDINGS = {_EXPORT: Linkage.STRONG, _IMPORT: Linkage.UNDEFINED}


def length(data: bytes, start: int, next_magics: tuple[bytes, ...]) -> int:
    """Returns the size of the module at `start`.

    A module stores no size: it ends where the next instruction would be another file.
    """
    sizes = (4 + len(operands) for _, operands in _instructions(data, start, next_magics))
    return _HEADER_SIZE + sum(sizes)


def symbols(data: bytes) -> list[DeviceSymbol]:
    instructions = list(_instructions(data, 0, ()))
    variables = {operands[4:8] for opcode, operands in instructions if opcode == _VARIABLE}
    found: dict[str, DeviceSymbol] = {}
    for opcode, operands in instructions:
        if opcode == _ENTRY_POINT:
            name = string_at(operands, 8)
            found[name] = DeviceSymbol(name, Linkage.INLINE, Role.KERNEL)
        elif opcode == _DECORATE and operands[4:8] == _LINKAGE_ATTRIBUTES:
            name = string_at(operands, 8)
            role = Role.VARIABLE if operands[:4] in variables else Role.FUNCTION
            found.setdefault(
                name, DeviceSymbol(name, _BINDINGS.get(operands[-4], Linkage.INLINE), role)
            )
    return list(found.values())


def kernel_sizes(data: bytes) -> dict[str, int]:
    """Returns the bytes of each kernel's instructions, with those of all that it calls."""
    entries, function = {}, b""
    sizes: dict[bytes, int] = defaultdict(int)
    callees = defaultdict(list)
    for opcode, operands in _instructions(data, 0, ()):
        if opcode == _ENTRY_POINT:
            entries[string_at(operands, 8)] = operands[4:8]
        elif opcode == _FUNCTION:
            function = operands[4:8]
        elif opcode == _CALL:
            callees[function].append(operands[8:12])
        sizes[function] += 4 + len(operands)
    found = {}
    for name, entry in entries.items():
        reached = [entry]
        for caller in reached:
            reached += [
                callee for callee in dict.fromkeys(callees[caller]) if callee not in reached
            ]
        found[name] = sum(sizes[one] for one in reached)
    return found


def import_of(name: bytes) -> bytes:
    """Returns the words by which a module imports a symbol."""
    return _LINKAGE_ATTRIBUTES + name + bytes(4 - len(name) % 4) + struct.pack("<I", _IMPORT)


def _instructions(data: bytes, start: int, stop: tuple[bytes, ...]) -> Iterator[tuple[int, bytes]]:
    offset = start + _HEADER_SIZE
    while offset + 4 <= len(data) and not data.startswith(stop, offset):
        opcode, words = struct.unpack_from("<HH", data, offset)
        if not words:
            raise FormatError("its SPIR-V is corrupt")
        yield opcode, data[offset + 4 : offset + 4 * words]
        offset += 4 * words
    if offset > len(data):
        raise FormatError("its SPIR-V is cut short")

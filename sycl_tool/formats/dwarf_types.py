"""Reads the layouts of C++ types out of DWARF."""

import math
from collections.abc import Iterator
from enum import IntEnum

from sycl_tool.errors import FormatError
from sycl_tool.formats.dwarf import Dwarf, Entry, source_files
from sycl_tool.formats.elf import Elf
from sycl_tool.formats.layouts import Kind, Member, Place, Type


class _Tag(IntEnum):
    ARRAY = 0x01
    CLASS = 0x02
    ENUMERATION = 0x04
    MEMBER = 0x0D
    POINTER = 0x0F
    REFERENCE = 0x10
    STRUCTURE = 0x13
    TYPEDEF = 0x16
    UNION = 0x17
    INHERITANCE = 0x1C
    SUBRANGE = 0x21
    BASE = 0x24
    CONST = 0x26
    TYPE_PARAMETER = 0x2F
    VOLATILE = 0x35
    RESTRICT = 0x37
    NAMESPACE = 0x39
    RVALUE_REFERENCE = 0x42


class _At(IntEnum):
    NAME = 0x03
    BYTE_SIZE = 0x0B
    BIT_OFFSET = 0x0C
    BIT_SIZE = 0x0D
    UPPER_BOUND = 0x2F
    COUNT = 0x37
    MEMBER_LOCATION = 0x38
    COLUMN = 0x39
    FILE = 0x3A
    LINE = 0x3B
    DECLARATION = 0x3C
    ENCODING = 0x3E
    TYPE = 0x49
    VIRTUALITY = 0x4C
    DATA_BIT_OFFSET = 0x6B
    VECTOR = 0x2107


_ALIASES = (_Tag.TYPEDEF, _Tag.CONST, _Tag.VOLATILE, _Tag.RESTRICT)
_POINTERS = (_Tag.POINTER, _Tag.REFERENCE, _Tag.RVALUE_REFERENCE)
_RECORDS = (_Tag.CLASS, _Tag.STRUCTURE, _Tag.UNION)
_ENCODINGS = {
    0x02: Kind.UNSIGNED, 0x04: Kind.FLOAT, 0x05: Kind.SIGNED, 0x06: Kind.SIGNED,
    0x07: Kind.UNSIGNED, 0x08: Kind.UNSIGNED, 0x10: Kind.UNSIGNED,
}  # fmt: skip
_POINTER_SIZE = 8


def classes_in(elf: Elf, namespace: str, prefix: str) -> list[Type]:
    """The classes in a global namespace's anonymous one whose names start with `prefix`."""
    try:
        dwarf = Dwarf(elf)
        reader = _Reader(dwarf, source_files(elf))
        return [
            reader.whole(entry)
            for outer in dwarf.children(dwarf.entry(dwarf.root), _Tag.NAMESPACE)
            if outer.attributes.get(_At.NAME) == namespace
            for inner in dwarf.children(outer, _Tag.NAMESPACE)
            for entry in dwarf.children(inner, *_RECORDS)
            if entry.attributes.get(_At.NAME, "").startswith(prefix)
        ]
    except (LookupError, ValueError, TypeError, AttributeError, RecursionError):
        raise FormatError("its debug information is corrupt") from None


class _Reader:
    def __init__(self, dwarf: Dwarf, files: list[str]) -> None:
        self._files = files
        self._dwarf = dwarf
        self._known: dict[int, Type] = {}
        # Filled in later, since types may point at each other.
        self._unfilled: list[tuple[Type, Entry]] = []

    def whole(self, entry: Entry) -> Type:
        found = self._outline(entry)
        while self._unfilled:
            self._fill(*self._unfilled.pop())
        return found

    def _type_of(self, user: Entry) -> Type:
        offset = user.attributes.get(_At.TYPE)
        if offset is None:
            return Type(Kind.UNKNOWN, "", 0)
        if offset not in self._known:
            entry = self._dwarf.entry(offset)
            is_alias = entry.tag in _ALIASES
            self._known[offset] = self._type_of(entry) if is_alias else self._outline(entry)
        return self._known[offset]

    def _outline(self, entry: Entry) -> Type:
        attributes = entry.attributes
        name, size = attributes.get(_At.NAME, ""), attributes.get(_At.BYTE_SIZE, 0)
        if entry.tag == _Tag.ARRAY:
            return self._array(entry)
        if entry.tag == _Tag.BASE:
            return Type(_ENCODINGS.get(attributes[_At.ENCODING], Kind.OPAQUE), name, size)
        if entry.tag == _Tag.ENUMERATION and size:
            return Type(Kind.ENUM, name, size)
        if entry.tag in _POINTERS:
            found = Type(Kind.POINTER, name, _POINTER_SIZE)
        elif entry.tag in _RECORDS and _At.DECLARATION not in attributes:
            file = self._files[attributes.get(_At.FILE, 0)]
            place = Place(file, attributes.get(_At.LINE, 0), attributes.get(_At.COLUMN, 0))
            found = Type(Kind.RECORD, name, size, place=place)
        else:
            return Type(Kind.UNKNOWN, name if entry.tag in _RECORDS else "", 0)
        self._unfilled.append((found, entry))
        return found

    def _array(self, entry: Entry) -> Type:
        element = self._type_of(entry)
        if element.kind is Kind.UNKNOWN:
            return element
        bounds = (e.attributes for e in self._dwarf.children(entry, _Tag.SUBRANGE))
        counts = (b.get(_At.COUNT, b.get(_At.UPPER_BOUND, -1) + 1) % 2**64 for b in bounds)
        size = entry.attributes.get(_At.BYTE_SIZE) or element.size * math.prod(counts)
        if _At.VECTOR in entry.attributes:
            return Type(Kind.OPAQUE, "", size)
        return Type(Kind.ARRAY, "", size, element.target if element.kind is Kind.ARRAY else element)

    def _fill(self, found: Type, entry: Entry) -> None:
        if found.kind is Kind.POINTER:
            found.target = self._type_of(entry)
            return
        tags = _Tag.MEMBER, _Tag.INHERITANCE, _Tag.TYPE_PARAMETER
        children = list(self._dwarf.children(entry, *tags))
        found.parts = list(self._parts(children))
        arguments = (self._type_of(e) for e in children if e.tag == _Tag.TYPE_PARAMETER)
        found.target = next(arguments, None)

    def _parts(self, children: list[Entry]) -> Iterator[Member]:
        for child in children:
            attributes = child.attributes
            is_elsewhere = _At.DECLARATION in attributes or _At.VIRTUALITY in attributes
            if child.tag == _Tag.TYPE_PARAMETER or is_elsewhere:
                continue
            width = attributes.get(_At.BIT_SIZE, 0)
            offset = attributes.get(_At.DATA_BIT_OFFSET, 8 * attributes.get(_At.MEMBER_LOCATION, 0))
            if _At.BIT_OFFSET in attributes:
                # The older form counts down from the top of the storage unit.
                offset += 8 * attributes[_At.BYTE_SIZE] - attributes[_At.BIT_OFFSET] - width
            held = self._type_of(child)
            if held.kind is Kind.UNKNOWN and held.name:
                raise FormatError(f"its debug information leaves out {held.name}")
            yield Member(attributes.get(_At.NAME, ""), offset, width, held)

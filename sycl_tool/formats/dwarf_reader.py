"""Turns the entries of an object's DWARF into the layouts of C++ types."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from sycl_tool.errors import FormatError
from sycl_tool.formats.dwarf import Dwarf, Entry, source_files
from sycl_tool.formats.elf import Elf
from sycl_tool.formats.layouts import Kind, Member, Place, Type


class Tag(IntEnum):
    ARRAY = 0x01
    CLASS = 0x02
    ENUMERATION = 0x04
    PARAMETER = 0x05
    BLOCK = 0x0B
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
    FUNCTION = 0x2E
    TYPE_PARAMETER = 0x2F
    VARIABLE = 0x34
    VOLATILE = 0x35
    RESTRICT = 0x37
    NAMESPACE = 0x39
    RVALUE_REFERENCE = 0x42


class At(IntEnum):
    LOCATION = 0x02
    NAME = 0x03
    BYTE_SIZE = 0x0B
    BIT_OFFSET = 0x0C
    BIT_SIZE = 0x0D
    UPPER_BOUND = 0x2F
    ORIGIN = 0x31
    COUNT = 0x37
    MEMBER_LOCATION = 0x38
    COLUMN = 0x39
    FILE = 0x3A
    LINE = 0x3B
    DECLARATION = 0x3C
    ENCODING = 0x3E
    SPECIFICATION = 0x47
    TYPE = 0x49
    VIRTUALITY = 0x4C
    DATA_BIT_OFFSET = 0x6B
    LINKAGE_NAME = 0x6E
    VECTOR = 0x2107


_ALIASES = (Tag.TYPEDEF, Tag.CONST, Tag.VOLATILE, Tag.RESTRICT)
_POINTERS = (Tag.POINTER, Tag.REFERENCE, Tag.RVALUE_REFERENCE)
RECORDS = (Tag.CLASS, Tag.STRUCTURE, Tag.UNION)
_ENCODINGS = {
    0x02: Kind.UNSIGNED, 0x04: Kind.FLOAT, 0x05: Kind.SIGNED, 0x06: Kind.SIGNED,
    0x07: Kind.UNSIGNED, 0x08: Kind.UNSIGNED, 0x10: Kind.UNSIGNED,
}  # fmt: skip
_POINTER_SIZE = 8
_LAMBDA = re.compile(r"\(lambda at .*?:(\d+):(\d+)\)")
# DPC++ gives a lambda its mangled name, and GCC 8 its signature. Others give it none.
_GCC_8_LAMBDA = "<lambda"
LAMBDA_NAMES = ("_ZTS", _GCC_8_LAMBDA)
# A concrete function refers to an abstract one, and that to a declaration.
_MOST_DECLARATIONS = 3


class Signature(NamedTuple):
    """The types by which a function or a variable is used."""

    # For a variable, this is its own type.
    result: Type
    parameters: list[Type]
    # The classes that the function's body defines, such as those of its lambdas.
    local_classes: list[Type]


class Reader:
    def __init__(self, elf: Elf, split: Elf | None) -> None:
        self.dwarf = Dwarf(elf, split)
        self._files = source_files(elf)
        self._known: dict[int, Type] = {}
        # Filled in later, since types may point at each other.
        self._unfilled: list[tuple[Type, Entry]] = []

    def add_columns(self) -> None:
        """Gives lambdas their columns.

        Clang tells a lambda's column only in the name of a template that is given it.
        """
        unnamed = {t: t.place for t in self._known.values() if t.place and not t.name}
        lines = Counter(place for place in unnamed.values() if not place.column)
        if max(lines.values(), default=0) < 2:
            return
        for template in self.dwarf.parents_of(Tag.TYPE_PARAMETER):
            if written := _LAMBDA.findall(template.attributes.get(At.NAME, "")):
                parameters = self.dwarf.children(template, Tag.TYPE_PARAMETER)
                arguments = (self._known.get(p.attributes.get(At.TYPE, 0)) for p in parameters)
                lambdas = [argument for argument in arguments if argument and argument in unnamed]
                if [unnamed[one].line for one in lambdas] == [int(line) for line, _ in written]:
                    for one, (_, column) in zip(lambdas, written, strict=True):
                        one.place = unnamed[one]._replace(column=int(column))

    def symbol_of(self, entry: Entry) -> str:
        described = list(self._with_declarations(entry))
        names = (e.attributes.get(at) for at in (At.LINKAGE_NAME, At.NAME) for e in described)
        return next(filter(None, names), "")

    def declared_type(self, entry: Entry) -> Type:
        typed = (e for e in self._with_declarations(entry) if At.TYPE in e.attributes)
        return self._whole(self._type_of(next(typed, entry)))

    def type_name(self, entry: Entry) -> str:
        typed = (e for e in self._with_declarations(entry) if At.TYPE in e.attributes)
        return self._type_of(next(typed, entry)).name

    def signature(self, entries: list[Entry]) -> Signature:
        """Merges the entries of one function, which can have a declaration, an abstract definition
        and a concrete one.
        """
        entries = [each for entry in entries for each in self._with_declarations(entry)]
        # Only a definition knows what `auto` stands for.
        entries.sort(key=lambda entry: At.DECLARATION in entry.attributes)
        parameters = max(
            (list(self.dwarf.children(entry, Tag.PARAMETER)) for entry in entries), key=len
        )
        scopes = list(entries)
        local: list[Entry] = []
        for scope in scopes:
            for child in self.dwarf.children(scope, Tag.BLOCK, *RECORDS):
                (scopes if child.tag == Tag.BLOCK else local).append(child)
        result, head = self.declared_type(entries[0]), self._place(entries[0])
        # Clang describes a returned lambda outside its function, so only its place tells.
        later = [t for t in result.reachable() if t.place and t.place.file == head.file]
        later = [t for t in later if t.place and t.place.line >= head.line]
        return Signature(
            result,
            [self.declared_type(parameter) for parameter in parameters],
            [*(self.type_at(entry.offset) for entry in local), *later],
        )

    def _place(self, entry: Entry) -> Place:
        attributes = entry.attributes
        file = self._files[attributes.get(At.FILE, 0)]
        return Place(file, attributes.get(At.LINE, 0), attributes.get(At.COLUMN, 0))

    def bounds(self, closure: Entry) -> tuple[Place, Place] | None:
        """Returns where a lambda of GCC 8's may begin, which is before its first capture."""
        if not closure.attributes.get(At.NAME, "").startswith(_GCC_8_LAMBDA):
            return None
        own = self._place(closure)
        captures = map(self._place, self.dwarf.children(closure, Tag.MEMBER))
        first = min((place for place in captures if place.file == own.file), default=own)
        return (own if own <= first else Place(own.file, 1, 1)), first

    def type_at(self, offset: int) -> Type:
        return self._whole(self._type_at(offset))

    def _with_declarations(self, entry: Entry) -> Iterator[Entry]:
        for _ in range(_MOST_DECLARATIONS):
            yield entry
            earlier = entry.attributes.get(At.SPECIFICATION, entry.attributes.get(At.ORIGIN))
            if earlier is None:
                return
            entry = self.dwarf.entry(earlier)

    def _whole(self, found: Type) -> Type:
        while self._unfilled:
            self._fill(*self._unfilled.pop())
        return found

    def _type_of(self, user: Entry) -> Type:
        offset = user.attributes.get(At.TYPE)
        return Type(Kind.UNKNOWN, "", 0) if offset is None else self._type_at(offset)

    def _type_at(self, offset: int) -> Type:
        if offset not in self._known:
            entry = self.dwarf.entry(offset)
            is_alias = entry.tag in _ALIASES
            self._known[offset] = self._type_of(entry) if is_alias else self._outline(entry)
        return self._known[offset]

    def _outline(self, entry: Entry) -> Type:
        attributes = entry.attributes
        name, size = attributes.get(At.NAME, ""), attributes.get(At.BYTE_SIZE, 0)
        if entry.tag == Tag.ARRAY:
            return self._array(entry)
        if entry.tag == Tag.BASE:
            return Type(_ENCODINGS.get(attributes[At.ENCODING], Kind.OPAQUE), name, size)
        if entry.tag == Tag.ENUMERATION and size:
            return Type(Kind.ENUM, name, size)
        if entry.tag in _POINTERS:
            found = Type(Kind.POINTER, name, _POINTER_SIZE)
        elif entry.tag in RECORDS and At.DECLARATION not in attributes:
            place = self._place(entry)
            found = Type(Kind.RECORD, name, size, place=place)
            if name.startswith(LAMBDA_NAMES):
                found.name, found.bounds = "", self.bounds(entry)
        else:
            return Type(Kind.UNKNOWN, name if entry.tag in RECORDS else "", 0)
        self._unfilled.append((found, entry))
        return found

    def _array(self, entry: Entry) -> Type:
        element = self._type_of(entry)
        if element.kind is Kind.UNKNOWN:
            return element
        bounds = (e.attributes for e in self.dwarf.children(entry, Tag.SUBRANGE))
        counts = (b.get(At.COUNT, b.get(At.UPPER_BOUND, -1) + 1) % 2**64 for b in bounds)
        size = entry.attributes.get(At.BYTE_SIZE) or element.size * math.prod(counts)
        if At.VECTOR in entry.attributes:
            return Type(Kind.OPAQUE, "", size)
        return Type(Kind.ARRAY, "", size, element.target if element.kind is Kind.ARRAY else element)

    def _fill(self, found: Type, entry: Entry) -> None:
        if found.kind is Kind.POINTER:
            found.target = self._type_of(entry)
            return
        tags = Tag.MEMBER, Tag.INHERITANCE, Tag.TYPE_PARAMETER
        children = list(self.dwarf.children(entry, *tags))
        found.parts = list(self._parts(children))
        arguments = (self._type_of(e) for e in children if e.tag == Tag.TYPE_PARAMETER)
        found.target = next(arguments, None)

    def _parts(self, children: list[Entry]) -> Iterator[Member]:
        for child in children:
            attributes = child.attributes
            is_elsewhere = At.DECLARATION in attributes or At.VIRTUALITY in attributes
            if child.tag == Tag.TYPE_PARAMETER or is_elsewhere:
                continue
            width = attributes.get(At.BIT_SIZE, 0)
            offset = attributes.get(At.DATA_BIT_OFFSET, 8 * attributes.get(At.MEMBER_LOCATION, 0))
            if At.BIT_OFFSET in attributes:
                # The older form counts down from the top of the storage unit.
                # It is negative if a packed field crosses the unit, and clang writes it unsigned.
                above = (attributes[At.BIT_OFFSET] + 2**63) % 2**64 - 2**63
                offset += 8 * attributes[At.BYTE_SIZE] - above - width
            held = self._type_of(child)
            if held.kind is Kind.UNKNOWN and held.name:
                raise FormatError(f"its debug information leaves out {held.name}")
            yield Member(attributes.get(At.NAME, ""), offset, width, held)

"""Finds variables, functions and classes in an object's DWARF, and returns their types."""

import struct
from collections.abc import Collection, Container, Iterator
from contextlib import contextmanager

from sycl_tool.errors import FormatError
from sycl_tool.formats.dwarf import Entry
from sycl_tool.formats.dwarf_reader import LAMBDA_NAMES, RECORDS, At, Reader, Signature, Tag
from sycl_tool.formats.elf import Elf
from sycl_tool.formats.layouts import Kind, Type

_LIBRARIES = ("std", "__gnu_cxx", "sycl", "__sycl_tool")


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (LookupError, ValueError, TypeError, AttributeError, RecursionError, struct.error):
        raise FormatError("its debug information is corrupt") from None


def variables(
    elf: Elf, split: Elf | None, namespace: str, positions: Container[int]
) -> dict[int, Type]:
    """Returns the types of the variables at these file offsets, by offset.

    The variables must be in an anonymous namespace inside the top-level `namespace`.
    """
    with _reading():
        reader = Reader(elf, split)
        dwarf = reader.dwarf
        # g++ defines them in the unit itself, and clang in their namespace.
        entries = list(dwarf.children(dwarf.entry(dwarf.root), Tag.NAMESPACE, Tag.VARIABLE))
        for outer in list(entries):
            if outer.attributes.get(At.NAME) == namespace:
                for inner in dwarf.children(outer, Tag.NAMESPACE):
                    entries += dwarf.children(inner, Tag.VARIABLE)
        placed = dwarf.addresses({e.offset: e.attributes.get(At.LOCATION) for e in entries})
        found = {
            position: reader.declared_type(dwarf.entry(offset))
            for offset, position in placed.items()
            if position in positions
        }
        reader.add_columns()
        return found


def has_variable_of(elf: Elf, split: Elf | None, type_start: str) -> bool:
    """Says whether the object holds a variable outside functions whose type's name starts so."""
    with _reading():
        reader = Reader(elf, split)
        scopes = [reader.dwarf.entry(reader.dwarf.root)]
        for scope in scopes:
            for entry in reader.dwarf.children(scope, Tag.NAMESPACE, Tag.VARIABLE):
                is_stored = At.LOCATION in entry.attributes
                if is_stored and reader.type_name(entry).startswith(type_start):
                    return True
                is_library = scope is scopes[0] and entry.attributes.get(At.NAME) == "std"
                if entry.tag == Tag.NAMESPACE and not is_library:
                    scopes.append(entry)
        return False


def signatures(elf: Elf, split: Elf | None, symbols: Collection[str]) -> dict[str, Signature]:
    """Describes those of these functions and variables that the debug information knows."""
    with _reading():
        reader = Reader(elf, split)
        dwarf = reader.dwarf
        found: dict[str, list[Entry]] = {}
        scopes, mangled = [dwarf.entry(dwarf.root)], " ".join(symbols)
        for scope in scopes:
            tags = Tag.NAMESPACE, *RECORDS, Tag.FUNCTION, Tag.VARIABLE
            for entry in dwarf.children(scope, *tags):
                if entry.tag == Tag.NAMESPACE:
                    scopes.append(entry)
                elif entry.tag in RECORDS:
                    # A member's symbol has its class's name, but for std::allocator and its kin.
                    if entry.attributes.get(At.NAME, "").partition("<")[0] in mangled:
                        scopes.append(entry)
                elif (symbol := reader.symbol_of(entry)) in symbols:
                    found.setdefault(symbol, []).append(entry)
        return {symbol: reader.signature(entries) for symbol, entries in found.items()}


def classes(
    elf: Elf, split: Elf | None, names: Container[str], lines: Container[int], *, local: bool
) -> list[Type]:
    """Returns the classes with these bare names, and the lambdas that are written on these lines.

    Only with `local` are functions searched, which takes much longer.
    """
    with _reading():
        reader = Reader(elf, split)
        dwarf, found = reader.dwarf, []
        tags = [Tag.NAMESPACE, *RECORDS, *([Tag.FUNCTION, Tag.BLOCK] if local else [])]
        scopes = [dwarf.entry(dwarf.root)]
        for scope in scopes:
            for entry in dwarf.children(scope, *tags):
                name = entry.attributes.get(At.NAME, "")
                if At.DECLARATION in entry.attributes and entry.tag == Tag.FUNCTION:
                    continue
                if entry.tag != Tag.NAMESPACE or name not in _LIBRARIES:
                    scopes.append(entry)
                if entry.tag not in RECORDS:
                    continue
                if name and not name.startswith(LAMBDA_NAMES):
                    is_wanted = name.partition("<")[0] in names
                else:
                    line, bounds = entry.attributes.get(At.LINE, 0), reader.bounds(entry)
                    own = range(bounds[0].line, bounds[1].line + 1) if bounds else [line]
                    is_wanted = any(line in lines for line in own)
                if is_wanted:
                    found.append(reader.type_at(entry.offset))
        return [one for one in found if one.kind is Kind.RECORD]

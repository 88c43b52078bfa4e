"""Reads the device pass's -fdump-record-layouts, as include/sycl_tool/describe.hpp fills it."""

import os
import re
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from sycl_tool.dpcpp import names
from sycl_tool.errors import FormatError
from sycl_tool.formats.layouts import Kind, Member, Place, Type

OPTIONS = (
    "-fdump-record-layouts",
    "-fdump-record-layouts-canonical",
    "-ftemplate-backtrace-limit=32",
)
DESCRIBE_NOTHING = "-D__SYCL_TOOL_DESCRIBES_NOTHING"
_KINDS = {
    "s": Kind.SIGNED, "u": Kind.UNSIGNED, "f": Kind.FLOAT, "e": Kind.ENUM, "p": Kind.POINTER,
    "a": Kind.ARRAY, "r": Kind.RECORD, "o": Kind.OPAQUE, "?": Kind.UNKNOWN,
}  # fmt: skip
_LAUNCH = re.compile(r"\n +0 \| struct __sycl_tool::launch<(\d+)\w*, (\d+)\w*>")
_SPELLED = re.compile(r"\n +0 \| struct __sycl_tool::spelled<(\d+)\w*, ([^>]*)>")
_DESCRIBED = re.compile(r"\n +0 \| struct __sycl_tool::described<(\d+)\w*, '(.)', ([^>]*)>")
_OPENED = re.compile(r"\n +0 \| struct __sycl_tool::opened<(\d+)\w*, (\d+)\w*, .*\n((?:.+\n)+)")
# The opened class is one level deep, and its own bases and fields are two.
_OBJECT_ROW = re.compile(
    r"^ +0 \| {3}(\S.*?) (?:object|\((?:primary )?base\))(?: \(empty\))?$", re.M
)
_PART_ROW = re.compile(
    r"^ *(\d+)(?::(\d*)-(\d*))? \| {5}([^\s(].*?|\(\w+ at .*?)(?: \(empty\))?$", re.M
)
_BASE = re.compile(r"(.*) \((?:primary )?(virtual )?base\)")
# An unnamed member of a class whose template argument is a lambda also ends in a place.
_LAMBDA = re.compile(r".*\(lambda at ((?:(?!:\d+:\d+\)).)*):(\d+):(\d+)\)")
_ARGUMENTS = re.compile(r"<[^<>]*>")
_GENERATED = "*** Dumping IRgen Record Layout\nRecord: "
_GENERATED_NAME = re.compile(r".* (?:struct|class|union) (\w+) definition")
_FIELD = re.compile(r"^[|`]-FieldDecl .*? implicit(?: referenced)? (\w*) ?'", re.MULTILINE)
_VARIABLE_USE = re.compile(r"DeclRefExpr .* (?:Parm)?Var \w+ '(\w+)' '(.*)")
# Clang leaves out the file, and then the line, where it is that of the place printed before.
_LOCATION = re.compile(r"(?:[<,>] ?|> )(?:col|line:(\d+)|([^<>]+?):(\d+)):(\d+)(?=[>, ])")
_FRAME = re.compile(r"'__sycl_tool::(?:describe|open|is_complete)<([^<,>']+?)[ *&]*[<,>]")
_BUILT_IN = {"void", "bool", "char", "short", "int", "long", "unsigned", "float", "double", "const"}


class Dump(NamedTuple):
    # The object of each kernel and the value of each global, by the mangled name of its name.
    objects: dict[str, Type]
    # The bare names of the classes that device code was generated for, if those are all it reads.
    used: set[str] | None
    # All that DPC++ printed, for device_records.py.
    text: str = ""


def parse(dump: str) -> Dump:
    try:
        types = _types(dump)
        spelled = {name: _letters(numbers) for name, numbers in _SPELLED.findall(dump)}
        objects = {spelled[name]: types[kind] for name, kind in _LAUNCH.findall(dump)}
    except (LookupError, ValueError, OverflowError):
        raise FormatError("DPC++'s dump of record layouts has an unknown form") from None
    generated = generated_classes(dump)
    head_ends = dict(filter(None, map(head_of_lambda, generated)))
    for name, found in types.items():
        found.mangled = spelled.get(name, "")
        found.head_end = head_ends.get(found.place) if found.place else None
    _drop_unread_captures(types.values(), generated)
    used = {match[1] for match in map(_GENERATED_NAME.match, generated) if match}
    return Dump(objects, used, dump)


def generated_classes(dump: str) -> list[str]:
    """Returns the syntax tree of each class that device code was generated for."""
    return [text.partition("\nLayout: <")[0] for text in dump.split(_GENERATED)[1:]]


def place_of_lambda(name: str) -> Place | None:
    written = _LAMBDA.fullmatch(name) if name.endswith(")") else None
    return Place(written[1], int(written[2]), int(written[3])) if written else None


def bare_name(name: str) -> str:
    """Returns a class's name without scope or template arguments, or nothing for any other type."""
    if ">::" not in name and name.endswith(">"):
        name = name.partition("<")[0]
    while (plainer := _ARGUMENTS.sub("", name)) != name:
        name = plainer
    match = re.fullmatch(r"(?:class|struct|union) (?:.*::)?(\w+) ?", name)
    return match[1] if match else ""


def blames_description(messages: str) -> bool:
    """Says whether the first error arose in the templates that we add to describe types.

    They can instantiate a type that the source itself never does.
    """
    return "'__sycl_tool::" in _first_error(messages)


def culprit(messages: str, closed: Container[str]) -> str | None:
    """Returns the innermost class that our templates were describing at the first error.

    The name has no template arguments. Classes in `closed` are skipped.
    """
    described = _FRAME.findall(_first_error(messages))
    classes = (name for name in described if not _BUILT_IN.issuperset(name.split()))
    return next((name for name in classes if name not in closed), None)


def closing(classes: Iterable[str]) -> str:
    """Returns the -D option that keeps describe.hpp from looking inside these classes."""
    return "-D__SYCL_TOOL_CLOSED=" + "".join(f"{names.hashed(name)}ULL," for name in classes)


def _first_error(messages: str) -> str:
    return "".join(messages.split("error: ")[1:2]).partition("warning: ")[0]


def _letters(numbers: str) -> str:
    words = (int(number).to_bytes(8, "little") for number in re.findall(r"\d+", numbers))
    return os.fsdecode(b"".join(words).rstrip(b"\0"))


def head_of_lambda(tree: str) -> tuple[Place, Place] | None:
    """Returns where a lambda starts, and where its call operator does."""
    before, _, rest = tree.partition("-CXXMethodDecl ")
    if "DefinitionData lambda" not in before:
        return None
    places = [Place("", 0, 0)]
    for text in (before, rest.partition("\n")[0]):
        first = len(places)
        for line, file, file_line, column in _LOCATION.findall(text):
            last = places[-1]
            places.append(
                Place(file or last.file, int(line or file_line or last.line), int(column))
            )
    if not 1 < first < len(places) or places[first].file != places[1].file:
        return None
    return places[1], places[first]


def _types(dump: str) -> dict[str, Type]:
    types, targets = {}, {}
    for name, letter, numbers in _DESCRIBED.findall(dump):
        if name in types:
            raise ValueError(name)
        size, *targets[name] = re.findall(r"\d+", numbers)
        types[name] = Type(_KINDS[letter], "", int(size))
    opened = {name: (int(bases), rows) for name, bases, rows in _OPENED.findall(dump)}
    for name, (_, rows) in opened.items():
        types[name].name = _OBJECT_ROW.findall(rows)[0]
        types[name].place = place_of_lambda(types[name].name)
    for name, found in types.items():
        inner = [types[target] for target in targets[name]]
        if found.kind is Kind.RECORD:
            bases, rows = opened[name]
            found.parts = list(_parts(found, rows, inner[:bases], inner[bases:]))
        elif inner:
            found.target = inner[0]
    return types


def _parts(owner: Type, rows: str, bases: list[Type], fields: list[Type]) -> Iterator[Member]:
    base_offsets, field_rows = {}, []
    for row in _PART_ROW.findall(rows):
        if not (base := _BASE.fullmatch(row[3])):
            field_rows.append(row)
        elif not base[2]:
            base_offsets[base[1]] = 8 * int(row[0])
    yield from (Member("", base_offsets[b.name], 0, b) for b in bases if b.name in base_offsets)
    for (offset, first, last, text), found in zip(field_rows, fields, strict=True):
        name = text.rpartition(" ")[2] or ("this" if owner.place else "")
        width = int(last) - int(first) + 1 if first else 0
        yield Member(name, 8 * int(offset) + int(first or 0), width, found)


def _drop_unread_captures(types: Iterable[Type], generated: Iterable[str]) -> None:
    """Removes the captures that device code never reads.

    Clang captures each constant that a generic lambda mentions, and then uses its value.
    """
    is_read: dict[tuple[frozenset[str], str], bool] = {}
    for text in generated:
        if " lambda " in text.split("\n", 2)[1]:
            # The two dumps share no name for a lambda, so its captures stand for one.
            captures = frozenset(name or "this" for name in _FIELD.findall(text))
            for name, traits in _VARIABLE_USE.findall(_without_patterns(text)):
                is_read[captures, name] = is_read.get((captures, name)) or "non_odr" not in traits
    for found in types:
        if found.place:
            captures = frozenset(part.name for part in found.parts)
            found.parts = [part for part in found.parts if is_read.get((captures, part.name), True)]


def _without_patterns(tree: str) -> str:
    """Returns a syntax tree's dump without the uninstantiated method of each template.

    That method is listed first, and only the instantiations after it are compiled.
    """
    kept = []
    is_next, skipped_depth = False, 0
    for line in tree.split("\n"):
        depth = line.find("-")
        if skipped_depth and depth > skipped_depth:
            continue
        skipped_depth = 0
        if line.startswith("-FunctionTemplateDecl", depth):
            is_next = True
        elif is_next and line.startswith("-CXXMethodDecl", depth):
            is_next, skipped_depth = False, depth
        else:
            kept.append(line)
    return "\n".join(kept)

"""Reads from the dump of record layouts every class that device code was generated for.

record_dump.py reads the types that a kernel's object leads to. Here are the others too, such as
one that a kernel casts memory to.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from sycl_tool.dpcpp import record_dump
from sycl_tool.formats.layouts import Kind, Member, Place, Type

_LAID_OUT = re.compile(
    r"AST Record Layout\n +0 \| (.*?)(?: \(empty\))?\n((?:.*\n)*?) +\| \[sizeof=(\d+)"
)
_ROW = re.compile(r" *(\d+)(?::(\d*)-(\d*))? \|( +)(.*?)(?: \(empty\))?")
_WRITTEN = re.compile(r"\w+ \w+ (?:\w+ 0x\w+ )*<([^<>]+?):(\d+):(\d+)[,>].*?(\w+) definition")
_LAMBDA = re.compile(r"\(lambda at ([^()]*(?:\([^()]*\)[^()]*)*?):(\d+):(\d+)\)")
# An expression that may give untyped memory a type.
_CAST = re.compile(r"^.*(?:BitCast>|<BaseToDerived|CallExpr [^']*'[^']*\*').*", re.MULTILINE)
_MADE = re.compile(r"-LambdaExpr .*")
_ARRAY = re.compile(r"(.*?) ?((?:\[\d+\])+)")
_SIZES = {
    "_Bool": 1, "bool": 1, "char": 1, "short": 2, "_Float16": 2, "int": 4, "float": 4, "long": 8,
    "long long": 8, "double": 8,
}  # fmt: skip
_QUALIFIERS = re.compile(r"\b(const|volatile|signed|unsigned|__global|__local) ")


class Record(NamedTuple):
    # Its members have a size of 0 where the dump does not tell it.
    type: Type
    # Its name without scope or template arguments, or "" for a lambda.
    name: str
    # The dump does not tell which of the classes of that name it is.
    files: set[str]


class Records(NamedTuple):
    records: list[Record]
    # The lambdas that device code casts memory to, and those that a lambda in device code makes.
    cast_to: set[Place]
    made: set[Place]


def read(dump: str, libraries: tuple[str, ...]) -> Records:
    """Returns the classes that are written outside these folders."""
    generated = record_dump.generated_classes(dump)
    files: dict[str | Place, set[str]] = defaultdict(set)
    heads: dict[Place, Place] = {}
    made: set[Place] = set()
    for tree in generated:
        if (written := _WRITTEN.match(tree)) and not written[1].startswith(libraries):
            if "DefinitionData lambda" in tree.partition("-CXXMethodDecl ")[0]:
                files[Place(written[1], int(written[2]), int(written[3]))].add(written[1])
                heads.update(filter(None, [record_dump.head_of_lambda(tree)]))
                made.update(_lambdas_in("".join(_MADE.findall(tree))))
            else:
                files[written[4]].add(written[1])
    layouts = _LAID_OUT.findall(dump) if files else []
    sizes = defaultdict(set)
    for name, _, size in layouts:
        sizes[name].add(int(size))
    records = []
    for name, rows, size in dict.fromkeys(layouts):
        place = record_dump.place_of_lambda(name)
        bare = "" if place else record_dump.bare_name(name)
        if own_files := files.get(place or bare):
            found = Type(
                Kind.RECORD, name, int(size), place=place, head_end=place and heads.get(place)
            )
            found.parts = _parts([*map(_ROW.fullmatch, rows.splitlines())], sizes)
            records.append(Record(found, bare, own_files))
    casts = []
    for tree in generated:
        if "(lambda" in tree:
            casts += _CAST.findall(tree)
    return Records(records, set(_lambdas_in("".join(casts))), made)


def _lambdas_in(text: str) -> Iterator[Place]:
    return (Place(file, int(line), int(column)) for file, line, column in _LAMBDA.findall(text))


def _parts(rows: list[re.Match[str] | None], sizes: dict[str, set[int]]) -> list[Member]:
    """Each row is indented below the base or the member that holds it."""
    top = Type(Kind.RECORD, "", 0)
    holders = [(0, 0, top)]
    for row in filter(None, rows):
        byte, first, last, indent, text = row.groups()
        if text.endswith((" vtable pointer)", "virtual base)")):
            # Debug information does not place a virtual base, so what is in one is left out.
            text, name = "", "?"
        elif text.endswith((" base)", " (base)")):
            text, name = text.rpartition(" (")[0], ""
        else:
            text, _, name = text.rpartition(" ")
        while holders[-1][0] >= len(indent):
            holders.pop()
        _, start, holder = holders[-1]
        offset, held = 8 * int(byte) + int(first or 0), _type(text, sizes)
        width = int(last) - int(first) + 1 if first else 0
        if text and (name or held.kind is Kind.RECORD):
            holder.parts.append(Member(name, offset - start, width, held))
        holders.append((len(indent), offset, held))
    return top.parts


def _type(text: str, sizes: dict[str, set[int]]) -> Type:
    if text.endswith(("*", "&", "*const")):
        return Type(Kind.POINTER, text, 8)
    element, count = text, 1
    if array := _ARRAY.fullmatch(text):
        element, count = array[1], math.prod(map(int, re.findall(r"\d+", array[2])))
    element = element.removeprefix("const ")
    if known := sizes.get(element):
        size = min(known) * count if len(known) == 1 else 0
        return Type(Kind.RECORD, element, size, place=record_dump.place_of_lambda(element))
    return Type(Kind.OPAQUE, text, _SIZES.get(_QUALIFIERS.sub("", element), 0) * count)

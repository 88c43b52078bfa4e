"""Checks that the host compiler lays out a kernel's captures as the device pass does.

The run time copies arguments out of the host's object at the device's offsets, and the order of a
lambda's captures is each compiler's own choice.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

_DUMP = re.compile(
    r"^ +0 \| struct __sycl_tool::dumped<(\d+)\w*, (\d+)\w*, .*\n((?:.+\n)+?) +\| \[sizeof=(\d+)",
    re.MULTILINE,
)
_ROW = re.compile(r"^ *(\d+)\S* \| ( *)(.*?)(?: \(empty\))?$", re.MULTILINE)
_LAMBDA = re.compile(r"(?:const |volatile |class )*\(lambda at (.*):(\d+):(\d+)\)(\S*)$")
_BASE = re.compile(r" \((?:primary )?(?:virtual )?base\)$")
MISMATCH = re.compile(r"sycl-tool layout (\d+) (\d+)")


class Place(NamedTuple):
    file: str
    line: int
    column: int


class Capture(NamedTuple):
    # From the kernel object, in g++'s names for the members.
    path: str
    offset: int
    # Where the capturing lambda is written.
    place: Place
    named: bool


class Layout(NamedTuple):
    size: int
    captures: list[Capture]
    # Whether the kernel's name is its own type.
    self_named: bool
    # Where its lambdas are written, outermost first.
    lambdas: list[Place]
    # False if it holds an array of lambdas, which the dump does not open.
    complete: bool


def name_hash(name: str) -> int:
    """FNV-1a, as include/sycl/handler.hpp computes it."""
    value = 14695981039346656037
    for byte in name.encode():
        value = (value ^ byte) * 1099511628211 % 2**64
    return value


def parse(dump: str) -> dict[int, Layout]:
    """Finds each kernel, by its name's hash, in clang's -fdump-record-layouts."""
    found = {}
    for start in re.finditer(r"\| struct __sycl_tool::dumped<", dump):
        if match := _DUMP.match(dump, dump.rfind("\n", 0, start.start()) + 1):
            name, kind, rows, size = match.groups()
            found[int(name)] = _layout(rows, int(size), self_named=name == kind)
    return found


def _layout(rows: str, size: int, *, self_named: bool) -> Layout:
    captures, lambdas, complete = [], [], True
    # For each enclosing member: its path, and its place if it is a lambda.
    enclosing: list[tuple[list[str], Place | None]] = []
    for offset, indent, text in _ROW.findall(rows):
        del enclosing[len(indent) // 2 - 1 :]
        kind, name = (_BASE.sub("", text), "") if _BASE.search(text) else text.rpartition(" ")[::2]
        path, owner = enclosing[-1] if enclosing else ([], None)
        if owner:
            path = [*path, "__" + (name or "this")]
            captures.append(Capture(".".join(path), int(offset), owner, bool(name)))
        elif name and enclosing:
            path = [*path, name]
        match = _LAMBDA.match(kind)
        place = Place(match[1], int(match[2]), int(match[3])) if match else None
        lambdas += [place] if place else []
        complete &= not ("(lambda at " in kind and kind.endswith("]"))
        enclosing.append((path, place))
    return Layout(size, captures, self_named, lambdas, complete)


def assertions(name: str, index: int, layout: Layout) -> Iterator[str]:
    """C++ that makes g++ refuse another layout. g++ names a capture `x` as the member `__x`."""
    yield f"template <> struct expected<{name_hash(name)}ULL> {{"
    yield "  template <class K> static constexpr bool checked() {"
    offsets = (f"__builtin_offsetof(K, {c.path}) == {c.offset}" for c in layout.captures)
    for number, test in enumerate([*offsets, f"sizeof(K) == {layout.size}"]):
        yield f'    static_assert({test}, "sycl-tool layout {index} {number}");'
    yield "    return true;"
    yield "  }"
    yield "};"


def first_difference(device: Layout, host: Layout) -> int | None:
    """Between two dumps, as an index into the captures; one past them means the size."""
    for number, (ours, theirs) in enumerate(zip(device.captures, host.captures, strict=False)):
        # Only DPC++ names the captures in its dump.
        if ours.offset != theirs.offset or (theirs.named and ours.path != theirs.path):
            return number
    same = device.size == host.size and len(device.captures) == len(host.captures)
    return None if same else len(device.captures)

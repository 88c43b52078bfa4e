"""Finds the shared types that DPC++ and the project's compiler lay out differently.

Both compilers have compiled a file that falls back to DPC++. Their debug information
shows how each lays out the types of the functions and variables that other files can
use. The link refuses to share a symbol whose types differ.
"""

import re
from collections.abc import Mapping
from typing import Protocol

from sycl_tool.compile.agreement import layouts
from sycl_tool.compile.agreement.layouts import Difference
from sycl_tool.compile.reason import Reason
from sycl_tool.errors import FormatError, shortened
from sycl_tool.formats import dwarf_types
from sycl_tool.formats.dwarf_types import Signature
from sycl_tool.formats.elf import STB_LOCAL, Elf
from sycl_tool.formats.layouts import Type

# Libraries keep their own types alike for both compilers. Lambdas' symbols are not shared.
_NOT_THE_USERS = re.compile(r"__|_Z(T[VIS]|GV)?Z?(NK?)?(S[absiodt]|4sycl|9__gnu_cxx|11__sycl_tool)")
_LAYOUT_REASONS = ("layout-differs", "captures-differ")


class WithDebugInformation(Protocol):
    @property
    def elf(self) -> Elf: ...

    @property
    def split_debug(self) -> Elf | None: ...


def disputed(
    own: WithDebugInformation, dpcpp: WithDebugInformation, reason: Reason, compiler: str
) -> dict[str, str]:
    """Returns the global symbols whose types the two compilers lay out differently.

    Each symbol maps to a description of the difference. `own` and `dpcpp` are the objects
    that the project's compiler and DPC++ made of one source. If a layout caused the fall
    back, undefined symbols that cannot be checked are included too.
    """
    shared = (s for s in dpcpp.elf.symbols() if s.binding != STB_LOCAL)
    symbols = {s.name: s for s in shared if not _NOT_THE_USERS.match(s.name) and s.name != "main"}
    try:
        theirs = dwarf_types.signatures(own.elf, own.split_debug, symbols)
        ours = dwarf_types.signatures(dpcpp.elf, None, symbols)
    except FormatError:
        theirs, ours = {}, {}
    found = compare(ours, theirs, compiler)
    if reason.id in _LAYOUT_REASONS:
        # A function that is only called has no debug information, so it may take that very type.
        called = (name for name, symbol in symbols.items() if not symbol.defined)
        found |= {name: reason.cause for name in called if name not in ours or name not in theirs}
    return found


def compare(
    ours: Mapping[str, Signature], theirs: Mapping[str, Signature], compiler: str
) -> dict[str, str]:
    found = {}
    for symbol in ours.keys() & theirs.keys():
        first, second = ([s.result, *s.parameters] for s in (ours[symbol], theirs[symbol]))
        for dpcpps, own in zip(first, second, strict=False):
            if isinstance(difference := _difference(dpcpps, own), Difference):
                name = difference.owner.name and f"the type {shortened(difference.owner.name)}"
                what = difference.what.replace("on the host", f"for {compiler}")
                what = what.replace("on the device", "for DPC++")
                found[symbol] = (
                    f"{compiler} and DPC++ lay out {name or 'a lambda'} differently: {what}"
                )
    return dict(sorted(found.items()))


def _difference(dpcpps: Type, own: Type) -> object:
    for found in dpcpps.reachable():
        if found.name:
            # The comparison takes a class that has a place for a lambda.
            found.place = None
    return layouts.compare(dpcpps, own, None, may_rearrange=False)

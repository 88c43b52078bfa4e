"""Finds the shared types that DPC++ and the project's compiler lay out differently.

Both compilers have compiled a file that falls back to DPC++. Their debug information
shows how each lays out the types of the functions and variables that other files can
use. The link refuses to share a symbol whose types differ.
"""

import os
import re
from collections.abc import Mapping
from typing import Protocol

from sycl_tool.compile.agreement import layout_check
from sycl_tool.compile.agreement.layout_check import Difference
from sycl_tool.errors import FormatError, shortened
from sycl_tool.formats import dwarf_types
from sycl_tool.formats.dwarf_reader import Signature
from sycl_tool.formats.elf import STB_LOCAL, Elf, ElfSymbol
from sycl_tool.formats.layouts import Kind, Place, Type
from sycl_tool.reasons import Reason

# Libraries keep their own types alike for both compilers. Lambdas' symbols are not shared.
_NOT_THE_USERS = re.compile(r"__|_Z(n[wa]|d[la])|_Z(T[VIS]|GV)?Z?(NK?)?(S[absiodt]|4sycl|\d+__)")


class WithDebugInformation(Protocol):
    @property
    def elf(self) -> Elf: ...

    @property
    def split_debug(self) -> Elf | None: ...


def disputed(
    own: WithDebugInformation,
    dpcpp: WithDebugInformation,
    reason: Reason,
    compiler: str,
    source: str,
) -> dict[str, str]:
    """Returns the global symbols whose types the two compilers lay out differently.

    Each symbol maps to a description of the difference. `own` and `dpcpp` are the objects
    that the project's compiler and DPC++ made of one source. If a layout caused the fall
    back, so are the symbols that may pass that very type unseen.
    """
    symbols = shared_symbols(dpcpp.elf)
    try:
        theirs = dwarf_types.signatures(own.elf, own.split_debug, symbols)
        ours = dwarf_types.signatures(dpcpp.elf, None, symbols)
    except FormatError:
        theirs, ours = {}, {}
    found = compare(ours, theirs, compiler, source)
    if reason.id == "layout-differs" or (
        reason.id == "captures-differ" and not _is_in(reason.place, source)
    ):
        # A function that is only called has no debug information, so it may take that very type.
        called = (name for name, symbol in symbols.items() if not symbol.defined)
        found |= {name: reason.cause for name in called if name not in ours or name not in theirs}
        found |= {name: reason.cause for name in ours if _passes_untyped_memory(ours[name])}
    return found


def shared_symbols(file: Elf) -> dict[str, ElfSymbol]:
    shared = (symbol for symbol in file.symbols() if symbol.binding != STB_LOCAL)
    return {s.name: s for s in shared if not _NOT_THE_USERS.match(s.name) and s.name != "main"}


def _is_in(closure: Place | None, source: str) -> bool:
    """Says whether a lambda is written in the source itself, so that no other file knows it."""
    return closure is not None and os.path.realpath(closure.file) == os.path.realpath(source)


def _passes_untyped_memory(signature: Signature) -> bool:
    given = (signature.result, *signature.parameters)
    targets = (one.target for one in given if one.kind is Kind.POINTER and one.target)
    return any(
        target.name in ("", "unsigned char", "byte") and target.size <= 1 for target in targets
    )


def compare(
    ours: Mapping[str, Signature], theirs: Mapping[str, Signature], compiler: str, source: str
) -> dict[str, str]:
    found = {}
    for symbol in ours.keys() & theirs.keys():
        first, second = ([s.result, *s.parameters] for s in (ours[symbol], theirs[symbol]))
        for dpcpps, own in zip(first, second, strict=False):
            if cause := dispute(dpcpps, own, compiler, source):
                found[symbol] = cause
    return dict(sorted(found.items()))


def dispute(dpcpps: Type, own: Type, compiler: str, source: str) -> str:
    """Says how the two compilers' layouts of a type differ, if other files can know of that."""
    for found in dpcpps.reachable():
        if found.name:
            # The comparison takes a class that has a place for a lambda.
            found.place = None
    difference = layout_check.compare(dpcpps, own, None, may_rearrange=False)
    if not isinstance(difference, Difference) or _is_in(difference.owner.place, source):
        return ""
    name = difference.owner.name and f"the type {shortened(difference.owner.name)}"
    what = difference.what.replace("on the host", f"for {compiler}")
    what = what.replace("on the device", "for DPC++")
    return f"{compiler} and DPC++ lay out {name or 'a lambda'} differently: {what}"

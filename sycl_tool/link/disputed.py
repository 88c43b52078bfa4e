"""Refuses to link two files whose compilers lay out a shared type differently.

When a file falls back to DPC++, its note lists the symbols that use those types.
"""

import os
from collections.abc import Iterator

from sycl_tool.errors import SyclToolError, shortened
from sycl_tool.formats import elf, inputs
from sycl_tool.formats.fat import Binary
from sycl_tool.link.host_side import HostLink
from sycl_tool.link.plain_link import may_hold_device_code
from sycl_tool.link.selection import Selection
from sycl_tool.toolchain.demangle import demangle


def refuse_shared_types(link: HostLink, selection: Selection) -> None:
    owners = [b for b in (*selection.taken, *selection.shared) if any(n.disputed for n in b.notes)]
    symbols = {owner: _symbols_of(owner) for owner in owners}
    for other in _by_other_compilers(link, selection) if owners else ():
        used, defined = _symbols_of(other)
        for owner in (owner for owner in owners if owner.label != other.label):
            causes = {name: cause for note in owner.notes for name, cause in note.disputed.items()}
            # The compile has renamed some of these symbols, which settles their disputes.
            owners_used, owners_defined = symbols[owner]
            # Two files that only call the same function, such as memcpy, share nothing.
            if shared := sorted(used & owners_used & causes.keys() & (defined | owners_defined)):
                raise SyclToolError(
                    f"DPC++ compiled the host code of {owner.label}, which shares "
                    f"{shortened(demangle(shared[:1])[shared[0]])} with {other.label}, and "
                    f"{causes[shared[0]]}. The two would get wrong arguments from each other. "
                    "Give that type one layout for both compilers, or build both files with "
                    "DPC++ as their compiler."
                )


def _knows_no_class(binary: Binary) -> bool:
    """Says whether this is a shared library of plain C, or the run time of C++ or of SYCL."""
    if binary.elf.type == elf.ET_REL:
        return False
    has_cxx = any(name.startswith(("_Z", "libstdc++")) for name in binary.elf.dynamic_names())
    return not has_cxx or os.path.basename(binary.input.path).startswith(("libstdc++", "libsycl"))


def _symbols_of(binary: Binary) -> tuple[set[str], set[str]]:
    """Returns all its global symbols, and those of them that it defines."""
    symbols = [symbol for symbol in binary.host_symbols if symbol.binding != elf.STB_LOCAL]
    used = binary.elf.dynamic_names() | {symbol.name for symbol in symbols}
    used.update(name for part in binary.parts for name in part.needs)
    return used, binary.dynamic_definitions | {symbol.name for symbol in symbols if symbol.defined}


def _by_other_compilers(link: HostLink, selection: Selection) -> Iterator[Binary]:
    for path in filter(may_hold_device_code, selection.read):
        for item in inputs.open_inputs(path):
            if item.view.head(len(elf.MAGIC)) == elf.MAGIC:
                binary = Binary.open(item._replace(alias=link.labels.get(item.path, "")))
                if not (b"DPC++" in binary.elf.contents(".comment") or _knows_no_class(binary)):
                    yield binary

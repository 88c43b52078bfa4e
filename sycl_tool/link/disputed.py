"""Refuses to link two files whose compilers lay out a shared type differently.

When a file falls back to DPC++, its note lists the symbols that use those types.
"""

import os
from collections.abc import Iterator

from sycl_tool.errors import SyclToolError, shortened
from sycl_tool.formats import elf, inputs
from sycl_tool.formats.fat import Binary
from sycl_tool.link.host import HostLink
from sycl_tool.link.plain import may_hold_device_code
from sycl_tool.link.selection import Selection
from sycl_tool.toolchain.demangle import demangle

_SYSTEM = ("/usr/", "/lib/", "/lib64/")


def refuse_shared_types(link: HostLink, selection: Selection) -> None:
    owners = [b for b in (*selection.taken, *selection.shared) if any(n.disputed for n in b.notes)]
    for other in _by_other_compilers(link, selection) if owners else ():
        used, defined = _symbols_of(other)
        for owner in (owner for owner in owners if owner.label != other.label):
            causes = {name: cause for note in owner.notes for name, cause in note.disputed.items()}
            # Two files that only call the same function, such as memcpy, share nothing.
            if shared := sorted(used & causes.keys() & (defined | _symbols_of(owner)[1])):
                raise SyclToolError(
                    f"DPC++ compiled the host code of {owner.label}, which shares "
                    f"{shortened(demangle(shared[:1])[shared[0]])} with {other.label}, and "
                    f"{causes[shared[0]]}. The two would get wrong arguments from each other. "
                    "Give that type one layout for both compilers, or build both files with "
                    "DPC++ as their compiler."
                )


def _symbols_of(binary: Binary) -> tuple[set[str], set[str]]:
    """Returns all its global symbols, and those of them that it defines."""
    symbols = [symbol for symbol in binary.host_symbols if symbol.binding != elf.STB_LOCAL]
    dynamic = binary.elf.dynamic_names()
    exported = dynamic.difference(binary.elf.undefined(elf.SHT_DYNSYM))
    return dynamic | {s.name for s in symbols}, exported | {s.name for s in symbols if s.defined}


def _by_other_compilers(link: HostLink, selection: Selection) -> Iterator[Binary]:
    toolchain = str(link.workspace.dpcpp.prefix)
    for path in selection.read:
        real = os.path.realpath(path)
        is_users = not real.startswith((*_SYSTEM, toolchain)) and "/sysroot/" not in real
        for item in inputs.open_inputs(path) if is_users and may_hold_device_code(path) else ():
            if item.view.head(len(elf.MAGIC)) == elf.MAGIC:
                binary = Binary.open(item._replace(alias=link.labels.get(item.path, "")))
                if b"DPC++" not in binary.elf.contents(".comment"):
                    yield binary

"""Refuses a link that would split a device_global with device_image_scope.

Such a variable lies in the image itself. A kernel that calls into a finished library gets copies of
the library's functions, and so would get a second variable.
"""

from collections.abc import Iterable, Sequence

from sycl_tool.errors import SyclToolError, shortened
from sycl_tool.formats import bitcode, fingerprint, finished_images, ir, kernel_tags
from sycl_tool.formats.fat import Binary
from sycl_tool.formats.inputs import reading
from sycl_tool.formats.parts import BITCODE, Part
from sycl_tool.link.resolve import Resolution
from sycl_tool.link.selection import Selection
from sycl_tool.toolchain.demangle import demangle


def refuse_split(resolution: Resolution, selection: Selection) -> None:
    holders = {part: binary for binary in selection.taken for part in binary.parts}
    holders |= resolution.added
    stateful = [part for part in resolution.rank if part.prelinked and part.has_state]
    for part in (part for part in stateful if part.encoding == BITCODE):
        with reading(part.origin):
            scoped = ir.variables_with_image_scope(bitcode.Module(part.data))
        if scoped and (ours := scoped & _used(resolution.roots, resolution.rank, part)):
            for name in sorted(_used_in_library(holders[part], part, ours)):
                raise SyclToolError(
                    f"the device_global {shortened(demangle([name])[name])} has the property "
                    f"device_image_scope, and kernels both in {part.origin} and outside it use it, "
                    "so each would get a copy of its own. Drop that property, or keep those "
                    "kernels in one file."
                )


def _used_in_library(library: Binary, holder: Part, variables: set[str]) -> set[str]:
    parts = [part for part in library.parts if part.target == holder.target]
    listed = map(kernel_tags.as_compiled, finished_images.listed_kernels(library))
    known = {kernel_tags.as_compiled(name) for part in parts for name in part.kernels}
    # A shared library does not keep the code of all its kernels.
    return variables & _used(parts, parts, holder) if known.issuperset(listed) else variables


def _used(roots: Sequence[Part], parts: Iterable[Part], holder: Part) -> set[str]:
    """Returns the globals of `holder` that the kernels in `roots` lead to."""
    wanted = {name for root in roots for name in root.kernels}
    readable = [part for part in parts if part.encoding == BITCODE]
    found: dict[Part, set[str]] = {}
    while True:
        for part in readable:
            old_names = {new: old for old, new in part.new_names.items()}
            if starts := wanted.intersection(part.defines):
                found[part] = fingerprint.reached(part.data, (old_names.get(n, n) for n in starts))
        more = {name for part, names in found.items() for name in names.intersection(part.needs)}
        if more <= wanted:
            return found.get(holder, set())
        wanted |= more

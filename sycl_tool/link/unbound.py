"""Refuses a launch that no compile has bound to a kernel, as in a file that was not SYCL."""

import os
from collections.abc import Collection, Iterator, Mapping

from sycl_tool.errors import SyclToolError, listed
from sycl_tool.formats import elf, finished_images, inputs, kernel_tags, launches, notes
from sycl_tool.formats.fat import Binary
from sycl_tool.link.plain_link import may_hold_device_code
from sycl_tool.link.selection import Selection
from sycl_tool.reasons import Why
from sycl_tool.toolchain.demangle import demangle

_FIX = (
    "Compile the source itself as SYCL, and not its preprocessed text: with -fsycl, with "
    "add_sycl_to_target under CMake, or with SYCL_ENABLE under SCons."
)


def after_link(output: Binary, name: str, selection: Selection, labels: Mapping[str, str]) -> None:
    found = launches.without_slot(output.elf)
    for binary in selection.taken if found else ():
        if not binary.notes or not all(note.table for note in binary.notes):
            found -= launches.without_slot(binary.elf)
    culprits = []
    for binary in _plain_objects(selection) if found else ():
        if own := found & launches.without_slot(binary.elf):
            # The host half of an object of DPC++'s has its kernels' names.
            if finished_images.kernel_strings(binary.elf):
                found -= own
            else:
                culprits.append(labels.get(binary.input.path, binary.label))
    _refuse(", ".join(culprits) or f"a source of {name}", found)


def on_its_own(binary: Binary) -> None:
    """Checks a linked file, unless some kernel of it may be launched without a slot."""
    ours: set[str] = set()
    for note in binary.notes:
        if note.table:
            ours.update(note.launches)
    kernels = finished_images.listed_kernels(binary) or finished_images.kernel_strings(binary.elf)
    named = (kernel_tags.as_compiled(name) for name in kernels if name.startswith("_ZTS"))
    if ours.issuperset(map(notes.digest, named)):
        _refuse(f"a source of {binary.label}", launches.without_slot(binary.elf))


def _plain_objects(selection: Selection) -> Iterator[Binary]:
    for path in filter(may_hold_device_code, dict.fromkeys(map(os.path.normpath, selection.read))):
        for item in inputs.open_inputs(path):
            if item.view.head(len(elf.MAGIC)) == elf.MAGIC and not inputs.is_offload_object(item):
                binary = Binary.open(item)
                yield from [binary] if binary.elf.type == elf.ET_REL else []


def _refuse(source: str, found: Collection[str]) -> None:
    start = f"{source} was not compiled as SYCL, and"
    if users := sorted(f"_ZTS{launch}" for launch in found if not launches.is_sycls_own(launch)):
        shown = (text.partition("HostKernel<")[2] or text for text in demangle(users).values())
        raise SyclToolError(f"{start} launches kernels that do not exist:{listed(shown)}\n{_FIX}")
    if found:
        # Whether it runs depends on the device and on the arguments, so the program may be right.
        Why.MAY_NEED_KERNEL.tell(
            f"{start} fills or copies memory by a call that may need a kernel. {_FIX}", "warning"
        )

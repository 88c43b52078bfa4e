"""Checks a linked file: every launch must have a kernel, and every kernel an image."""

import os
from collections.abc import Iterable
from pathlib import Path

from sycl_tool.cmdline.command import Command
from sycl_tool.errors import SyclToolError, listed
from sycl_tool.formats import elf, finished_images, inputs
from sycl_tool.formats.fat import Binary
from sycl_tool.formats.view import View
from sycl_tool.link import unbound
from sycl_tool.link.selection import Selection
from sycl_tool.toolchain.demangle import demangle


class MissingImageError(SyclToolError):
    pass


def after_link(output: Binary, name: str, selection: Selection) -> None:
    """Refuses an output that has a kernel without an image.

    This also catches a member that the linker took unnoticed.
    """
    kernels = finished_images.listed_kernels(output) | set(_kernels(selection.taken))
    # An object that has no list of its own shows only by its strings.
    unlisted = (
        member for member in selection.spare if not member.elf.mentions(inputs.SYMBOLS_SECTION)
    )
    kernels |= finished_images.kernel_strings(output.elf) & set(_kernels(unlisted))
    missing = finished_images.without_image(output, kernels)
    missing -= {name for library in selection.shared for name in library.listed_device_symbols}
    if missing:
        raise _refusal(
            name,
            missing,
            "The linker took or dropped other files than it said. Try it without a wrapper or a "
            "script of your own, or try another with -fuse-ld=bfd.",
        )


def after_plain_link(command: Command) -> None:
    """Checks the output of a linker's own command, and removes it if a kernel has no image."""
    output = command.link_output
    if not _is_linked(output):
        return
    binary = Binary.at(Path(output))
    missing = finished_images.without_image(binary, finished_images.listed_kernels(binary))
    named = [option.value for option in command.inputs]
    named += [f"{f}/lib{name}.so" for name in command.values("-l") for f in command.values("-L")]
    for library in filter(_is_linked, named if missing else ()):
        missing -= set(Binary.at(Path(library)).listed_device_symbols)
    if missing:
        os.unlink(output)
        fix = (
            "Link it with sycl-c++, or first run `sycl-tool prelink` on the archive that has them."
        )
        raise _refusal(output, missing, fix)
    try:
        unbound.on_its_own(binary)
    except SyclToolError:
        os.unlink(output)
        raise


def _is_linked(path: str) -> bool:
    is_elf = os.path.isfile(path) and View.of_file(path).head(5) == elf.MAGIC_64
    return is_elf and elf.Elf(View.of_file(path)).type != elf.ET_REL


def on_its_own(binary: Binary) -> None:
    with inputs.reading(binary.label):
        kernels = finished_images.listed_kernels(binary)
        # Without a list, or with a file's host half alone, only its strings tell.
        if not kernels or not all(note.parts for note in binary.notes):
            shown = demangle(finished_images.kernel_strings(binary.elf))
            kernels |= {name for name, text in shown.items() if text != name}
        kernels |= finished_images.openmp_regions(binary)
        missing = finished_images.without_image(binary, kernels)
    if missing:
        raise _refusal(binary.label, missing, "Link it with sycl-c++.")
    unbound.on_its_own(binary)


def _kernels(binaries: Iterable[Binary]) -> Iterable[str]:
    for binary in binaries:
        for part in binary.sycl_parts:
            yield from part.kernels


def _refusal(file: str, kernels: set[str], fix: str) -> SyclToolError:
    names = listed(demangle(sorted(kernels)).values())
    return MissingImageError(f"{file} has no device image for these kernels:{names}\n{fix}")

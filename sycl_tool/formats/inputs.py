"""Opens a file as the objects that it holds, and tells which of them matter to an offload link."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from sycl_tool.errors import DamagedFileError, FormatError, SyclToolError
from sycl_tool.formats import archive, elf
from sycl_tool.formats.view import View

BUNDLE_PREFIX = "__CLANG_OFFLOAD_BUNDLE__"
OFFLOADING_SECTION = ".llvm.offloading"
NOTES_SECTION = ".sycl_tool"
SYMBOLS_SECTION = ".tgtsym"
# What `icpx -fsycl -flto -c` writes: a bundle of bitcode, with no ELF around it.
RAW_BUNDLE_MAGIC = BUNDLE_PREFIX.encode()
_ELF64 = elf.MAGIC + b"\x02\x01"


class Input(NamedTuple):
    """A whole file, or one member of an archive."""

    path: str
    member: str | None
    view: View
    # For messages, if the path would mean nothing to the user.
    alias: str = ""

    @property
    def label(self) -> str:
        path = self.alias or self.path
        return path if self.member is None else f"{path}({self.member})"


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turns a FormatError in the `with` block into a DamagedFileError that names the file."""
    try:
        yield
    except FormatError as error:
        raise DamagedFileError(name, error) from None


def is_archive(path: str) -> bool:
    return View.of_file(path).head(len(archive.MAGIC)) in (archive.MAGIC, archive.THIN_MAGIC)


def open_inputs(path: str) -> Iterator[Input]:
    if not os.path.isfile(path):
        raise SyclToolError(
            f"{path} {_why_no_file(path)}. Name an object, archive, library or program."
        )
    if not is_archive(path):
        yield Input(path, None, View.of_file(path))
        return
    with reading(path):
        yield from _members(path)


def _why_no_file(path: str) -> str:
    if os.path.isdir(path):
        return "is a folder"
    return "is not a regular file" if os.path.exists(path) else "does not exist"


def _members(path: str) -> Iterator[Input]:
    # The archives that a thin one refers to, each with its members by where they start.
    nested: dict[str, dict[int, Input]] = {}
    for name, view, nested_at in archive.members(View.of_file(path)):
        if not nested_at:
            yield Input(path, name, view or _thin_member(path, name))
            continue
        if name not in nested:
            inner = archive.members(_thin_member(path, name))
            nested[name] = {m.view.start: Input(path, m.name, m.view) for m in inner if m.view}
        if nested_at not in nested[name]:
            raise FormatError(f"it is a thin archive, and {name} has changed since it was made")
        yield nested[name][nested_at]


def _thin_member(path: str, name: str) -> View:
    member = os.path.join(os.path.dirname(path), name)
    if not os.path.isfile(member):
        raise FormatError(f"it is a thin archive, and its member {member} is gone")
    return View.of_file(member)


def is_offload_object(item: Input) -> bool:
    """Says whether this input has device code or a note, so that the host linker alone cannot link
    it.
    """
    head = item.view.head(len(RAW_BUNDLE_MAGIC))
    if not head.startswith(_ELF64):
        return head == RAW_BUNDLE_MAGIC
    if int.from_bytes(head[16:18], "little") not in (elf.ET_REL, 0):
        return False
    with reading(item.label):
        return elf.Elf(item.view).mentions(BUNDLE_PREFIX, OFFLOADING_SECTION, NOTES_SECTION)

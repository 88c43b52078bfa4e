"""Reads the table by which a linked file tells SYCL's run time of its images."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from sycl_tool.errors import FormatError
from sycl_tool.formats import elf
from sycl_tool.formats.elf import Elf
from sycl_tool.formats.inputs import BUNDLE_PREFIX
from sycl_tool.formats.target import Target
from sycl_tool.formats.view import string_at

REQUIREMENTS = "SYCL/device requirements"
_R_X86_64_RELATIVE = 8
_WORD = 8
_SET_SIZE, _PROPERTY_SIZE = 24, 32
# A table of kernels has one of these sizes for each entry, and the name at this offset in it.
_ENTRY_FORMS = ((32, 8), (56, 24))


class Image(NamedTuple):
    target: Target
    data: bytes
    kernels: list[str]
    # What it needs of a device. A value is a number, or bytes that start with their length.
    requirements: dict[str, int | bytes]


def images(file: Elf) -> list[Image]:
    try:
        return list(_Memory(file).images())
    except (LookupError, struct.error):
        raise FormatError("its table of device images has an unknown form") from None


class _Memory:
    """The file's data, as the loader would lay it out at address 0."""

    def __init__(self, file: Elf) -> None:
        loaded = (entry for entry in file.sections if entry[1].flags & elf.SHF_ALLOC)
        self._sections = [
            (name, section.address, file.data(section))
            for name, section in loaded
            if section.type == elf.SHT_PROGBITS and not section.flags & elf.SHF_EXECINSTR
        ]
        self._relocated = loaded_pointers(file)

    def images(self) -> Iterator[Image]:
        """Yields each image.

        An image's entry has six pointers in a row: to its bytes, its kernels and properties.
        """
        for name, first, data in self._sections:
            for at in (
                self._pointers_into(first, len(data)) if name.startswith(BUNDLE_PREFIX) else ()
            ):
                start, end, *tables = (self._word(at + _WORD * index) for index in range(6))
                if start < end <= first + len(data) and tables[0] <= tables[1]:
                    yield Image(
                        Target.from_bundle_id(name.removeprefix(BUNDLE_PREFIX)),
                        data[start - first : end - first],
                        self._kernels(*tables[:2]),
                        self._requirements(*tables[2:]),
                    )

    def _pointers_into(self, start: int, size: int) -> list[int]:
        words = dict(self._relocated)
        for name, address, data in self._sections:
            if name.startswith((".data.rel.ro", ".rodata")):
                skip = -address % _WORD
                stored = memoryview(data[skip : skip + (len(data) - skip) // _WORD * _WORD])
                inside = (e for e in enumerate(stored.cast("Q")) if start <= e[1] < start + size)
                words |= {address + skip + _WORD * index: word for index, word in inside}
        found = {at for at, word in words.items() if start <= word < start + size}
        # Where one image ends, the next may start.
        return sorted(at for at in found if at - _WORD not in found)

    def _kernels(self, begin: int, end: int) -> list[str]:
        if begin == end:
            return []
        for size, name_at in _ENTRY_FORMS:
            if (end - begin) % size == 0 and self._holder(self._word(begin + name_at)):
                return [self._text(self._word(at + name_at)) for at in range(begin, end, size)]
        raise LookupError

    def _requirements(self, begin: int, end: int) -> dict[str, int | bytes]:
        found: dict[str, int | bytes] = {}
        for at in range(begin, end, _SET_SIZE):
            if self._text(self._word(at)) == REQUIREMENTS:
                for one in range(self._word(at + 8), self._word(at + 16), _PROPERTY_SIZE):
                    name, value, _, size = (self._word(one + _WORD * index) for index in range(4))
                    found[self._text(name)] = self._bytes(value, size) if value else size
        return found

    def _holder(self, address: int) -> tuple[bytes, int] | None:
        inside = (s for s in self._sections if 0 <= address - s[1] < len(s[2]))
        return next(((data, address - start) for _, start, data in inside), None)

    def _bytes(self, address: int, size: int) -> bytes:
        data, offset = self._holder(address) or (b"", 0)
        return data[offset : offset + size]

    def _word(self, address: int) -> int:
        return self._relocated.get(address) or int.from_bytes(self._bytes(address, _WORD), "little")

    def _text(self, address: int) -> str:
        return string_at(*(self._holder(address) or (b"", 0)))


def loaded_pointers(file: Elf) -> dict[int, int]:
    """Returns the pointers that the dynamic loader fills in, by their addresses."""
    pointers = {}
    for _, section in file.sections:
        if section.type == elf.SHT_RELA and section.size % elf.RELOCATION.size == 0:
            for address, kind, value in elf.RELOCATION.iter_unpack(file.data(section)):
                if kind == _R_X86_64_RELATIVE:
                    pointers[address] = value
    return pointers

"""Reads what a linked file launches, and what it has images for."""

import os
import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

from sycl_tool.formats import elf, offload_binary
from sycl_tool.formats.fat import Binary
from sycl_tool.formats.inputs import BUNDLE_PREFIX, OFFLOADING_SECTION, reading
from sycl_tool.formats.parts import OPENMP_KERNEL_PREFIX
from sycl_tool.formats.target import OPENMP, Target

# A SYCL kernel is named as its type's typeinfo name symbol; C++'s own strings lack the prefix.
_SYCL_NAME = re.compile(rb"_ZTS[\w$.\x80-\xff]+(?=\0)")
_OPENMP_NAME = re.compile(OPENMP_KERNEL_PREFIX.encode() + rb"\w+_l\d+(?:_\d+)?(?=\0)")
_RELOCATION = struct.Struct("<QQq")
_R_X86_64_RELATIVE = 8


class Image(NamedTuple):
    target: Target
    size: int
    kernels: list[str]


def images(binary: Binary) -> list[Image]:
    """The finished images, one entry for each target."""
    names = sorted(sycl_names(binary).values())
    found = []
    for name, section, data in _loaded(binary):
        if name.startswith(BUNDLE_PREFIX):
            held = {os.fsdecode(match) for match in _SYCL_NAME.findall(data)}
            target = Target.from_bundle_id(name.removeprefix(BUNDLE_PREFIX))
            kernels = [name for name in dict.fromkeys(names) if name in held]
            found.append(Image(target, section.size, kernels))
        elif name == OFFLOADING_SECTION:
            with reading(binary.label):
                entries = list(offload_binary.read_all(data))
            found += [Image(e.target, len(e.image), _openmp_kernels(e.image)) for e in entries]
        elif (start := data.find(elf.MAGIC + b"\x02")) >= 0 and _openmp_kernels(data[start:]):
            # Older clangs embed a bare library among the program's constants.
            embedded = elf.Elf(
                binary.input.view.window(section.offset + start, len(data) - start, name)
            )
            image = data[start : start + embedded.length()]
            found.append(Image(Target(OPENMP, "x86_64"), len(image), _openmp_kernels(image)))
    return found


def missing_kernels(binary: Binary) -> list[str]:
    """Those that the host code names, and no image's table of entries does."""
    names = sycl_names(binary)
    listed = {names[address] for address in _entry_names(binary) if address in names}
    launched = [*names.values()]
    for _, _, data in _loaded(binary):
        launched += _openmp_kernels(data)
    for image in images(binary):
        listed.update(image.kernels)
    return sorted(set(launched) - listed)


def sycl_names(binary: Binary) -> dict[int, str]:
    return {
        section.address + match.start(): os.fsdecode(match[0])
        for name, section, data in _loaded(binary)
        if name.startswith((".rodata", ".lrodata"))
        for match in _SYCL_NAME.finditer(data)
        # A name within the properties of an image follows other text.
        if match.start() == 0 or not data[match.start() - 1 : match.start()].isalnum()
    }


def _openmp_kernels(data: bytes) -> list[str]:
    return sorted({os.fsdecode(name) for name in _OPENMP_NAME.findall(data)})


def _loaded(binary: Binary) -> Iterator[tuple[str, elf.Section, bytes]]:
    for name, section in binary.elf.sections:
        is_data = section.type in (elf.SHT_PROGBITS, offload_binary.SECTION_TYPE)
        if is_data and section.flags & elf.SHF_ALLOC and not section.flags & elf.SHF_EXECINSTR:
            yield name, section, binary.elf.data(section)


def _entry_names(binary: Binary) -> Iterator[int]:
    """An entry is the words {0, name, 0, 0}. They show the kernels of compressed images too."""
    relocated = {
        offset: addend
        for _, section in binary.elf.sections
        if section.type == elf.SHT_RELA and section.size % _RELOCATION.size == 0
        for offset, kind, addend in _RELOCATION.iter_unpack(binary.elf.data(section))
        if kind == _R_X86_64_RELATIVE
    }
    for name, section, data in _loaded(binary):
        if name.startswith((".data.rel.ro", ".rodata")):
            skip = -section.address % 8
            stored = struct.iter_unpack("<Q", data[skip : skip + (len(data) - skip) // 8 * 8])
            start = section.address + skip
            words = [relocated.get(start + 8 * i, word) for i, (word,) in enumerate(stored)]
            for before, word, *after in zip(words, words[1:], words[2:], words[3:], strict=False):
                if word and not before and not any(after):
                    yield word

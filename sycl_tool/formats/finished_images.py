"""Reads which kernels a linked file names, and which of them it has images for."""

import os
import re
import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from sycl_tool.errors import FormatError
from sycl_tool.formats import elf, image_table, kernel_tags, offload_binary
from sycl_tool.formats.fat import Binary
from sycl_tool.formats.inputs import BUNDLE_PREFIX, OFFLOADING_SECTION, reading
from sycl_tool.formats.parts import FREE_FUNCTION, OPENMP_KERNEL_PREFIX
from sycl_tool.formats.target import OPENMP, Target
from sycl_tool.formats.view import View

# A SYCL kernel is named as its type's typeinfo name symbol; C++'s own strings lack the prefix.
_SYCL_NAME = re.compile(rb"_ZTS[\w$.\x80-\xff]+(?=\0)")
_OPENMP_NAME = re.compile(OPENMP_KERNEL_PREFIX.encode() + rb"\w+_l\d+(?:_\d+)?(?=\0)")
# Names the kernels that DPC++ left out, as the target lacks a feature that they use.
_LEFT_OUT = ".sycl_left_out"
_CONSTANTS = (".rodata", ".lrodata")


class Image(NamedTuple):
    target: Target
    size: int
    kernels: list[str]


def images(binary: Binary) -> list[Image]:
    """Returns the finished images, one entry for each target."""
    known = kernel_strings(binary.elf) | listed_kernels(binary)
    found = []
    for name, section, data in _loaded(binary.elf):
        if name.startswith(BUNDLE_PREFIX):
            target = Target.from_bundle_id(name.removeprefix(BUNDLE_PREFIX))
            held = set(map(os.fsdecode, _SYCL_NAME.findall(data))) & known
            free = (n for n in known if FREE_FUNCTION in n and os.fsencode(n) + b"\0" in data)
            found.append(Image(target, section.size, sorted({*held, *free})))
        elif name == OFFLOADING_SECTION:
            with reading(binary.label):
                entries = list(offload_binary.read_all(data))
            found += [Image(e.target, len(e.image), _openmp_kernels(e.image)) for e in entries]
        elif (start := data.find(elf.MAGIC_64)) >= 0 and _openmp_kernels(data[start:]):
            # Older clangs embed a bare library among the program's constants.
            # Its data may only look like one. The regions of a damaged one show as without image.
            with suppress(FormatError):
                image = data[start : start + elf.Elf(View.of_bytes(data[start:])).length()]
                found.append(Image(Target(OPENMP, "x86_64"), len(image), _openmp_kernels(image)))
    return found


def without_image(binary: Binary, names: set[str]) -> set[str]:
    missing = _other_than(names, os.fsdecode(binary.elf.contents(_LEFT_OUT)).split("\0"))
    if missing:
        missing = _other_than(missing, (name for image in images(binary) for name in image.kernels))
    return _other_than(missing, _entry_names(binary)) if missing else missing


def _other_than(names: set[str], found: Iterable[str]) -> set[str]:
    return names.difference(*((name, kernel_tags.as_compiled(name)) for name in found))


def with_left_out(images_object: bytes, names: Iterable[str]) -> bytes:
    listed = b"".join(os.fsencode(name) + b"\0" for name in names)
    return elf.with_sections(images_object, [elf.NewSection(_LEFT_OUT, listed)])


def listed_kernels(binary: Binary) -> set[str]:
    """Returns the kernels in the list of device symbols that a linked file carries."""
    symbols = binary.listed_device_symbols
    return {name for name in symbols if name.startswith("_ZTS") or FREE_FUNCTION in name}


def tagged_kernels(binary: Binary) -> set[str]:
    """Returns the kernels to which a file's link has given other names, by their old ones."""
    names = ((name, kernel_tags.as_compiled(name)) for name in listed_kernels(binary))
    return {old for name, old in names if old != name}


def kernel_strings(file: elf.Elf) -> set[str]:
    """Returns the strings that look like SYCL kernels' names.

    Some may be only pieces of a name, which g++ makes too.
    """
    found = set()
    for _, _, data in _loaded(file, _CONSTANTS):
        for match in _SYCL_NAME.finditer(data):
            # A name within the properties of an image follows other text.
            if match.start() == 0 or not data[match.start() - 1 : match.start()].isalnum():
                found.add(os.fsdecode(match[0]))
    return found


def openmp_regions(binary: Binary) -> set[str]:
    return {name for _, _, data in _loaded(binary.elf) for name in _openmp_kernels(data)}


def _openmp_kernels(data: bytes) -> list[str]:
    return sorted({os.fsdecode(name) for name in _OPENMP_NAME.findall(data)})


def _loaded(
    file: elf.Elf, prefixes: tuple[str, ...] = ("",)
) -> Iterator[tuple[str, elf.Section, bytes]]:
    for name, section in file.sections:
        is_data = section.type in (elf.SHT_PROGBITS, offload_binary.SECTION_TYPE)
        is_loaded = section.flags & elf.SHF_ALLOC and not section.flags & elf.SHF_EXECINSTR
        if is_data and is_loaded and name.startswith(prefixes):
            yield name, section, file.data(section)


def _entry_names(binary: Binary) -> Iterator[str]:
    """Yields the kernels' names from the table of offload entries that the run time reads.

    That table lists the kernels of compressed images too.
    """
    constants = list(_loaded(binary.elf, _CONSTANTS))
    for address in _entry_addresses(binary):
        for _, section, data in constants:
            if 0 <= (start := address - section.address) < len(data):
                yield os.fsdecode(data[start : data.find(b"\0", start)])


def _entry_addresses(binary: Binary) -> Iterator[int]:
    """Yields the address of the name in each offload entry that a linked file may have.

    It finds entries by scanning the constant data for the 64-bit words {0, name, 0, 0}.
    """
    relocated = image_table.loaded_pointers(binary.elf)
    for _, section, data in _loaded(binary.elf, (".data.rel.ro", ".rodata")):
        skip = -section.address % 8
        stored = struct.iter_unpack("<Q", data[skip : skip + (len(data) - skip) // 8 * 8])
        start = section.address + skip
        words = [relocated.get(start + 8 * i, word) for i, (word,) in enumerate(stored)]
        for before, word, *after in zip(words, words[1:], words[2:], words[3:], strict=False):
            if word and not before and not any(after):
                yield word

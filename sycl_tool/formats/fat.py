"""Reads and writes fat objects: host ELF objects that carry device parts in either format."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from sycl_tool.errors import FormatError, SyclToolError
from sycl_tool.formats import elf, notes, offload_binary
from sycl_tool.formats.elf import Elf, ElfSymbol, Section
from sycl_tool.formats.inputs import (
    BUNDLE_PREFIX,
    NOTES_SECTION,
    OFFLOADING_SECTION,
    RAW_BUNDLE_MAGIC,
    SYMBOLS_SECTION,
    Input,
    reading,
)
from sycl_tool.formats.parts import Part, split
from sycl_tool.formats.target import SYCL, Target
from sycl_tool.formats.view import View

# Prelinking puts this before the names of device sections, so that no driver links them again.
PRELINKED_PREFIX = ".sycl_prelinked."
HOST_TRIPLE = "x86_64-unknown-linux-gnu"
_DEVICE_PREFIXES = (BUNDLE_PREFIX, OFFLOADING_SECTION, PRELINKED_PREFIX)
_HOST_BUNDLE = BUNDLE_PREFIX + "host-"


@dataclass(frozen=True, eq=False)
class Binary:
    """An object, library or program, with or without device code."""

    input: Input
    elf: Elf

    @classmethod
    def open(cls, item: Input) -> "Binary":
        head = item.view.head(len(RAW_BUNDLE_MAGIC))
        if head == RAW_BUNDLE_MAGIC:
            raise SyclToolError(
                f"{item.label} was compiled by icpx with -flto, so only icpx can link it. "
                "Compile it without -flto, or with sycl-c++."
            )
        if not head.startswith(elf.MAGIC):
            raise SyclToolError(f"{item.label} is not an object, archive, library or program.")
        with reading(item.label):
            parsed = elf.Elf(item.view)
            if parsed.machine != elf.EM_X86_64:
                raise FormatError(f"it is for another architecture (ELF machine {parsed.machine})")
            for name, section in parsed.sections:
                if (
                    section.offset + section.size > item.view.size
                    and section.type != elf.SHT_NOBITS
                ):
                    item.view.window(section.offset, section.size, f"its section {name}")
        return cls(item, parsed)

    @classmethod
    def at(cls, path: Path) -> "Binary":
        return cls.open(Input(str(path), None, View.of_file(str(path))))

    @property
    def label(self) -> str:
        return self.input.label

    @cached_property
    def notes(self) -> list[notes.Note]:
        with reading(self.label):
            return notes.read(self.elf)

    @cached_property
    def parts(self) -> list[Part]:
        by_part = {digest: note for note in self.notes for digest in note.parts}
        with reading(self.label):
            named = (entry for entry in self.elf.sections if entry[0].startswith(_DEVICE_PREFIXES))
            found = [part for entry in named for part in self._parts_in(*entry)]
        for part in found:
            # A note's digests are checksums too: they show damage that still parses.
            if part.digest not in by_part and self._is_all_ours(found):
                with reading(self.label):
                    raise FormatError(f"its device part for {part.target.name} is damaged")
        return [replace(part, note=by_part.get(part.digest)) for part in found]

    @property
    def sycl_parts(self) -> list[Part]:
        return [part for part in self.parts if part.target.language == SYCL]

    def with_parts(self, parts: list[Part]) -> "Binary":
        """Returns the same file, as a link sees it that has renamed kernels."""
        changed = replace(self)
        vars(changed).update(vars(self), parts=parts)
        return changed

    def _is_all_ours(self, parts: list[Part]) -> bool:
        return len(parts) == sum(len(note.parts) for note in self.notes)

    def _parts_in(self, name: str, section: Section) -> Iterator[Part]:
        prelinked = name.startswith(PRELINKED_PREFIX)
        name = name.removeprefix(PRELINKED_PREFIX)
        if not is_device_section(name, section) or name.startswith(_HOST_BUNDLE):
            return
        data = self.elf.data(section)
        if name == OFFLOADING_SECTION:
            for entry in offload_binary.read_all(data):
                yield Part(entry.target, entry.image, self.label, entry, prelinked=prelinked)
        else:
            target = Target.from_bundle_id(name.removeprefix(BUNDLE_PREFIX))
            for piece in split(data):
                yield Part(target, piece, self.label, prelinked=prelinked)

    @cached_property
    def host_symbols(self) -> list[ElfSymbol]:
        with reading(self.label):
            return self.elf.symbols()

    @property
    def host_needs(self) -> list[str]:
        with reading(self.label):
            return self.elf.undefined()

    @cached_property
    def host_definitions(self) -> list[str]:
        """Returns the symbols by which a link can ask for this object, strong ones first."""
        exported = (s for s in self.host_symbols if s.defined and s.binding != elf.STB_LOCAL)
        return [symbol.name for symbol in sorted(exported, key=lambda symbol: symbol.weak)]

    @property
    def dynamic_definitions(self) -> set[str]:
        return self.elf.dynamic_names().difference(self.elf.undefined(elf.SHT_DYNSYM))

    @cached_property
    def listed_device_symbols(self) -> set[str]:
        """Returns the symbols that the device code defines, from the list that survives into a
        shared library.
        """
        entries = os.fsdecode(self.elf.contents(SYMBOLS_SECTION)).split("\0")
        return {entry.partition(".")[2] for entry in entries if entry}


def is_device_section(name: str, section: elf.Section) -> bool:
    """Says whether a section holds device code that is still to be linked.

    Finished images have such names too, but are loaded with the program.
    """
    named_so = name.startswith(BUNDLE_PREFIX) or name == OFFLOADING_SECTION
    return named_so and not section.flags & elf.SHF_ALLOC


def device_sections(parts: Sequence[Part], host_triple: str = HOST_TRIPLE) -> list[elf.NewSection]:
    """Returns the sections that make a host object fat, as DPC++'s own tools write them."""
    sections = []
    bundled = [part for part in parts if not part.wrapper]
    for target in dict.fromkeys(part.target for part in bundled):
        data = b"".join(part.data for part in bundled if part.target == target)
        sections.append(elf.NewSection(BUNDLE_PREFIX + target.bundle_id, data, elf.SHF_EXCLUDE))
    if bundled:
        sections.append(elf.NewSection(_HOST_BUNDLE + host_triple, b"\0", elf.SHF_EXCLUDE))
    if wrapped := b"".join(part.wrapper.whole for part in parts if part.wrapper):
        kind, alignment = offload_binary.SECTION_TYPE, offload_binary.ALIGNMENT
        sections.append(
            elf.NewSection(OFFLOADING_SECTION, wrapped, elf.SHF_EXCLUDE, kind, alignment)
        )
    listed = []
    for part in parts:
        if part.target.language == SYCL:
            listed += [(part.target, name) for name in part.defines]
    return [*sections, symbols_section(listed)] if listed else sections


def symbols_section(symbols: Iterable[tuple[Target, str]]) -> elf.NewSection:
    listed = "".join(f"{target.bundle_id}.{name}\0" for target, name in symbols)
    return elf.NewSection(SYMBOLS_SECTION, os.fsencode(listed))


def carrier(parts: Sequence[Part], host_triple: str = HOST_TRIPLE) -> bytes:
    """Returns a fat object with no host code, which is how drivers take device code."""
    return elf.with_sections(elf.empty_object(), device_sections(parts, host_triple))


def host_part(binary: Binary) -> bytes:
    def is_ours(name: str, section: elf.Section) -> bool:
        stored = is_device_section(name.removeprefix(PRELINKED_PREFIX), section)
        return stored or name in (SYMBOLS_SECTION, NOTES_SECTION)

    return binary.elf.without(is_ours)

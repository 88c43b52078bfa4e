"""All that differs by linker: how each says which files and archive members it took."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple


class Entry(NamedTuple):
    """A file that a linker has taken, or one member of an archive."""

    # The real path of the file or the archive.
    path: str
    member: str | None


class Linker:
    """GNU ld, and any linker that talks like it."""

    name = "bfd"
    # Whether `taken` reads the map.
    needs_map = False
    # Whether it takes members on behalf of later libraries, which a trial link then needs too.
    looks_ahead = False
    can_map_partial_link = True
    tells_optimized_members = True
    can_insert_sections = True
    # Keeps a section to which only its bounds refer.
    keep_bounded: tuple[str, ...] = ()

    def taken(self, trace: str, link_map: str) -> list[Entry]:
        return [entry for line in trace.split("\n") for entry in _entry(line)]

    def definitions(self, said: str, link_map: str) -> set[tuple[str, str]]:
        """Returns the member and the symbol in each line that --trace-symbol prints for a
        definition.
        """
        pattern = r"\(([^()\n]*)\)(?: \(symbol from plugin\))?: definition of (.*)"
        return set(re.findall(pattern, said))

    # These two choose a second try at a link that has failed. No success hangs on them.
    def misses_sycl(self, said: str) -> bool:
        return "sycl::" in said or "_ZN4sycl" in said or "_ZNK4sycl" in said

    def wants_fixed_address(self, said: str) -> bool:
        return "recompile with -fPI" in said


class Gold(Linker):
    name = "gold"
    needs_map = True
    can_insert_sections = False

    def taken(self, trace: str, link_map: str) -> list[Entry]:
        """Returns the files and members that gold took, from its trace and its link map.

        The trace alone omits members that go to link-time optimization.
        """
        members = link_map.partition("\nDiscarded input sections")[0].partition("\nMemory map")[0]
        rows = re.findall(r"^(\S.*?\([^()]*\))(?: |$)", members, re.MULTILINE)
        mapped = Counter(entry for row in rows for entry in _entry(row))
        traced = super().taken(trace, link_map)
        return [*traced, *(mapped - Counter(traced)).elements()]


class Lld(Linker):
    name = "lld"
    keep_bounded = ("-Wl,-z,nostart-stop-gc",)


class Mold(Linker):
    """mold, whose traces list every member, taken or not."""

    name = "mold"
    needs_map = looks_ahead = True
    can_map_partial_link = tells_optimized_members = can_insert_sections = False

    def taken(self, trace: str, link_map: str) -> list[Entry]:
        rows = re.findall(r"^ *0x\w+ +\d+ +\d+ +(.+?):\([^()]*\)$", link_map, re.MULTILINE)
        return [entry for row in dict.fromkeys(rows) for entry in _entry(row)]

    def definitions(self, said: str, link_map: str) -> set[tuple[str, str]]:
        mapped = set(link_map.split())
        return {found for found in super().definitions(said, link_map) if found[1] in mapped}


GNU_LD, MOLD = Linker(), Mold()


def named(option: str) -> Linker:
    """Returns the linker for a value of -fuse-ld= or --ld-path=."""
    name = os.path.basename(option)
    return next((linker for linker in (MOLD, Gold(), Lld()) if linker.name in name), GNU_LD)


def behind(trace: str, presumed: Linker) -> Linker:
    """Returns the linker that really wrote this trace.

    Another may stand in for ld, through -B or `mold -run`.
    """
    return MOLD if trace.startswith("trace: ") else presumed


def refuses_listing(said: str) -> bool:
    """Says whether --dependency-file was refused, as by binutils before 2.35."""
    return "dependency-file" in said


def opened(said: str) -> list[str]:
    """Returns the files that GNU ld or gold has opened, from what --verbose prints."""
    return re.findall(r"[Aa]ttempt to open (.*) succeeded$", said, re.MULTILINE)


def _entry(text: str) -> Iterator[Entry]:
    """Reads any of `file`, `(archive)member` and `archive(member)`. Names may hold brackets too."""
    if os.path.isfile(text):
        yield Entry(os.path.realpath(text), None)
        return
    for bracket in re.finditer(r"[()]", text):
        at = bracket.start()
        if bracket[0] == ")" and text[0] == "(" and os.path.isfile(text[1:at]):
            yield Entry(os.path.realpath(text[1:at]), text[at + 1 :])
            return
        if bracket[0] == "(" and text[-1] == ")" and os.path.isfile(text[:at]):
            yield Entry(os.path.realpath(text[:at]), text[at + 1 : -1])
            return

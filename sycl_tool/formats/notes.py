"""What a compile tells later links: one line of JSON for each source, in the `.sycl_tool` section.

Linkers concatenate the lines. Users store these files, so every released format must stay readable.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from sycl_tool.errors import FormatError
from sycl_tool.formats.elf import Elf, NewSection
from sycl_tool.formats.inputs import NOTES_SECTION

FORMAT = 1


class Note(NamedTuple):
    # Digests of the device parts that this note is about.
    parts: list[str]
    # Options for their device link, each with its values.
    link_options: list[list[str]]
    # Only where no link can rename the kernels. From a name's digest to two more: of the place
    # where the kernel is written, and of the compile if it is that compile's own, else "".
    kernels: Mapping[str, tuple[str, str]] = {}
    # A stored object may lack any of the rest.
    # If DPC++ compiled the host code in another compiler's place: the symbols whose types the two
    # lay out differently, each with what differs.
    disputed: Mapping[str, str] = {}
    # The id of the reason for which DPC++ compiled the host code.
    fell_back: str = ""
    # From a kernel name's digest to a short name, and the file and line of its launch.
    launches: Mapping[str, tuple[str, str, int]] = {}
    # The symbol of the host code's table of kernels, and the offset of each entry in that.
    table: str = ""
    entries: Sequence[int] = ()


def digest(data: bytes | str) -> str:
    return hashlib.sha256(os.fsencode(data)).hexdigest()[:24]


def section(notes: Iterable[Note]) -> NewSection:
    lines = (json.dumps({"format": FORMAT, **note._asdict()}) + "\n" for note in notes)
    return NewSection(NOTES_SECTION, "".join(lines).encode())


def read(elf: Elf) -> list[Note]:
    return [_parse(line) for line in elf.contents(NOTES_SECTION).splitlines()]


def _parse(line: bytes) -> Note:
    try:
        fields = json.loads(line)
        if fields["format"] != FORMAT:
            raise FormatError(
                f"its {NOTES_SECTION} section has format version {fields['format']}, "
                "which needs a newer sycl-tool"
            )
        return Note(
            [str(part) for part in fields["parts"]],
            [[str(option[0]), *map(str, option[1:])] for option in fields["link_options"]],
            {name: (str(place), str(owner)) for name, (place, owner) in fields["kernels"].items()},
            {name: str(cause) for name, cause in fields.get("disputed", {}).items()},
            str(fields.get("fell_back", "")),
            {
                key: (str(n), str(f), int(at))
                for key, (n, f, at) in fields.get("launches", {}).items()
            },
            str(fields.get("table", "")),
            [int(offset) for offset in fields.get("entries", [])],
        )
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise FormatError(f"its {NOTES_SECTION} section is corrupt") from None

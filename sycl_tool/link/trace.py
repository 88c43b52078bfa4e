"""Reads what bfd, gold, lld and mold say of the files and archive members that they took."""

import os
import re
from collections.abc import Iterator
from functools import cache

# A whole file has no member.
Entry = tuple[str, str | None]
MOLD_TRACE = "trace: "
_MOLD_MAP_ROW = re.compile(r"^ *0x\w+ +\d+ +\d+ +(.+?):\([^()]*\)$", re.MULTILINE)
_GOLD_MAP_ROW = re.compile(r"^(\S.*?\([^()]*\))(?: |$)", re.MULTILINE)
_real = cache(os.path.realpath)


def from_trace(output: str) -> list[Entry]:
    return [entry for line in output.split("\n") for entry in _entry(line)]


def from_mold_map(text: str) -> list[Entry]:
    """mold's trace lists every member, taken or not."""
    return [entry for name in dict.fromkeys(_MOLD_MAP_ROW.findall(text)) for entry in _entry(name)]


def from_gold_map(text: str) -> list[Entry]:
    """gold's trace leaves out the members that it hands to link-time optimization."""
    members = text.partition("\nDiscarded input sections")[0].partition("\nMemory map")[0]
    return [entry for name in _GOLD_MAP_ROW.findall(members) for entry in _entry(name)]


def definitions(said: str) -> set[tuple[str, str]]:
    """The member and the symbol in each line that --trace-symbol prints for a definition."""
    return set(re.findall(r"\(([^()\n]*)\)(?: \(symbol from plugin\))?: definition of (.*)", said))


def _entry(text: str) -> Iterator[Entry]:
    """Any of `file`, `(archive)member` and `archive(member)`. Names may hold brackets too."""
    if os.path.isfile(text):
        yield _real(text), None
        return
    for bracket in re.finditer(r"[()]", text):
        at = bracket.start()
        if bracket[0] == ")" and text[0] == "(" and os.path.isfile(text[1:at]):
            yield _real(text[1:at]), text[at + 1 :]
            return
        if bracket[0] == "(" and text[-1] == ")" and os.path.isfile(text[:at]):
            yield _real(text[:at]), text[at + 1 : -1]
            return

"""Reads compilers' messages, so that what two passes both say is shown once."""

import os
import re
from collections.abc import Callable
from typing import NamedTuple

from sycl_tool.formats.layouts import Place

_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_HEADLINE = re.compile(r"(.+?):(\d+):(?:\d+:)? (warning|remark|(?:fatal )?error): (.*)")
# It ends with the note on the attribute, and that note's excerpt.
_LAUNCH = re.compile(
    r"^(?:In file included from <built-in>.*\n)*.*warning: .*__sycl_tool_launch(?s:.*?)"
    r"note: .*from 'diagnose_if'.*\n(?:(?:\x1b\[\d+m)* +\d* \|.*\n)*",
    re.MULTILINE,
)
_CORE_INCLUDE = re.compile(rb"(?m)^(In file included)? +from .*/sycl_core\.hpp.*\n")
_CONTEXT = re.compile(r"In file included from| {2,}from |\S.*: (In|At) |\S.*:\d+:   \w")
_CALLER = re.compile(r"^(.+?):(\d+):\d+: note: in instantiation", re.MULTILINE)


class Headline(NamedTuple):
    file: str
    line: int
    kind: str
    text: str

    @property
    def place(self) -> tuple[str, int]:
        return os.path.normpath(self.file), self.line


def plain(messages: str) -> str:
    return _COLOUR.sub("", messages)


def _headline(line: str) -> Headline | None:
    match = _HEADLINE.match(plain(line))
    return Headline(match[1], int(match[2]), match[3], match[4]) if match else None


def headlines(messages: str) -> list[Headline]:
    return [headline for headline in map(_headline, messages.splitlines()) if headline]


def errors(messages: str) -> list[Headline]:
    return [headline for headline in headlines(messages) if headline.kind.endswith("error")]


def without_core(messages: bytes) -> bytes:
    """Takes the header that reads SYCL's core out of the chains of includes. It is temporary."""
    return _CORE_INCLUDE.sub(b"", messages)


def launches(messages: str) -> dict[int, list[Place]]:
    """Returns the call sites that lead to each kernel launch, innermost first.

    They are read from the device pass's warnings. The key is the hash of the kernel's name.
    """
    found = {}
    for text in map(plain, _LAUNCH.findall(messages)):
        if name := re.search(r"show_callers<(\d+)", text):
            found[int(name[1])] = [Place(f, int(n), 0) for f, n in _CALLER.findall(text)]
    return found


def without_launches(messages: str) -> str:
    """Returns the messages without the warnings of include/sycl_tool/describe.hpp.

    Clang's count of warnings is removed too, since it includes them.
    """
    rest, count = _LAUNCH.subn("", messages)
    return re.sub(r"(?m)^\d+ warnings? (generated.\n|and )", "", rest) if count else rest


def only_in(device: str, host: str) -> str:
    """Returns the device pass's warnings about lines of which the host pass said nothing."""
    seen = {headline.place for headline in headlines(host)}

    def is_repeated(headline: Headline) -> bool:
        was_seen = headline.place in seen
        seen.add(headline.place)
        return was_seen or headline.file == "<command line>"

    return re.sub(r"(?m)^\d+ warnings? generated.*\n", "", without(device, is_repeated))


def without(messages: str, is_unwanted: Callable[[Headline], bool]) -> str:
    """Drops these messages, each with the lines that lead to it and its notes."""
    kept: list[str] = []
    context: list[str] = []
    showing = True
    for line in messages.splitlines(keepends=True):
        if _CONTEXT.match(plain(line)):
            context.append(line)
            continue
        if headline := _headline(line):
            showing = not is_unwanted(headline)
        if showing:
            kept += [*context, line]
        context = []
    return "".join(kept)

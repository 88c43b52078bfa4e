"""Reads compilers' messages, so that what two passes both say is shown once."""

import os
import re
from typing import NamedTuple

_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_HEADLINE = re.compile(r"(.+?):(\d+):(?:\d+:)? (warning|remark|(?:fatal )?error): (.*)")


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


def errors(messages: str) -> list[Headline]:
    found = map(_headline, messages.splitlines())
    return [headline for headline in found if headline and headline.kind.endswith("error")]


def only_in(device: str, host: str) -> str:
    """The device pass's warnings about lines of which the host pass said nothing."""
    seen = {headline.place for headline in map(_headline, host.splitlines()) if headline}
    kept: list[str] = []
    context: list[str] = []
    showing = True
    for line in device.splitlines(keepends=True):
        if plain(line).startswith("In file included from"):
            context.append(line)
            continue
        if headline := _headline(line):
            showing = headline.place not in seen
            seen.add(headline.place)
        if showing and not re.match(r"\d+ warnings? generated", plain(line)):
            kept += [*context, line]
        context = []
    return "".join(kept)

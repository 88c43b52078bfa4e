"""Reads a preprocessor's output under -dD -dI, as a tree of the files that it entered."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

# It starts with a literal and looks back for the line's start, which is far faster than with `^`.
_MARKER = re.compile(r'# (?<![^\n]# )(\d+) "([^"\\]*(?:\\.[^"\\]*)*)"([ \d]*)$', re.MULTILINE)
_INCLUDE = re.compile(r'#include(?:_next)? *([<"].*?[>"])(?: /\*.*)?$')
_MACRO = re.compile(r"^#(?:define|undef) (\w+).*", re.MULTILINE)
_DIRECTIVE = re.compile(r"^#.*", re.MULTILINE)
_CODE = re.compile(r"^[ \t]*[^#\s]", re.MULTILINE)


class Text(NamedTuple):
    """A stretch of one file, between two line markers."""

    # `#line` can make this another name than the file's.
    path: str
    first_line: int
    text: str

    @property
    def is_source(self) -> bool:
        """Says whether this text is from a file, and not the compiler's or the command line's
        macros.
        """
        return not self.path.startswith("<") or self.path == "<stdin>"

    def lines(self) -> Iterator[tuple[int, str]]:
        numbered = enumerate(self.text.split("\n")[1:], self.first_line)
        return ((number, line.strip()) for number, line in numbered if line.strip())


@dataclass(eq=False)
class File:
    path: str
    is_system: bool
    # Its text, and the files that it includes, in order.
    parts: list["Text | File"] = field(default_factory=list)
    # False if the output ends inside this file.
    is_complete: bool = False

    def walk(self) -> Iterator["File"]:
        return (part for part in self._in_order if isinstance(part, File))

    def texts(self) -> Iterator[Text]:
        """Yields its own text and that of the files which it includes, in order."""
        return (part for part in self._in_order if isinstance(part, Text))

    @cached_property
    def _in_order(self) -> list["Text | File"]:
        found: list[Text | File] = [self]
        for part in self.parts:
            found += part._in_order if isinstance(part, File) else [part]
        return found

    @property
    def has_code(self) -> bool:
        """Says whether the file itself gave the compiler anything but directives."""
        return any(isinstance(part, Text) and _CODE.search(part.text) for part in self.parts)

    @property
    def is_real(self) -> bool:
        return not self.path.startswith("<")


def parse(output: str) -> File:
    """Returns the main file. What the command line includes or defines comes first in it."""
    pieces = _MARKER.split(output)[1:]
    stack = [File(_unescaped(pieces[1]) if pieces else "", False)]
    for line, quoted, flags, text in zip(*(pieces[i::4] for i in range(4)), strict=True):
        path = _unescaped(quoted)
        if "1" in flags:
            stack.append(File(path, "3" in flags))
            stack[-2].parts.append(stack[-1])
        elif "2" in flags and len(stack) > 1:
            stack.pop().is_complete = True
        stack[-1].parts.append(Text(path, int(line), text))
    return stack[0]


def stretches(output: str) -> Iterator[tuple[int, Text]]:
    """Yields the text between each two line markers, after its position in the output."""
    markers = list(_MARKER.finditer(output))
    ends = [marker.start() for marker in markers[1:]] + [len(output)]
    for marker, end in zip(markers, ends, strict=False):
        yield marker.end(), Text(_unescaped(marker[2]), int(marker[1]), output[marker.end() : end])


def included_name(line: str) -> str | None:
    """Returns the name in an include directive, with its quotes or brackets."""
    match = _INCLUDE.match(line)
    return match[1] if match else None


def macro_name(line: str) -> str | None:
    match = _MACRO.match(line)
    return match[1] if match else None


def macro_changes(text: str) -> dict[str, str]:
    """Returns the last #define or #undef of each macro."""
    return {match[1]: match[0].rstrip() for match in _MACRO.finditer(text)}


def code_of(texts: Iterable[Text]) -> str:
    """Returns the text without its directives and without any white space."""
    return "".join("".join(_DIRECTIVE.sub("", text.text).split()) for text in texts)


def has_code(text: str) -> bool:
    return bool(_CODE.search(text))


def _unescaped(path: str) -> str:
    """Undoes the escapes in a line marker's path. Clang writes what is not ASCII in octal."""
    if "\\" not in path:
        return path

    def character(match: re.Match[bytes]) -> bytes:
        return bytes([int(match[1], 8)]) if len(match[1]) == 3 else match[1]

    return os.fsdecode(re.sub(rb"\\([0-3][0-7]{2}|.)", character, os.fsencode(path)))

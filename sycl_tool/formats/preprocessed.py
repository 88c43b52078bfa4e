"""Reads a preprocessor's output under -dD -dI, as a tree of the files that it entered."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import NamedTuple

# It starts with a literal and looks back for the line's start, which is far faster than with `^`.
_MARKER = re.compile(r'# (?<![^\n]# )(\d+) "([^"\\]*(?:\\.[^"\\]*)*)"([ \d]*)$', re.MULTILINE)
_ENTERS_OR_LEAVES = re.compile(r'" ([12])([ 34]*)\n')
# These two start with a literal for the same reason. A stretch begins with its marker's line end.
_MACRO = re.compile(r"\n(#(?:define|undef) (\w+).*)")
_DIRECTIVE = re.compile(r"\n#.*")
_ONLY_WORDS = re.sub(rb"\W", b" ", bytes(range(256)))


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

    @property
    def is_command_line(self) -> bool:
        return self.path in ("<command-line>", "<command line>")

    def lines(self) -> Iterator[tuple[int, str]]:
        numbered = enumerate(self.text.split("\n")[1:], self.first_line)
        return ((number, line.strip()) for number, line in numbered if line.strip())


class File:
    """One visit to a file. Most are the toolchain's, so nothing is worked out until it is used."""

    def __init__(
        self, output: str, visits: list["File"], path: str, flags: str, start: int
    ) -> None:
        self.path = path
        self.is_system = "3" in flags
        self.children: list[File] = []
        # Where it lies in the output, with all that it includes.
        self.start, self.end = start, len(output)
        self._output, self._visits, self._number = output, visits, len(visits)
        visits.append(self)

    def walk(self) -> list["File"]:
        """Returns itself and all that it includes, in order."""
        last = self
        while last.children:
            last = last.children[-1]
        return self._visits[self._number : last._number + 1]

    def holds(self, other: "File") -> bool:
        return self.start <= other.start < self.end

    @property
    def is_real(self) -> bool:
        return not self.path.startswith("<")

    @property
    def gaps(self) -> list[tuple[int, str]]:
        """Returns its own output around its includes, each piece after its position."""
        starts = [self.start, *(child.end for child in self.children)]
        ends = [*(child.start for child in self.children), self.end]
        return [(start, self._output[start:end]) for start, end in zip(starts, ends, strict=True)]

    @property
    def own_output(self) -> str:
        return "\n" + "".join(gap for _, gap in self.gaps)

    @property
    def parts(self) -> Iterator["Text | File"]:
        """Yields its text, and the files that it includes, in order."""
        for (_, gap), child in zip_longest(self.gaps, self.children):
            yield from (text for _, text in stretches(gap))
            if child:
                yield child

    @property
    def own_texts(self) -> list[Text]:
        return [part for part in self.parts if isinstance(part, Text)]


def parse(output: str) -> File:
    """Returns the main file. What the command line includes or defines comes first in it."""
    visits: list[File] = []
    first = _MARKER.search(output)
    stack = [File(output, visits, _unescaped(first[2]) if first else "", "", 0)]
    for flag in _ENTERS_OR_LEAVES.finditer(output):
        start = output.rfind("\n", 0, flag.start()) + 1
        if not output.startswith("# ", start):
            continue
        if flag[1] == "1":
            path = _unescaped(output[output.index('"', start) + 1 : flag.start()])
            stack.append(File(output, visits, path, flag[2], start))
            stack[-2].children.append(stack[-1])
        elif len(stack) > 1:
            stack.pop().end = start
    return stack[0]


def stretches(output: str) -> Iterator[tuple[int, Text]]:
    """Yields the text between each two line markers, after its position in the output."""
    markers = list(_MARKER.finditer(output))
    ends = [marker.start() for marker in markers[1:]] + [len(output)]
    for marker, end in zip(markers, ends, strict=False):
        yield marker.end(), Text(_unescaped(marker[2]), int(marker[1]), output[marker.end() : end])


def macro_name(line: str) -> str | None:
    match = _MACRO.match("\n" + line)
    return match[2] if match else None


def macro_lines(text: str) -> list[str]:
    return [line for line, _ in _MACRO.findall(text)]


def macro_changes(text: str) -> dict[str, str]:
    """Returns the last #define or #undef of each macro."""
    return {name: line.rstrip() for line, name in _MACRO.findall(text)}


def code_of(texts: Iterable[Text]) -> str:
    """Returns the text without its directives and without any white space."""
    return "".join("".join(_DIRECTIVE.sub("", text.text).split()) for text in texts)


def without_directives(text: str) -> str:
    return _DIRECTIVE.sub("", text)


def words(text: bytes) -> set[str]:
    return set(text.translate(_ONLY_WORDS).decode().split())


def _unescaped(path: str) -> str:
    """Undoes the escapes in a line marker's path. Clang writes what is not ASCII in octal."""
    if "\\" not in path:
        return path

    def character(match: re.Match[bytes]) -> bytes:
        return bytes([int(match[1], 8)]) if len(match[1]) == 3 else match[1]

    return os.fsdecode(re.sub(rb"\\([0-3][0-7]{2}|.)", character, os.fsencode(path)))

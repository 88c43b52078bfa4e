"""What a source has before it includes SYCL, and whether SYCL can be read ahead of that."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from sycl_tool.cmdline.command import words_of
from sycl_tool.compile.passes.commands import Pass
from sycl_tool.compile.precompiled.survey import Survey
from sycl_tool.dpcpp.hooks import OVERLAY
from sycl_tool.workspace import Workspace

_REACHED, _STOP = "__sycl_tool_reached", "__sycl_tool_stops_here"
# An attribute, a namespace or a header. The predefined macros are all in capitals.
_SYCL_IN_CODE = re.compile(r"sycl_(device|kernel|global|external)|__sycl_detail__|\bsycl ?::")
_SYCL_IN_SOURCE = re.compile(rb"SYCL_EXTERNAL|__SYCL_DEVICE_ONLY__|sycl[/.:]")
_MARKER = re.compile(r'^# (\d+) "((?:\\.|[^"\\])*)"([ \d]*)$', re.MULTILINE)
_LITERAL = re.compile(r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'""")
_CHANGE = re.compile(r"^#(?:define|undef) (\w+)", re.MULTILINE)
_CONDITION = re.compile(r"^[ \t]*#[ \t]*(?:el)?if\w*((?:\\\r?\n|.)*)", re.MULTILINE)
# The standard library, DPC++'s wrappers of it, and our stand-in for SYCL's header.
_LIBRARY = re.compile(r"/c\+\+/|/sycl/stl_wrappers/|/stop/sycl/sycl\.hpp$")
# These reach into whatever follows them.
_LASTING_PRAGMA = re.compile(
    r"^#pragma (pack|STDC|float_control|omp (begin )?declare target"
    r"|(GCC|clang) (optimize|target|visibility|poison|attribute|fp|section))",
    re.MULTILINE,
)
# C's abs(int) takes a double too, until a C++ header adds the overload.
_OVERLOADED_LATER = re.compile(r"(?<![\w:.>])abs *\(")


class Prelude(NamedTuple):
    # The output of -E -dD, up to where the source includes SYCL, or all of it.
    text: str
    reaches_sycl: bool
    failed: bool
    # If asked for, every file that the source reads, with SYCL's own header left out.
    later_files: Sequence[str] = ()

    @classmethod
    def of(cls, workspace: Workspace, run: Pass, source: str, *, whole: bool = False) -> "Prelude":
        arguments = [*stopping_at_sycl(run).options, *words_of(run.preprocessor)]
        arguments += ["-w", "-E", "-dD", *(["-D__SYCL_TOOL_GOES_ON"] if whole else [])]
        arguments += ["-x", "c++", source]
        said = workspace.run([*run.program, *workspace.shortened(arguments)], own_includes=True)
        before, reached, _ = said.output.partition(_REACHED)
        later = cls(said.output, True, False).files(system_headers=True) if whole else ()
        return cls(before, bool(reached), bool(said.code) and not reached, later)

    @property
    def includes_sycl(self) -> bool:
        """Also by one of its smaller headers, such as <sycl/detail/core.hpp>."""
        return self.reaches_sycl or "/sycl/detail/kernel_desc.hpp" in self.text

    def files(self, *, system_headers: bool) -> list[str]:
        entered = (m for m in _MARKER.finditer(self.text) if "1" in m[3] and m[2][:1] != "<")
        listed = (_unescaped(m[2]) for m in entered if system_headers or "3" not in m[3])
        return list(dict.fromkeys(path.removeprefix("./") for path in listed))

    def mentions_sycl(self, wrappers: str) -> bool:
        """DPC++'s `wrappers` of the standard headers declare device functions, and define none."""
        if self.reaches_sycl:
            return True
        pieces = _MARKER.split(self.text)[1:]
        for path, text in zip(pieces[1::4], pieces[3::4], strict=True):
            if "sycl" in text and not path.startswith(("<", wrappers)):
                if _SYCL_IN_CODE.search(re.sub(r"^#.*", "", text, flags=re.MULTILINE)):
                    return True
            elif "/sycl/" in path and path.startswith(wrappers) and not _is_wrapper(path):
                return True
        return False


def mention_sycl(paths: Iterable[str], wrappers: str) -> bool:
    """Looks also into the branches that a pass did not take."""
    own = (path for path in paths if not path.startswith(wrappers) and os.path.isfile(path))
    return any(_SYCL_IN_SOURCE.search(Path(path).read_bytes()) for path in own)


def stopping_at_sycl(run: Pass) -> Pass:
    return run._replace(options=["-isystem", str(OVERLAY / "stop"), *run.options])


def has_stopped(messages: str) -> bool:
    return _STOP in messages


def _is_wrapper(path: str) -> bool:
    return "/stl_wrappers/" in path or "/__spirv/" in path or "defines" in os.path.basename(path)


def has_line(preprocessed: str, place: tuple[str, int]) -> bool:
    """Whether the preprocessor let anything of a line through."""
    pieces = _MARKER.split(preprocessed)[1:]
    for first, path, text in zip(pieces[::4], pieces[1::4], pieces[3::4], strict=True):
        if os.path.normpath(_unescaped(path)) == place[0] and place[1] >= int(first):
            lines = text.split("\n")[1:]
            if any(line.strip() for line in lines[place[1] - int(first) :][:1]):
                return True
    return False


def _unescaped(path: str) -> str:
    """Clang writes what is not ASCII in octal."""

    def character(match: re.Match[bytes]) -> bytes:
        return bytes([int(match[1], 8)]) if len(match[1]) == 3 else match[1]

    return os.fsdecode(re.sub(rb"\\([0-3][0-7]{2}|.)", character, os.fsencode(path)))


class _Stretch(NamedTuple):
    path: str
    text: str
    # The last line of the file that has been read by the end of this stretch, or None for all.
    read_to: int | None


def allows_sycl_first(preprocessed: str, survey: Survey) -> bool:
    """`preprocessed` is the output of -E -dD, up to where the source includes SYCL."""
    stretches = list(_own_stretches(preprocessed, set(survey.files)))
    text = "\n".join(stretch.text for stretch in stretches)
    code = _LITERAL.sub(" ", re.sub(r"^#.*", "", text, flags=re.MULTILINE))
    if _LASTING_PRAGMA.search(text) or _OVERLOADED_LATER.search(code):
        return False
    if code.count("{") != code.count("}"):
        return False
    if (changed := set(_CHANGE.findall(text))) and changed & survey.words:
        return False
    names = set(re.findall(r"\w+", code))
    for path, read_to in {stretch.path: stretch.read_to for stretch in stretches}.items():
        if os.path.isfile(path):
            lines = os.fsdecode(Path(path).read_bytes()).split("\n")[:read_to]
            names.update(re.findall(r"\w+", " ".join(_CONDITION.findall("\n".join(lines)))))
    # Names that are plain words here, and would be SYCL's macros with SYCL first.
    return not (names & survey.macros) - set(_CHANGE.findall(preprocessed))


def _own_stretches(preprocessed: str, sycl_files: set[str]) -> Iterator[_Stretch]:
    """Leaves out the standard library and SYCL's own headers, which may come in any order."""
    pieces = _MARKER.split(preprocessed)[1:]
    stack: list[tuple[str, bool]] = []
    for line, quoted, flags, text in zip(*(pieces[i::4] for i in range(4)), strict=True):
        path = _unescaped(quoted)
        if "2" in flags and stack:
            finished, standard = stack.pop()
            if not standard:
                yield _Stretch(finished, "", None)
        if "1" not in flags and stack:
            stack.pop()
        within_standard = bool(stack) and stack[-1][1] and not stack[-1][0].startswith("<")
        is_library = "3" in flags and bool(_LIBRARY.search(path))
        standard = within_standard or is_library or path in sycl_files or path.startswith("<")
        stack.append((path, standard))
        if not standard:
            yield _Stretch(path, text, int(line) + text.count("\n") - 1)

"""Decides whether <sycl/sycl.hpp> can be read first, ahead of what a source has before it."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sycl_tool.compile.precompiled.survey import Survey

REACHED = "__sycl_tool_reached"
_MARKER = re.compile(r'^# (\d+) "((?:\\.|[^"\\])*)"([ \d]*)$', re.MULTILINE)
_LITERAL = re.compile(r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'""")
_CHANGE = re.compile(r"^#(?:define|undef) (\w+)", re.MULTILINE)
_CONDITION = re.compile(r"^[ \t]*#[ \t]*(?:el)?if\w*((?:\\\r?\n|.)*)", re.MULTILINE)
# These reach into whatever follows them.
_LASTING_PRAGMA = re.compile(
    r"^#pragma (pack|STDC|float_control|omp (begin )?declare target"
    r"|(GCC|clang) (optimize|target|visibility|poison|attribute|fp|section))",
    re.MULTILINE,
)
# C's abs(int) takes a double too, until a C++ header adds the overload.
_OVERLOADED_LATER = re.compile(r"(?<![\w:.>])abs *\(")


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
    return not (names & survey.macros.keys()) - set(_CHANGE.findall(preprocessed))


def _own_stretches(preprocessed: str, sycl_files: set[str]) -> Iterator[_Stretch]:
    """Leaves out the standard library and SYCL's own headers, which may come in any order."""
    pieces = _MARKER.split(preprocessed)[1:]
    stack: list[tuple[str, bool]] = []
    for line, quoted, flags, text in zip(*(pieces[i::4] for i in range(4)), strict=True):
        path = re.sub(r"\\(.)", r"\1", quoted)
        if "2" in flags and stack:
            finished, standard = stack.pop()
            if not standard:
                yield _Stretch(finished, "", None)
        if "1" not in flags and stack:
            stack.pop()
        within_standard = bool(stack) and stack[-1][1] and not stack[-1][0].startswith("<")
        is_library = "3" in flags and ("/c++/" in path or path.endswith("/stop/sycl/sycl.hpp"))
        standard = within_standard or is_library or path in sycl_files or path.startswith("<")
        stack.append((path, standard))
        if not standard:
            yield _Stretch(path, text, int(line) + text.count("\n") - 1)

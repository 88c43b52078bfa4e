"""Finds out whether a source means the same if SYCL's core is read ahead of it.

That holds if only macros and standard headers stand before its include of SYCL. Every such source
is then compiled in that order, with a precompiled header or not, so the cache changes no object.
"""

import os
import re
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from sycl_tool import disk_cache, files
from sycl_tool.compile.scan.scan import Origin, Scan, real_path, written_words
from sycl_tool.dpcpp.header_index.index import Index
from sycl_tool.formats import preprocessed
from sycl_tool.formats.layouts import Place
from sycl_tool.formats.preprocessed import File, Text
from sycl_tool.reasons import Reason, Why

NAME = "sycl_core.hpp"
_HARMLESS = re.compile(r"#include|#pragma (once|(GCC|clang) (diagnostic|system_header))")
_ANGLED = re.compile(r"#include(?:_next)? *<(.*?)>")
# A condition, a macro's value, a pragma such as push_macro, or an include that a macro names.
_MACRO_USE = re.compile(
    rb"^[ \t]*#[ \t]*(?:if|elif|define[ \t]+\w+|pragma|include[ \t]+(?=\w))((?:\\\r?\n|.)*)", re.M
)


class Preamble(NamedTuple):
    # SYCL's core and the standard headers that the rest of SYCL brings.
    includes: list[str]
    # Each macro's last directive, in the user's files before SYCL and on the command line.
    macros: Mapping[str, str]
    given: Mapping[str, str]

    def only_with(self, words: Container[str]) -> "Preamble":
        def kept(macros: Mapping[str, str]) -> dict[str, str]:
            return {name: macros[name] for name in sorted(macros) if name in words}

        return Preamble(self.includes, kept(self.macros), kept(self.given))

    def text(self, *, device: bool) -> bytes:
        """Returns the header to read ahead. It leaves the user's macros as it found them."""
        lines = [] if device else ["#include <sycl_tool/builtins.hpp>"]
        for name, directive in self.macros.items():
            lines += [f'#pragma push_macro("{name}")', f"#undef {name}", directive]
        # include/sycl/sycl.hpp has the reason.
        lines += ["#pragma GCC diagnostic push"]
        lines += ['#pragma GCC diagnostic ignored "-Wdeprecated-declarations"']
        lines += [*(f"#include <{name}>" for name in self.includes), "#pragma GCC diagnostic pop"]
        lines += [f'#pragma pop_macro("{name}")' for name in self.macros]
        return os.fsencode("\n".join([*lines, ""]))

    def written(self, folder: Path, *, device: bool) -> Path:
        (folder / NAME).write_bytes(self.text(device=device))
        return folder / NAME


@dataclass
class _Before:
    """What the preprocessor has read when it reaches SYCL."""

    macros: dict[str, str] = field(default_factory=dict)
    given: dict[str, str] = field(default_factory=dict)
    # The macros that were set after a standard header had been read.
    late: dict[str, Place] = field(default_factory=dict)
    standard: list[File] = field(default_factory=list)
    # The names by which the user's files include those.
    included: set[str] = field(default_factory=set)
    files: set[File] = field(default_factory=set)
    last: Place = field(default_factory=lambda: Place("", 0, 0))


class _ObstacleError(Exception):
    def __init__(self, reason: Reason) -> None:
        self.reason = reason


def of(scan: Scan, index: Index, source: str) -> Preamble | Reason:
    if not scan.all_of_sycl:
        cause = "the source includes some of SYCL's headers, and not <sycl/sycl.hpp>"
        return Why.CODE_BEFORE_SYCL.at(Place(source, 0, 0), cause, "include that first")
    try:
        before = _read(scan, scan.all_of_sycl)
        found = Preamble(_includes(scan, index), before.macros, before.given)
        seen = written_words(file.path for file in before.standard) if before.late else set()
        for name in (name for name in before.late if name in seen):
            cause = f"the macro {name} is set after a standard header that has that name"
            raise _ObstacleError(
                Why.ORDER_MATTERS.at(before.late[name], cause, "set it above them")
            )
        if not _keeps_its_meaning(found, scan, before, source):
            raise _ObstacleError(Why.ORDER_MATTERS.at(before.last))
    except _ObstacleError as obstacle:
        return obstacle.reason
    return found


def _read(scan: Scan, sycl: File) -> _Before:
    before = _Before()
    for file, part in _up_to(sycl, scan.tree, scan.origins):
        if isinstance(part, File):
            before.standard += part.walk()
        elif part.is_command_line:
            before.given |= preprocessed.macro_changes(part.text)
        elif part.is_source:
            _read_lines(part, before)
            before.files.add(file)
    for file in (*before.standard, *sycl.walk()):
        # A folder of the user's can have a header with the name of a standard one.
        if scan.origins[file] is Origin.USER and not _is_toolchains(scan, file):
            cause = f"{file.path} is read in the place of a standard header"
            raise _ObstacleError(Why.CODE_BEFORE_SYCL.at(before.last, cause))
    return before


def _up_to(
    sycl: File, file: File, origins: Mapping[File, Origin]
) -> Iterator[tuple[File, Text | File]]:
    """Yields the user's text and the standard headers that it includes, each with its file."""
    for part in file.parts:
        if part is sycl:
            return
        if isinstance(part, Text) or not (
            origins.get(part) in (None, Origin.USER) or part.holds(sycl)
        ):
            yield file, part
        else:
            yield from _up_to(sycl, part, origins)
            if part.holds(sycl):
                return


def _read_lines(text: Text, before: _Before) -> None:
    for number, line in text.lines():
        before.last = Place(text.path, number, 0)
        if name := preprocessed.macro_name(line):
            before.macros[name] = line
            if before.included:
                before.late[name] = before.last
        elif not _HARMLESS.match(line):
            raise _ObstacleError(Why.CODE_BEFORE_SYCL.at(before.last))
        before.included.update(_ANGLED.findall(line))


def _is_toolchains(scan: Scan, file: File) -> bool:
    return real_path(file.path).startswith(tuple(f"{f}/" for f in scan.passes.plan.folders))


def _includes(scan: Scan, index: Index) -> list[str]:
    """Returns what the rest of SYCL includes, in an order that is the same for every source."""
    assert scan.all_of_sycl
    whole = [
        file for file in scan.all_of_sycl.walk() if file.path.endswith(f"/{index.library.top}")
    ]
    rest = []
    for file in scan.origins:
        name = index.name_of(file.path)
        if name and name not in index.core:
            rest.append(file)
    first = _ANGLED.findall(whole[-1].own_output)
    later = sorted(_ANGLED.findall("".join(file.own_output for file in rest)))
    return [
        name for name in dict.fromkeys(first + later) if name in index.core or name.isidentifier()
    ]


def _keeps_its_meaning(preamble: Preamble, scan: Scan, before: _Before, source: str) -> bool:
    """Scans the source in the new order, if anything could make a difference."""
    assert scan.all_of_sycl
    toolchain = {file: file.own_output for file in scan.origins if file not in scan.code}
    is_same = partial(_is_same_after, preamble, scan, source)
    if _names_a_later_macro(before, toolchain, scan.all_of_sycl):
        return is_same()
    if not _has_other_c_header(before, "".join(toolchain.values())):
        return True
    # Then only the toolchain's headers bear on the answer.
    read = (os.fsencode(text) for f, text in toolchain.items() if f.start < scan.all_of_sycl.end)
    name = disk_cache.key(
        "in any order", scan.run.identity, scan.run.options, disk_cache.digest(read)
    )
    return scan.workspace.cache.remember(name, is_same)


def _has_other_c_header(before: _Before, toolchain: str) -> bool:
    """The standard lets its own headers come in any order, and POSIX makes no such promise."""
    for name in (name for name in before.included if not name.isidentifier()):
        is_standard = any(file.path.endswith(f"/{name}") for file in before.standard)
        if is_standard and f"#include <{name}>" not in toolchain:
            return True
    return False


def _names_a_later_macro(before: _Before, toolchain: Mapping[File, str], sycl: File) -> bool:
    """Says whether the user's directives name a macro that the toolchain changes after them."""
    values = "\n".join("".join(line.split(" ", 2)[2:]) for line in before.given.values())
    given = preprocessed.words(os.fsencode(values))
    used = given | _words_in_directives(before.files, sycl.start)
    theirs = preprocessed.macro_changes("".join(toolchain.values()))
    if any(theirs.get(name, line) != line for name, line in before.macros.items()):
        return True
    for name in used.intersection(theirs):
        directive = re.compile(rf"#(define|undef) {name}\b")
        setters = (
            f for f, output in toolchain.items() if name in output and directive.search(output)
        )
        settled = min(sycl.start, max(file.end for file in setters) - 1)
        if name in given or name in _words_in_directives(before.files, settled):
            return True
    return False


def _words_in_directives(own: Iterable[File], position: int) -> set[str]:
    """Returns the words that these files may test, up to a position in the output."""
    directives = []
    for file in (file for file in own if file.start <= position):
        lines = files.contents(file.path).split(b"\n")
        directives += _MACRO_USE.findall(b"\n".join(lines[: _lines_read(file, position)]))
    return preprocessed.words(b"\n".join(directives))


def _lines_read(file: File, position: int) -> int | None:
    """After each include, a marker tells at which line the file goes on. None means all."""
    for start, gap in file.gaps:
        for _, text in preprocessed.stretches(gap) if start > position else ():
            if text.path == file.path:
                return text.first_line - 1
    return None


def _is_same_after(preamble: Preamble, scan: Scan, source: str) -> bool:
    path = preamble.written(scan.workspace.folder("preamble"), device=True)
    return scan.means_the_same_after(str(path), source)

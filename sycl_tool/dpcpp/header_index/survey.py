"""Has DPC++ read a whole library, for the host and for a device, and derives rules from that."""

import os
from collections.abc import Container, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from sycl_tool import jobserver
from sycl_tool.dpcpp.header_index import declarations, rules
from sycl_tool.dpcpp.header_index.declarations import Contents
from sycl_tool.dpcpp.header_index.indexed import SYCL, Library
from sycl_tool.dpcpp.header_index.rules import Rule
from sycl_tool.formats import preprocessed
from sycl_tool.formats.preprocessed import File
from sycl_tool.workspace import Workspace

_STEP = "index of headers"
_VIEWS = (
    ("-fsycl", "-fsycl-device-only"),
    ("-std=c++20", "-DSYCL_LANGUAGE_VERSION=202012", "-DSYCL_EXTERNAL="),
)


class Survey(NamedTuple):
    # The headers that every file needs, and the rules for the others.
    core: set[str]
    rules: list[Rule]
    # The words of each header that uses SYCL from outside.
    words: dict[str, list[str]]


class _View(NamedTuple):
    contents: Contents
    # The preprocessed text of each header that was read.
    texts: dict[str, str]


def of(
    workspace: Workspace, library: Library, include: Path, includes: Mapping[str, Sequence[str]]
) -> Survey | None:
    """Returns None if DPC++ fails, or if its dump is not understood."""
    tasks = [partial(_read, workspace, library, include, options, includes) for options in _VIEWS]
    views = [view for view in jobserver.run_all(tasks, workspace.settings.jobs) if view]
    if len(views) < len(_VIEWS) or not includes.keys() >= set(library.core):
        return None
    found = set[Rule]().union(*(rules.derive(view.contents) for view in views))
    read = set[str]().union(*(view.texts for view in views))
    # Nothing is known of a header that no view has read. Its includer decides, if it has one.
    start = {*library.core, *(includes.keys() - read.union(*includes.values()))}
    core = rules.needed((rule for rule in found if not rule.words), includes, start)
    others = {
        rule._replace(others=tuple(name for name in rule.others if name not in core))
        for rule in found
        if rule.header not in core
    }
    words = {}
    for name in read.intersection(includes) if library is not SYCL else ():
        text = "".join(view.texts.get(name, "") for view in views)
        if "sycl" in text:
            words[name] = sorted(rules.words_of(text))
    return Survey(core, sorted(others), words)


def _read(
    workspace: Workspace,
    library: Library,
    include: Path,
    options: Sequence[str],
    headers: Container[str],
) -> _View | None:
    folder, real = workspace.folder("index"), os.path.realpath(include)
    source, dump = folder / "all.cpp", folder / "dump"
    source.write_text(f"#include <{library.top}>\n")
    driver = [str(workspace.dpcpp.compiler), *options, "-w", "-isystem", real, str(source)]
    text = workspace.run([*driver, "-E", "-o", "-"], own_includes=True, step=_STEP).output
    # With everything in one file, the number of a line tells its header. The first is our own.
    pieces, header_of_line = ['# 2 "all" 3\n'], ["", ""]
    texts: dict[str, str] = {}
    for header, piece in _pieces(preprocessed.parse(text), "", library, real, headers):
        pieces.append(piece)
        header_of_line += [header] * piece.count("\n")
        texts[header] = texts.get(header, "") + piece if header else ""
    source.write_bytes(os.fsencode("".join(pieces)))
    dumping = [*driver, "-fsyntax-only", "-fno-color-diagnostics", "-Xclang", "-ast-dump"]
    if workspace.run(dumping, own_includes=True, step=_STEP, stdout=dump).code:
        return None
    with dump.open(errors="surrogateescape") as rows:
        contents = declarations.read(rows, [*header_of_line, ""])
    dump.unlink()
    types = (one for one in contents.declarations if one.kind is declarations.Kind.TYPE)
    is_understood = any((*one.scope, one.name) == library.landmark for one in types)
    return _View(contents, texts) if is_understood and contents.callers else None


def _pieces(
    file: File, includer: str, library: Library, include: str, headers: Container[str]
) -> Iterator[tuple[str, str]]:
    """Yields each stretch of text with its header. A list belongs to the header that reads it."""
    name = os.path.relpath(os.path.realpath(file.path), include)
    header = name if name in headers else includer if library.has_list(name) else ""
    for part in file.parts:
        if isinstance(part, File):
            yield from _pieces(part, header, library, include, headers)
        else:
            yield header, part.text

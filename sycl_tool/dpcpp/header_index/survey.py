"""Has DPC++ read all of SYCL, for the host and for a device, and derives the rules from that."""

import os
from collections.abc import Container, Iterator, Mapping, Sequence
from functools import partial

from sycl_tool import jobserver
from sycl_tool.dpcpp.header_index import declarations, rules
from sycl_tool.dpcpp.header_index.declarations import Contents
from sycl_tool.dpcpp.header_index.rules import Rule
from sycl_tool.formats import preprocessed
from sycl_tool.formats.preprocessed import File
from sycl_tool.workspace import Workspace

_STEP = "index of SYCL's headers"
_CORE = "sycl/detail/core.hpp"
_VIEWS = (
    ("-fsycl", "-fsycl-device-only"),
    ("-std=c++20", "-DSYCL_LANGUAGE_VERSION=202012", "-DSYCL_EXTERNAL="),
)


def core_and_rules(
    workspace: Workspace, includes: Mapping[str, Sequence[str]]
) -> tuple[set[str], list[Rule]]:
    """Returns the headers that every file needs, and the rules for the others.

    Both are empty if DPC++ fails, or if its dump is not understood.
    """
    tasks = [partial(_read, workspace, options, includes) for options in _VIEWS]
    views = [view for view in jobserver.run_all(tasks, workspace.settings.jobs) if view]
    if len(views) < len(_VIEWS) or _CORE not in includes:
        return set(), []
    found = set[Rule]().union(*(rules.derive(contents) for contents, _ in views))
    # Nothing is known of a header that no view has read. Its includer decides, if it has one.
    unknown = includes.keys() - set[str]().union(*(read for _, read in views), *includes.values())
    core = rules.needed((rule for rule in found if not rule.words), includes, {_CORE, *unknown})
    others = {
        rule._replace(others=tuple(name for name in rule.others if name not in core))
        for rule in found
        if rule.header not in core
    }
    return core, sorted(others)


def _read(
    workspace: Workspace, options: Sequence[str], headers: Container[str]
) -> tuple[Contents, set[str]] | None:
    """Returns what one compile of sycl.hpp declares, and the headers that it reads."""
    folder, include = workspace.folder("index"), os.path.realpath(workspace.dpcpp.include)
    source, dump = folder / "all.cpp", folder / "dump"
    source.write_text("#include <sycl/sycl.hpp>\n")
    driver = [str(workspace.dpcpp.compiler), *options, "-w", "-isystem", include, str(source)]
    text = workspace.run([*driver, "-E", "-o", "-"], own_includes=True, step=_STEP).output
    # With everything in one file, the number of a line tells its header. The first is our own.
    pieces, header_of_line = ['# 2 "all" 3\n'], ["", ""]
    for header, piece in _pieces(preprocessed.parse(text), "", include, headers):
        pieces.append(piece)
        header_of_line += [header] * piece.count("\n")
    source.write_bytes(os.fsencode("".join(pieces)))
    dumping = [*driver, "-fsyntax-only", "-fno-color-diagnostics", "-Xclang", "-ast-dump"]
    if workspace.run(dumping, own_includes=True, step=_STEP, stdout=dump).code:
        return None
    with dump.open(errors="surrogateescape") as rows:
        contents = declarations.read(rows, [*header_of_line, ""])
    named = {(one.name, one.scope, one.kind) for one in contents.declarations}
    is_understood = ("queue", ("sycl",), declarations.Kind.TYPE) in named and contents.callers
    return (contents, set(header_of_line)) if is_understood else None


def _pieces(
    file: File, includer: str, include: str, headers: Container[str]
) -> Iterator[tuple[str, str]]:
    """Yields each stretch of text with its header. A list belongs to the header that reads it."""
    name = os.path.relpath(os.path.realpath(file.path), include)
    is_list = name.startswith("sycl/") and name.endswith((".def", ".inc"))
    header = name if name in headers else includer if is_list else ""
    for part in file.parts:
        if isinstance(part, File):
            yield from _pieces(part, header, include, headers)
        else:
            yield header, part.text

"""Spares a pass the reading of SYCL: what the file does not name, and what is precompiled."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from sycl_tool.compile.passes import debug, precompiled, project_header
from sycl_tool.compile.passes.commands import Pass
from sycl_tool.compile.passes.precompiled import Precompiled
from sycl_tool.compile.scan import preamble
from sycl_tool.compile.scan.scan import Scan, real_path
from sycl_tool.compile.scan.scans import Scans
from sycl_tool.compile.unit import Unit
from sycl_tool.dpcpp.header_index import rules
from sycl_tool.dpcpp.header_index.index import Index
from sycl_tool.dpcpp.integration import HostText
from sycl_tool.formats.layouts import Place
from sycl_tool.reasons import Reason, Why


class Shortcuts(NamedTuple):
    # A folder to search first, with skeletons in the place of the headers that are not needed.
    unneeded: Path | None = None
    # The header that reads SYCL's core ahead of the source.
    core: Path | None = None
    # What can be read in the place of that header, or of the project's own.
    precompiled: Precompiled | None = None
    not_precompiled: Reason | None = None

    @property
    def search_options(self) -> list[str]:
        return ["-isystem", str(self.unneeded)] if self.unneeded else []

    @property
    def first_options(self) -> list[str]:
        if self.precompiled:
            return self.precompiled.options
        return ["-include", str(self.core)] if self.core else []

    def as_text(self) -> "Shortcuts":
        return self._replace(precompiled=None)


NONE = Shortcuts()


def plan(
    scans: Scans, scan: Scan, run: Pass, unit: Unit, *, text: HostText, launcher: Sequence[str] = ()
) -> Shortcuts:
    """`scan` is that of this pass, and `text` is what DPC++ has generated for it to read."""
    workspace, index = scan.workspace, scan.passes.header_index
    if text.header:
        cause = "DPC++'s integration header for this file must be read before any other header"
        fix = "if the file has free function kernels, move them to a small file of their own"
        return Shortcuts(not_precompiled=_needs_text(unit, cause, fix))
    obstacle = _obstacle(run, unit, launcher)
    own = None if run.device or obstacle else project_header.for_pass(scan, run, unit)
    if not scan.includes_sycl or scan.failed:
        return Shortcuts(precompiled=own)
    if not index or debug.lists_macros(run):
        cause = "-g3, -S or SYCL_TOOL_SHORTCUTS=off is given, or SYCL's headers have no index"
        fix = "remove that option, or look for the index's commands under SYCL_TOOL_VERBOSE=1"
        reason = None if own else _needs_text(unit, cause, fix)
        return Shortcuts(precompiled=own, not_precompiled=reason)
    unneeded = scans.unneeded(rules.words_of(text.footer))
    if own:
        return Shortcuts(unneeded, precompiled=own)
    before = preamble.of(scan, index, unit.source)
    if isinstance(before, Reason):
        return Shortcuts(unneeded, not_precompiled=before)
    core = before.written(workspace.folder("core"), device=run.device)
    found = obstacle or precompiled.find_or_make(scan, run, unit, before)
    if isinstance(found, Reason):
        return Shortcuts(unneeded, core, not_precompiled=found)
    return Shortcuts(unneeded, core, found)


def _obstacle(run: Pass, unit: Unit, launcher: Sequence[str]) -> Reason | None:
    if launcher:
        cause = f"the compiler launcher {launcher[0]} cannot use a precompiled header"
        return _needs_text(unit, cause, "use ccache, or no launcher")
    for word in (*run.options, *run.diagnostics):
        if "-save-temps" in word or word == "-Wsystem-headers":
            return _needs_text(unit, f"{word} needs every header as text", f"remove {word}")
    return None


def _needs_text(unit: Unit, cause: str, fix: str) -> Reason:
    return Why.NEEDS_TEXT.at(Place(unit.source, 0, 0), cause, fix)


def with_originals(read: Iterable[str], indexes: Sequence[Index], used: Shortcuts) -> list[str]:
    """Returns the files that a pass has read, with the toolchain's own header for each skeleton."""
    places = [str(index.skeletons) for index in indexes]
    places += [str(used.unneeded)] if used.unneeded else []
    # g++ names a system header by its real path, if that is shorter.
    folders = tuple(f"{spelled}/" for place in places for spelled in (place, real_path(place)))
    found = []
    for path in read:
        if path.startswith(folders):
            name = path.removeprefix(next(filter(path.startswith, folders)))
            owner = next((one for one in indexes if one.library.has_file(name)), indexes[0])
            path = f"{owner.include}/{name}"
        found.append(path)
    return found

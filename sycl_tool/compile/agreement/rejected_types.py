"""Finds the disputed types of a file that the project's compiler has rejected.

That compiler has made no object to compare with. But a type that other files share is defined in a
header which it accepts there, so it is given those headers alone.
"""

import os
from collections.abc import Collection, Iterable
from dataclasses import replace

from sycl_tool.compile.agreement import shared_types, values
from sycl_tool.compile.passes.host import HostObject
from sycl_tool.compile.passes.shortcuts import Shortcuts
from sycl_tool.errors import FormatError, shortened
from sycl_tool.formats import dwarf_types
from sycl_tool.formats.elf import Elf
from sycl_tool.formats.layouts import Place, Type, reachable
from sycl_tool.formats.view import View


def disputed(own: HostObject, dpcpp: HostObject, compiler: str) -> dict[str, str]:
    """Returns the global symbols whose types may differ, each with a description of that."""
    host_pass = own.host_pass
    source = host_pass.unit.source
    try:
        signatures = dwarf_types.signatures(dpcpp.elf, None, shared_types.shared_symbols(dpcpp.elf))
    except FormatError:
        return {}  # The file has no SYCL in it, or has been reported as unchecked.
    paths = host_pass.scan.project_files()[1:]
    headers = {os.path.realpath(host_pass.unit.mapped(path)): path for path in paths}
    reached = {symbol: reachable([s.result, *s.parameters]) for symbol, s in signatures.items()}
    places = {}
    for found in set[Type]().union(*reached.values()):
        if found.place and (header := headers.get(os.path.realpath(found.place.file))):
            places[found] = found.place._replace(file=header)
    changes = values.suspects(host_pass.scans, source).changes if places else []
    changed = {change.place.file for change in changes}
    unsafe = {
        found
        for found, place in places.items()
        if not (found.name and found.is_plain) or os.path.normpath(place.file) in changed
    }
    doubtful = places if changes else {found: places[found] for found in unsafe}
    doubtful_files = {place.file for place in doubtful.values()}
    theirs = _classes(own, [path for path in paths if path in doubtful_files], doubtful)
    causes = {}
    for found, place in doubtful.items():
        if twin := _twin(theirs, found.name, place.line):
            causes[found] = shared_types.dispute(found, twin, compiler, source)
        elif found in unsafe:
            name = shortened(found.name) or "a lambda"
            causes[found] = f"nothing shows that {compiler} lays out {name} as DPC++ does"
    by_symbol = {}
    for symbol in sorted(reached):
        if cause := max((causes.get(found, "") for found in reached[symbol]), default=""):
            by_symbol[symbol] = cause
    return by_symbol


def _twin(classes: Iterable[Type], name: str, line: int) -> Type | None:
    for found in classes:
        if found.name == name and found.place and found.place.line == line:
            return found
    return None


def _classes(own: HostObject, headers: Collection[str], wanted: dict[Type, Place]) -> list[Type]:
    if not headers:
        return []
    folder, unit = own.workspace.folder("types"), own.unit
    includes = "".join(f'#include "{os.path.abspath(header)}"\n' for header in headers)
    (folder / "headers.cpp").write_bytes(os.fsencode(includes))
    unit = replace(unit, input=unit.input._replace(value=str(folder / "headers.cpp")))
    # These headers need no more of SYCL than the source does, but they come in another order.
    parts = Shortcuts(own.runner.shortcuts.unneeded)
    data = own.runner._replace(unit=unit, generated=None, shortcuts=parts).describing_all_types()
    names = {found.name.partition("<")[0] for found in wanted}
    lines = {place.line for found, place in wanted.items() if not found.name}
    try:
        return dwarf_types.classes(Elf(View.of_bytes(data)), None, names, lines, local=bool(lines))
    except FormatError:
        return []

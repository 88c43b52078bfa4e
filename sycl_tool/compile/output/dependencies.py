"""Writes the one depfile that stands for every pass."""

import os
from collections.abc import Iterable

from sycl_tool import files
from sycl_tool.cmdline.command import BEHIND_DRIVER
from sycl_tool.compile.unit import Unit, stem_of
from sycl_tool.formats import depfile
from sycl_tool.toolchain import probe
from sycl_tool.workspace import Workspace


def lasting(workspace: Workspace, unit: Unit, read: Iterable[str]) -> list[str]:
    """Returns the source and the files that it read, without our temporary ones."""
    # g++ names a system header by its real path, if that is shorter.
    ours = (
        spell(p)
        for p in (workspace.scratch, workspace.cache.root)
        for spell in (os.fspath, os.path.realpath)
    )
    temporary = (*(f"{folder}/" for folder in ours), unit.virtual_source)
    by_place = {os.path.abspath(unit.source): unit.source}
    for path in read:
        if not path.startswith(temporary):
            by_place.setdefault(os.path.abspath(path), path)
    return list(by_place.values())


def write(workspace: Workspace, unit: Unit, read: Iterable[str]) -> None:
    command = unit.command
    only_rule = command.has("-M", "-MM")
    if not only_rule and not command.has("-MD", "-MMD"):
        return
    paths = lasting(workspace, unit, read)
    if os.path.exists(workspace.settings.stamp):
        compilers = workspace.dpcpp.tool("clang"), probe.locate(workspace.host.program)
        paths += [workspace.settings.stamp, *compilers]
    named = command.named("-MT", "-MQ")
    targets = [o.value if o.name == "-MT" else depfile.quote(o.value) for o in named]
    is_unnamed = only_rule or (
        BEHIND_DRIVER in (*command.values("-MD"), *command.values("-MMD"))
        and not probe.takes_clang_options(workspace.host.words, workspace.cache)
    )
    default = stem_of(unit.source) + ".o" if is_unnamed else unit.rule_target
    phony = paths[1:] if command.has("-MP") else []
    destination = unit.output if only_rule and not command.has("-MF") else unit.rule_file
    files.write(destination, depfile.render(targets or [depfile.quote(default)], paths, phony))

"""Sends each source of a command to the compile that suits it."""

import os
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from sycl_tool import files
from sycl_tool.cmdline.command import Command, Option, Stage
from sycl_tool.cmdline.table import Route
from sycl_tool.compile import ccache, plain
from sycl_tool.compile.flow import compile_sycl
from sycl_tool.compile.unit import Language, Treatment, Unit, stem_of
from sycl_tool.errors import SyclToolError
from sycl_tool.workspace import Workspace


def compile_sources(
    workspace: Workspace, command: Command, treatments: Mapping[Option, Treatment]
) -> Command:
    """Returns the command with objects in place of its sources, for one that goes on to link."""
    if command.stage is not Stage.LINK:
        if len(command.sources) > 1 and command.has("-o") and command.stage is not Stage.CHECK:
            raise SyclToolError("-o names one output for several sources. Compile them apart.")
        for source in command.sources:
            _compile(workspace, Unit.alone(command, source), treatments[source])
        return command
    program = command.value("-o") or "a"
    files.check_output(command.link_output, [o.value for o in command.inputs])
    options = []
    for option in command.without("-x").options:
        if option in command.sources:
            stem = stem_of(option.value)
            made = str(workspace.folder("object") / f"{stem}.o")
            named = made if files.is_stream(program) else f"{program}-{stem}.o"
            _compile(
                workspace, Unit(command, option, Stage.OBJECT, made, named), treatments[option]
            )
            workspace.labels[made] = option.value
            option = Option(Route.INPUT, "", made, (made,))
        options.append(option)
    return Command(tuple(options), command.given, None)


def _compile(workspace: Workspace, unit: Unit, treatment: Treatment) -> None:
    if treatment.language is not Language.SYCL:
        plain.compile_plain(workspace, unit, treatment)
        return
    if files.is_stream(unit.source) and not os.path.isdir(unit.source):
        # Every pass reads the source, and a pipe can be read once.
        copy = workspace.folder("stdin") / "stdin.cpp"
        is_stdin = unit.source == "-"
        copy.write_bytes(sys.stdin.buffer.read() if is_stdin else Path(unit.source).read_bytes())
        unit = replace(unit, input=unit.input._replace(value=str(copy)))
    elif not os.path.exists(unit.source) or os.path.isdir(unit.source):
        raise SyclToolError(f"{unit.source}: there is no such source file.")
    if unit.stage is not Stage.CHECK:
        files.check_output(unit.output, [unit.source])
    if ccache.is_launcher(workspace) and ccache.can_store(unit):
        ccache.compile_cached(workspace, unit)
    else:
        compile_sycl(workspace, unit)

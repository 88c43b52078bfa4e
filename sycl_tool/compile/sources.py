"""Sends each source of a command to the compile that suits it."""

import os
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from sycl_tool import files, process, records
from sycl_tool.cmdline import modules
from sycl_tool.cmdline.command import Command, Option, Stage
from sycl_tool.cmdline.table import Route
from sycl_tool.compile import ccache, languages, plain, preprocess
from sycl_tool.compile.flow import compile_sycl
from sycl_tool.compile.passes.runner import HOST_PASS
from sycl_tool.compile.unit import CompileOutput, Language, Treatment, Unit, stem_of
from sycl_tool.errors import FormatError, OwnLimitError, SyclToolError
from sycl_tool.formats.layouts import Place
from sycl_tool.reasons import Why
from sycl_tool.records import Record
from sycl_tool.workspace import Workspace


class Compiled(NamedTuple):
    # The command, with objects in place of its sources if it goes on to link.
    command: Command
    # The source of each of those objects, which is how messages name it.
    labels: dict[str, str]
    records: list[Record]


def compile_sources(workspace: Workspace, command: Command) -> Compiled:
    command = languages.with_c_files_as_cxx(workspace, modules.without_idle_options(command))
    treatments = {one: languages.treatment_of(workspace, command, one) for one in command.sources}
    if command.stage is not Stage.LINK:
        if len(command.sources) > 1 and command.has("-o") and command.stage is not Stage.CHECK:
            raise SyclToolError("-o names one output for several sources. Compile one at a time.")
        for source in command.sources:
            unit = Unit.alone(command, source)
            record = _compile(workspace, unit, treatments[source])
            if command.stage in (Stage.OBJECT, Stage.ASSEMBLY):
                records.write(workspace.settings, unit.output, [record], None)
        return Compiled(command, {}, [])
    program = command.value("-o") or "a"
    files.check_output(command.link_output, [o.value for o in command.inputs])
    options, labels, recorded = [], {}, []
    for option in command.without("-x").options:
        if option in command.sources:
            stem = stem_of(option.value)
            made = str(workspace.folder("object") / f"{stem}.o")
            named = made if files.is_stream(program) else f"{program}-{stem}.o"
            unit = Unit(command, option, Stage.OBJECT, made, named)
            recorded.append(_compile(workspace, unit, treatments[option]))
            labels[made] = option.value
            option = Option(Route.INPUT, "", made, (made,))
        options.append(option)
    return Compiled(Command(tuple(options), command.given, None), labels, recorded)


def _compile(workspace: Workspace, unit: Unit, treatment: Treatment) -> Record:
    start = process.now()
    is_preprocessed = unit.command.sycl and unit.input.name == "c++-cpp-output"
    if is_preprocessed and preprocess.is_dpcpps(unit):
        return _record(unit, _hand_over(workspace, unit, "DPC++ has preprocessed it"), start)
    if is_preprocessed and (original := preprocess.original_of(workspace, unit)):
        unit, treatment = original, Treatment(Language.SYCL, workspace.host)
    if treatment.language is not Language.SYCL:
        plain.compile_plain(workspace, unit, treatment)
        made = CompileOutput(None, [], has_device_code=treatment.language is Language.OPENMP)
        return _record(unit, made, start)
    readable = _with_readable_source(workspace, unit)
    if not (ccache.is_launcher(workspace) and ccache.can_store(unit)):
        return _record(unit, _compile_or_hand_over(workspace, readable), start)
    ccache.compile_cached(workspace, readable)
    # After a miss, the compile behind ccache has left its own record.
    inner = records.of(workspace.settings, unit.output)
    if inner and inner["compiles"] and inner["compiles"][0]["start"] >= start.time:
        return {**inner["compiles"][0], "start": start.time, "seconds": time.time() - start.time}
    return {**_record(unit, ccache.stored_route(unit), start), "ccache_hit": True}


def _compile_or_hand_over(workspace: Workspace, unit: Unit) -> CompileOutput:
    try:
        return compile_sycl(workspace, unit)
    except (OwnLimitError, FormatError) as error:
        return _hand_over(workspace, unit, str(error))


def _hand_over(workspace: Workspace, unit: Unit, cause: str) -> CompileOutput:
    from sycl_tool.dpcpp import own_driver

    own_driver.announce(f"{unit.source}: {cause}", workspace.settings)
    command = plain.alone(unit)
    workspace.run(own_driver.command_for(command, workspace.settings, workspace.dpcpp)).relay()
    reason = Why.OWN_LIMIT.at(Place(unit.source, 0, 0), cause)
    return CompileOutput(None, [], has_device_code=True, fell_back=reason)


def _record(unit: Unit, made: CompileOutput, start: process.Moment) -> Record:
    if made.not_precompiled:
        process.explain(
            f"no precompiled header ({made.not_precompiled.id}): {made.not_precompiled}"
        )
    return {
        **records.of_compile(unit.source, start),
        "has_device_code": made.has_device_code,
        "host_passes": sum(step.name == HOST_PASS for step in process.steps_since(start)),
        "fell_back": made.fell_back and made.fell_back.as_record(),
        "not_precompiled": made.not_precompiled and made.not_precompiled.as_record(),
        "largest_headers": made.largest_headers,
    }


def _with_readable_source(workspace: Workspace, unit: Unit) -> Unit:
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
    return unit

"""Runs the device side and the host side of a source, and joins what they made."""

import os
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from sycl_tool import files, jobserver
from sycl_tool.cmdline.command import Stage
from sycl_tool.compile import device, early
from sycl_tool.compile.attempts import Attempt, HostPass
from sycl_tool.compile.device import DeviceCode
from sycl_tool.compile.host import HostCompile, judge_of
from sycl_tool.compile.memory import Memory
from sycl_tool.compile.no_device_code import Look
from sycl_tool.compile.passes.commands import Passes
from sycl_tool.compile.precompiled.prelude import Prelude
from sycl_tool.compile.runner import Runner
from sycl_tool.compile.unit import Made, Unit
from sycl_tool.formats import elf, fat, notes


def both(passes: Passes, unit: Unit, look: Look, draft: Path) -> Made:
    workspace = passes.workspace
    runner = Runner(workspace, unit, passes.host())
    memory = Memory.recall(workspace, unit)
    folder = workspace.folder("device")
    watch = early.Watch(unit, folder, partial(judge_of, passes, unit, runner.run))

    def device_side() -> DeviceCode:
        try:
            code = _device_code(passes, unit, look.preludes if look.has_device_code else [], folder)
        except BaseException as error:
            watch.ended.set_exception(error)
            raise
        watch.ended.set_result(code)
        return code

    def host_side() -> tuple[HostPass, Attempt | None]:
        includes_sycl = any(prelude.reaches_sycl for prelude in look.preludes)
        host = HostPass.of(runner, draft, includes_sycl=includes_sycl)
        return host, early.start(host, memory, watch)

    code, started = jobserver.run_both(device_side, host_side, workspace.settings.jobs)
    host, attempt = started
    read = code.read + HostCompile(passes, unit, code).run(host, memory, attempt)
    if unit.stage is not Stage.OBJECT:
        return Made(None if unit.stage is Stage.CHECK else draft.read_bytes(), read)
    note = device.note_for(unit, code, passes.flags.device_link())
    if unit.command.has("-fsycl-host-only"):
        sections = [notes.section([note._replace(parts=[], kernels={})])]
    else:
        sections = [*fat.device_sections(code.parts), notes.section([note])]
    return Made(elf.with_sections(draft.read_bytes(), sections), read)


def device_only(passes: Passes, unit: Unit) -> Made:
    preludes = [Prelude.of(passes.workspace, run, unit.source) for run in passes.device()]
    code = _device_code(passes, unit, preludes, passes.workspace.folder("device"))
    sys.stderr.write(code.warnings)
    if unit.stage is Stage.CHECK:
        return Made(None, code.read)
    if len(code.parts) == 1:
        return Made(code.parts[0].data, code.read)
    note = device.note_for(unit, code, passes.flags.device_link())
    return Made(elf.with_sections(fat.carrier(code.parts), [notes.section([note])]), code.read)


def _device_code(
    passes: Passes, unit: Unit, preludes: Sequence[Prelude], last_folder: Path
) -> DeviceCode:
    if not preludes:
        return device.NO_DEVICE_CODE
    workspace = passes.workspace
    folders = [*(workspace.folder("device") for _ in preludes[1:]), last_folder]
    tasks = [
        partial(device.run_pass, Runner(workspace, unit, run), prelude, job, folder)
        for run, prelude, job, folder in zip(
            passes.device(), preludes, passes.plan.device, folders, strict=True
        )
    ]
    # One of the jobs that the user allows is the host pass's.
    jobs = workspace.settings.jobs and max(1, workspace.settings.jobs - 1)
    code = device.gather(workspace, unit, jobserver.run_all(tasks, jobs))
    if unit.command.has("-save-temps", "--save-temps"):
        files.write(unit.sibling("-header.h"), os.fsencode(code.integration.header))
        files.write(unit.sibling("-footer.h"), os.fsencode(code.integration.footer))
        for part in code.parts:
            files.write(unit.sibling(f"-{part.target.bundle_id}.bc"), part.data)
    return code

"""Runs the device pass for each target, and reads what the passes have made."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from sycl_tool import disk_cache, files, jobserver, process
from sycl_tool.compile.passes import diagnostics, shortcuts
from sycl_tool.compile.passes.runner import PassResult, Runner
from sycl_tool.compile.scan.scan import Scan
from sycl_tool.compile.scan.scans import Scans
from sycl_tool.compile.unit import Unit
from sycl_tool.dpcpp import integration, names, packaging, record_dump
from sycl_tool.dpcpp.hooks import OVERLAY
from sycl_tool.dpcpp.integration import HostText, Integration, Kernel
from sycl_tool.dpcpp.jobs import DeviceJob
from sycl_tool.dpcpp.record_dump import Dump
from sycl_tool.errors import FormatError
from sycl_tool.formats import bitcode
from sycl_tool.formats.layouts import Place
from sycl_tool.formats.parts import Part
from sycl_tool.reasons import Reason, Why
from sycl_tool.toolchain import hints
from sycl_tool.workspace import Workspace

_STEP = "device pass"
_DESCRIBING = ("-include", str(OVERLAY / "sycl_tool/describe.hpp"))
# These options make a device pass that reports no layouts.
WITHOUT_LAYOUTS = (*_DESCRIBING, record_dump.DESCRIBE_NOTHING)
_NEW_DRIVER = "--offload-new-driver"
# Each costs another device pass. After so many, no type of the file is looked into.
_MOST_CLOSED_TYPES = 8


class DeviceCode(NamedTuple):
    # These three have one entry for each target.
    parts: list[Part]
    dumps: list[Dump]
    runners: list[Runner]
    integration: Integration
    warnings: str
    read: list[str]
    # By the hash of a kernel's name, the calls that lead to its first launch, innermost first.
    callers: Mapping[int, list[Place]] = {}
    # The last target's code, as DPC++ wrote it.
    bitcode: bytes = b""
    # The classes that could not be looked into.
    closed: Sequence[str] = ()
    # Set, and nothing else, if a pass has failed. That only counts once the file has device code.
    failure: process.Result | None = None

    @property
    def is_needed(self) -> bool:
        return any(part.defines for part in self.parts)

    @property
    def not_precompiled(self) -> Reason | None:
        return next(filter(None, (run.shortcuts.not_precompiled for run in self.runners)), None)


NO_DEVICE_CODE = DeviceCode([], [], [], integration.NOTHING, "", [])


class _DevicePass(NamedTuple):
    job: DeviceJob
    runner: Runner
    ran: PassResult
    folder: Path
    # The classes that could not be looked into.
    closed: list[str]


def compile_all(scans: Scans, unit: Unit) -> DeviceCode:
    passes = scans.passes
    tasks = [
        partial(_run, scans, scan, unit, job)
        for scan, job in zip(scans.device, passes.plan.device, strict=True)
    ]
    # One of the jobs that the user allows is the host pass's.
    jobs = passes.settings.jobs
    done = jobserver.run_all(tasks, jobs and max(1, jobs - 1))
    for one in done:
        if one.ran.result.code:
            said = os.fsencode(diagnostics.without_launches(one.ran.result.messages))
            failure = one.runner.for_user(one.ran.result._replace(stderr=said))
            return NO_DEVICE_CODE._replace(failure=failure)
    return _gather(passes.workspace, unit, done)


def accept(code: DeviceCode, unit: Unit) -> None:
    """Reports what the device passes have met, now that the file is known to need them."""
    if code.failure:
        hints.relay(code.failure)
    for name in code.closed:
        Why.TYPE_NOT_COMPARED.tell(
            f"{unit.source}: a kernel reaches the type {name}, which is endless, too deep or not "
            "valid, so its layout is not compared between host and device."
        )
    if unit.command.has("-save-temps", "--save-temps"):
        files.write(unit.sibling("-header.h"), os.fsencode(code.integration.header))
        files.write(unit.sibling("-footer.h"), os.fsencode(code.integration.footer))
        for part in code.parts:
            files.write(unit.sibling(f"-{part.target.bundle_id}.bc"), part.data)


def _run(scans: Scans, scan: Scan, unit: Unit, job: DeviceJob) -> _DevicePass:
    folder = scan.workspace.folder("device")
    short = shortcuts.plan(scans, scan, scan.run, unit, text=HostText())
    runner = Runner(scan.passes, unit, scan.run, short, before=_DESCRIBING)

    def undefined() -> list[str]:
        return Part(job.target, (folder / "part.bc").read_bytes(), unit.source).needs

    action = [f"-fsycl-int-header={folder}/header", f"-fsycl-int-footer={folder}/footer"]
    action += [*record_dump.OPTIONS, "-emit-llvm-bc", "-o", f"{folder}/part.bc"]
    ran = runner.compile(action, _STEP, undefined)
    closed: list[str] = []
    while ran.result.code and record_dump.blames_description(ran.result.messages):
        culprit = record_dump.culprit(ran.result.messages, closed)
        if not culprit or len(closed) == _MOST_CLOSED_TYPES:
            ran = runner.compile([*action, record_dump.DESCRIBE_NOTHING], _STEP, undefined)
            closed = []
            break
        closed.append(culprit)
        ran = runner.compile([*action, record_dump.closing(closed)], _STEP, undefined)
    return _DevicePass(job, runner._replace(before=WITHOUT_LAYOUTS), ran, folder, closed)


def _gather(workspace: Workspace, unit: Unit, passes: Sequence[_DevicePass]) -> DeviceCode:
    bare = [Part(p.job.target, (p.folder / "part.bc").read_bytes(), unit.source) for p in passes]
    header, footer = (_text(passes[-1].folder / name) for name in ("header", "footer"))
    # By the device code, the names outlast an edit of the host code, and so does a cached image.
    digest = unit.id if unit.is_half else disk_cache.key([part.digest for part in bare])
    renamed = names.made_unique((name for part in bare for name in part.kernels), digest)
    both = list(zip(passes, bare, strict=True))
    return DeviceCode(
        [_finished(workspace, unit, done.job, part, renamed) for done, part in both],
        [_dump(done, part) for done, part in both],
        [done.runner for done in passes],
        Integration(header, footer, _kernels(header, bare[-1]), renamed),
        "".join(diagnostics.without_launches(done.ran.result.messages) for done in passes),
        [path for done in passes for path in done.ran.read],
        diagnostics.launches(passes[-1].ran.result.messages),
        bare[-1].data,
        closed=list(dict.fromkeys(name for done in passes for name in done.closed)),
    )


def _text(path: Path) -> str:
    return os.fsdecode(path.read_bytes()) if path.exists() else ""


def _kernels(header: str, part: Part) -> list[Kernel] | None:
    try:
        return integration.kernels(header, part.kernels)
    except FormatError:
        return None  # The file then falls back.


def _dump(done: _DevicePass, part: Part) -> Dump:
    try:
        dump = record_dump.parse(done.ran.result.output)
    except FormatError:
        return Dump({}, None)  # The kernels are then reported as unchecked.
    calls_other_files = not all(map(names.is_built_in, part.needs))
    return dump._replace(used=None) if calls_other_files else dump


def _finished(
    workspace: Workspace, unit: Unit, job: DeviceJob, part: Part, renamed: dict[str, str]
) -> Part:
    data = bitcode.Module(part.data).edited(renamed) if renamed else part.data
    if job.translator:
        return Part(job.target, packaging.translated(workspace, job, data), unit.source)
    if unit.command.last(_NEW_DRIVER, "--no-offload-new-driver") == _NEW_DRIVER:
        return Part(job.target, data, unit.source, packaging.wrapped(workspace, job.target, data))
    return Part(job.target, data, unit.source) if renamed else part

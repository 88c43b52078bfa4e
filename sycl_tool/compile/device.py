"""The device pass, for one target, and what the passes for all targets come to."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from sycl_tool import cache
from sycl_tool.compile.agreement.members import lambdas_in
from sycl_tool.compile.agreement.verdict import DeviceView
from sycl_tool.compile.precompiled.prelude import Prelude
from sycl_tool.compile.runner import Ran, Runner
from sycl_tool.compile.unit import Unit
from sycl_tool.dpcpp import integration, names, packaging, record_dump
from sycl_tool.dpcpp.hooks import OVERLAY
from sycl_tool.dpcpp.integration import Integration
from sycl_tool.dpcpp.jobs import DeviceJob
from sycl_tool.errors import FormatError, SyclToolError, say
from sycl_tool.formats import bitcode, notes
from sycl_tool.formats.parts import FREE_FUNCTION, Part
from sycl_tool.toolchain import extras
from sycl_tool.workspace import Workspace

_NEW_DRIVER = "--offload-new-driver"


class DevicePass(NamedTuple):
    job: DeviceJob
    ran: Ran
    folder: Path


class DeviceCode(NamedTuple):
    parts: list[Part]
    integration: Integration
    # One for each target whose dump could be read.
    views: list[DeviceView]
    warnings: str
    read: list[str]


NO_DEVICE_CODE = DeviceCode([], integration.NOTHING, [], "", [])


def run_pass(runner: Runner, prelude: Prelude, job: DeviceJob, folder: Path) -> DevicePass:
    runner = runner.reading_sycl_first(prelude)
    action = [f"-fsycl-int-header={folder}/header", f"-fsycl-int-footer={folder}/footer"]
    action += [*record_dump.OPTIONS, "-emit-llvm-bc", "-o", f"{folder}/part.bc"]
    describe = OVERLAY / "sycl_tool/describe.hpp"
    ran = runner.compile(action, header=describe)
    if ran.result.code and record_dump.blames_description(ran.result.messages):
        ran = runner.compile([*action, record_dump.WITHOUT_POINTEES], header=describe)
        if not ran.result.code:
            say(
                "note",
                f"{runner.unit.source}: a kernel points to a template that cannot be instantiated, "
                "so the types behind this file's pointers are not compared.",
            )
    return DevicePass(job, ran, folder)


def preview(unit: Unit, folder: Path) -> Integration | None:
    """What a pass under way has written. It goes on long after its integration header is out."""
    header, footer = (_text(folder / name) for name in ("header", "footer"))
    try:
        kernels = integration.kernels(header, ())
    except FormatError:
        return None
    renamed = names.made_unique((kernel.name for kernel in kernels), unit.id)
    # Under a prefix map, new names depend on the device code.
    if not header or (renamed and unit.is_mapped):
        return None
    return Integration(header, footer, kernels, renamed)


def gather(workspace: Workspace, unit: Unit, passes: Sequence[DevicePass]) -> DeviceCode:
    for done in passes:
        if done.ran.result.code:
            extras.relay(done.ran.result._replace(stdout=b""))
    bare = [Part(p.job.target, (p.folder / "part.bc").read_bytes(), unit.source) for p in passes]
    header, footer = (_text(passes[-1].folder / name) for name in ("header", "footer"))
    try:
        kernels = integration.kernels(header, bare[-1].kernels)
    except FormatError as error:
        raise SyclToolError(f"{unit.source}: {error}. It needs a newer sycl-tool.") from None
    # Under a prefix map, two files may have one path, but then they differ in their code.
    salt = cache.key(unit.id, bare[0].digest) if unit.is_mapped else unit.id
    renamed = names.made_unique((name for part in bare for name in part.kernels), salt)
    views = [_view(done, part) for done, part in zip(passes, bare, strict=True)]
    return DeviceCode(
        [
            _finished(workspace, unit, p.job, part, renamed)
            for p, part in zip(passes, bare, strict=True)
        ],
        Integration(header, footer, kernels, renamed),
        views,
        "".join(done.ran.result.messages for done in passes),
        [path for done in passes for path in done.ran.read],
    )


def _text(path: Path) -> str:
    return os.fsdecode(path.read_bytes()) if path.exists() else ""


def _view(done: DevicePass, part: Part) -> DeviceView:
    try:
        dump = record_dump.parse(done.ran.result.output)
    except FormatError:
        return DeviceView({}, None, [])  # The kernels are then reported as unchecked.
    by_hash = {names.hashed(name): name for name in part.kernels}
    objects = {by_hash[key]: found for key, found in dump.kernels.items() if key in by_hash}
    calls_other_files = not all(map(names.is_built_in, part.needs))
    return DeviceView(objects, None if calls_other_files else dump.used, dump.globals)


def _finished(
    workspace: Workspace, unit: Unit, job: DeviceJob, part: Part, renamed: dict[str, str]
) -> Part:
    data = bitcode.Module(part.data).renamed(renamed) if renamed else part.data
    if job.translator:
        return Part(job.target, packaging.translated(workspace, job, data), unit.source)
    if unit.command.last(_NEW_DRIVER, "--no-offload-new-driver") == _NEW_DRIVER:
        return Part(job.target, data, unit.source, packaging.wrapped(workspace, job.target, data))
    return Part(job.target, data, unit.source) if renamed else part


def note_for(unit: Unit, code: DeviceCode, link_options: list[list[str]]) -> notes.Note:
    """Lets a link tell one inline kernel in two files from two kernels of one name."""
    kernels = {}
    for kernel in code.integration.kernels:
        found = code.views[-1].objects.get(kernel.name)
        lambdas = lambdas_in(found, through_arrays=False) if found else []
        places = [kernel.place, *(closure.place for closure in lambdas if closure.place)]
        places = [place._replace(file=os.path.basename(place.file)) for place in places]
        in_source = any(place.file == os.path.basename(unit.source) for place in places)
        owner = unit.id if in_source or names.is_file_local(kernel.name) else ""
        name = code.integration.final_name(kernel.name)
        kernels[notes.digest(name)] = notes.digest(repr([tuple(p) for p in places])), owner
    for part in code.parts[-1:]:
        for name in (name for name in part.kernels if FREE_FUNCTION in name):
            # DPC++ does not say where a free function is written, so its code stands for that.
            kernels[notes.digest(name)] = "", unit.id
    return notes.Note([part.digest for part in code.parts], link_options, kernels)

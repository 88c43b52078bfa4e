"""The device pass, once for each target."""

import os
from dataclasses import replace
from typing import NamedTuple

from sycl_tool import process
from sycl_tool.compile.passes.commands import Pass, Passes
from sycl_tool.compile.runner import Runner
from sycl_tool.dpcpp import integration, layout
from sycl_tool.dpcpp.integration import Kernel
from sycl_tool.dpcpp.jobs import DeviceJob
from sycl_tool.formats import bitcode, notes, offload_binary
from sycl_tool.formats.parts import Part
from sycl_tool.formats.target import Target

UNNAMED_BUILTINS = "-D__SYCL_TOOL_UNNAMED_BUILTINS"
_NEW_DRIVER = "--offload-new-driver"


class DeviceCode(NamedTuple):
    parts: list[Part]
    header: str
    footer: str
    kernels: list[Kernel]
    warnings: str
    # Options that the host pass must have too.
    options: list[str]


class DeviceError(Exception):
    def __init__(self, result: process.Result) -> None:
        self.result = result._replace(stdout=b"")


def compile_device(runner: Runner, passes: Passes) -> DeviceCode:
    try:
        return _compile(runner, passes, [])
    except DeviceError as error:
        # Our names for the kernels behind fill and copy cannot hold a local type.
        said = error.result.messages
        if "kernel name" not in said or not any(n in said for n in ("__fill", "__copy", "__usm")):
            raise
    return _compile(runner, passes, [UNNAMED_BUILTINS])


def with_options(run: Pass, options: list[str]) -> Pass:
    return replace(run, options=[*run.options, *options])


def _compile(runner: Runner, passes: Passes, options: list[str]) -> DeviceCode:
    header, footer = runner.folder / "device-header.hpp", runner.folder / "device-footer.hpp"
    parts, warnings, layouts = [], "", {}
    for index, (job, run) in enumerate(zip(passes.plan.device, passes.device, strict=True)):
        output = runner.folder / f"{index}.bc"
        action = [f"-fsycl-int-header={header}", f"-fsycl-int-footer={footer}"]
        action += ["-fdump-record-layouts", "-emit-llvm-bc", "-o", str(output)]
        result = runner.compile(with_options(run, options), action)
        if result.code:
            raise DeviceError(result)
        warnings += result.messages
        layouts = layout.parse(result.output)
        parts.append(_part(runner, job, output.read_bytes()))
    texts = [os.fsdecode(path.read_bytes()) if path.exists() else "" for path in (header, footer)]
    kernels = integration.kernels(texts[0], layouts)
    return DeviceCode(parts, texts[0], texts[1], kernels, warnings, options)


def _part(runner: Runner, job: DeviceJob, data: bytes) -> Part:
    unit = runner.unit
    if b"_GLOBAL__N_" in data:
        names = Part(job.target, data, unit.source).kernels
        data = bitcode.Module(data).renamed(integration.unique_names(names, unit.id))
    if job.translator:
        before, after = runner.folder / "renamed.bc", runner.folder / "translated.spv"
        before.write_bytes(data)
        runner.workspace.run([*job.translator, str(before), "-o", str(after)]).check("llvm-spirv")
        data = after.read_bytes()
    elif unit.command.last(_NEW_DRIVER, "--no-offload-new-driver") == _NEW_DRIVER:
        return Part(job.target, data, unit.source, _packaged(runner, job.target, data))
    return Part(job.target, data, unit.source)


def _packaged(runner: Runner, target: Target, data: bytes) -> offload_binary.OffloadBinary:
    """By DPC++'s own tool, since the number that stands for SYCL changes between versions."""
    before, after = runner.folder / "part.bc", runner.folder / "packaged"
    before.write_bytes(data)
    image = (
        f"--image=file={before},triple={target.triple},arch={target.arch or 'generic'},kind=sycl"
    )
    packager = runner.workspace.dpcpp.tool("clang-offload-packager")
    runner.workspace.run([packager, image, "-o", str(after)]).check("clang-offload-packager")
    return next(offload_binary.read_all(after.read_bytes()))


def note_for(runner: Runner, passes: Passes, code: DeviceCode) -> notes.Note:
    """Lets a link tell one inline kernel in two files from two kernels of one name."""
    unit = runner.unit
    renamed = integration.unique_names((kernel.name for kernel in code.kernels), unit.id)
    kernels = {}
    for kernel in code.kernels:
        places = [kernel.place, *(kernel.layout.lambdas if kernel.layout else ())]
        places = [place._replace(file=os.path.basename(place.file)) for place in places]
        in_source = any(place.file == os.path.basename(unit.source) for place in places)
        owner = unit.id if in_source or integration.has_internal_linkage(kernel.name) else ""
        name = renamed.get(kernel.name, kernel.name)
        kernels[notes.digest(name)] = notes.digest(repr([tuple(p) for p in places])), owner
    return notes.Note([part.digest for part in code.parts], passes.flags.device_link, kernels)

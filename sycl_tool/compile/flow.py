"""Takes a SYCL source through its passes, to whichever output the command asks for."""

import os
import re
from pathlib import Path

from sycl_tool import files
from sycl_tool.cmdline.command import Stage
from sycl_tool.compile import dependencies
from sycl_tool.compile.device import DeviceCode, DeviceError, compile_device, note_for
from sycl_tool.compile.host import compile_host
from sycl_tool.compile.passes.commands import Dialect, Pass, Passes
from sycl_tool.compile.runner import Runner
from sycl_tool.compile.unit import Unit
from sycl_tool.errors import SyclToolError
from sycl_tool.formats import elf, fat, notes
from sycl_tool.workspace import Workspace

_SYCL_WORDS = re.compile(rb"SYCL_EXTERNAL|__SYCL_DEVICE_ONLY__|sycl[/.:]")


def compile_sycl(workspace: Workspace, unit: Unit) -> None:
    runner = Runner(workspace, unit)
    passes = Passes(workspace, unit.command)
    if unit.stage is Stage.PREPROCESS:
        output = _preprocess(runner, passes)
    elif unit.input.name.endswith("-header"):
        _preprocess(runner, passes)
        output = b"SYCL sources read this header as text; sycl-tool precompiles SYCL's own.\n"
    else:
        output = _compile(runner, passes)
    dependencies.write(workspace, unit, runner.read)
    if output is not None:
        files.write(unit.output, output)


def _host_of(passes: Passes) -> Pass:
    return passes.dpcpp_host if passes.facts.dpcpp else passes.own_host


def _preprocess(runner: Runner, passes: Passes) -> bytes | None:
    command = runner.unit.command
    runs = [*[_host_of(passes)] * (not command.has("-fsycl-device-only")), *passes.device]
    outputs: list[bytes] = []
    for run in runs:
        action = ["-E", *(word for word in ("-P", "-dM", "-dD", "-C") if command.has(word))]
        if command.has("-MG"):
            action += ["-MG"] if run.dialect is Dialect.CC1 else ["-M", "-MG"]
        known = set(runner.read)
        result = runner.preprocess(run, action + ["-w"] * bool(outputs))
        result._replace(stdout=b"").relay()
        if outputs and not command.has("-P", "-dM"):
            # A compiler cache judges by this text, so the device's view must show in it.
            markers = (f'# 1 "{_escaped(path)}"\n' for path in runner.read if path not in known)
            digest = notes.digest(re.sub(rb"(?m)^# \d.*", b"", result.stdout))
            outputs.append(os.fsencode(f"{''.join(markers)}#pragma sycl_tool device {digest}\n"))
        elif not outputs:
            outputs.append(result.stdout)
    return None if command.has("-M", "-MM") else b"".join(outputs)


def _escaped(path: str) -> str:
    return path.replace("\\", "\\\\").replace('"', '\\"')


def _compile(runner: Runner, passes: Passes) -> bytes | None:
    unit = runner.unit
    try:
        code = compile_device(runner, passes)
    except DeviceError as error:
        if _mentions_sycl(runner):
            error.result.relay()
        # Plain C++ that only the project's compiler accepts has no device code to lose.
        code = DeviceCode([], "", "", [], "", [])
    note = note_for(runner, passes, code)
    if unit.command.has("-save-temps", "--save-temps"):
        _save_temporaries(unit, code)
    if unit.command.has("-fsycl-device-only"):
        if len(code.parts) != 1:
            return elf.with_sections(fat.carrier(code.parts), [notes.section([note])])
        return None if unit.stage is Stage.CHECK else code.parts[0].data
    place = runner.folder / "host.o" if files.is_stream(unit.named_after) else unit.draft
    with files.removed_after(place) as draft:
        compile_host(runner, passes, code, draft)
        if unit.stage is not Stage.OBJECT:
            return None if unit.stage is Stage.CHECK else draft.read_bytes()
        host = draft.read_bytes()
    if unit.command.has("-fsycl-host-only"):
        return elf.with_sections(host, [notes.section([note._replace(parts=[], kernels={})])])
    if not host.startswith(elf.MAGIC):
        raise SyclToolError(
            f"{unit.source}: the host compiler wrote no ELF object, so device code has nowhere to "
            "go. Drop the option that asks for another kind, such as -emit-llvm."
        )
    return elf.with_sections(host, [*fat.device_sections(code.parts), notes.section([note])])


def _mentions_sycl(runner: Runner) -> bool:
    paths = dependencies.lasting(runner.workspace, runner.unit, runner.read)
    own = (p for p in paths if "/stl_wrappers/" not in p and os.path.isfile(p))
    return not runner.read or any(_SYCL_WORDS.search(Path(path).read_bytes()) for path in own)


def _save_temporaries(unit: Unit, code: DeviceCode) -> None:
    files.write(unit.sibling("-header.h"), os.fsencode(code.header))
    files.write(unit.sibling("-footer.h"), os.fsencode(code.footer))
    for part in code.parts:
        files.write(unit.sibling(f"-{part.target.bundle_id}.bc"), part.data)

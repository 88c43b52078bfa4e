"""Joins host code and device code in one object, with a note for later links."""

import os
import sys

from sycl_tool.cmdline.command import Stage
from sycl_tool.compile import device, diagnostics
from sycl_tool.compile.agreement.members import lambdas_in
from sycl_tool.compile.device import DeviceCode
from sycl_tool.compile.host import HostObject
from sycl_tool.compile.passes.commands import Passes
from sycl_tool.compile.precompiled.prelude import Prelude
from sycl_tool.compile.unit import CompileOutput, Unit
from sycl_tool.dpcpp import names
from sycl_tool.formats import elf, fat, notes
from sycl_tool.formats.parts import FREE_FUNCTION


def pack(code: DeviceCode, host: HostObject) -> CompileOutput:
    """Also shows the messages of both passes, those that they share once."""
    passes, unit = host.host_pass.passes, host.host_pass.unit
    extra = os.fsencode(diagnostics.only_in(code.warnings, host.result.messages))
    host.result._replace(stdout=b"", stderr=extra + host.result.stderr).relay()
    read = code.read + host.read
    if unit.stage is not Stage.OBJECT:
        return CompileOutput(None if unit.stage is Stage.CHECK else host.data, read)
    note = _note(passes, unit, code)._replace(disputed=host.disputed)
    if unit.command.has("-fsycl-host-only"):
        sections = [notes.section([note._replace(parts=[], kernels={})])]
    else:
        sections = [*fat.device_sections(code.parts), notes.section([note])]
    return CompileOutput(elf.with_sections(host.data, sections), read)


def compile_device_only(passes: Passes, unit: Unit) -> CompileOutput:
    preludes = [Prelude.of(passes.workspace, run, unit.source) for run in passes.device()]
    code = device.compile_all(passes, unit, preludes)
    sys.stderr.write(code.warnings)
    if unit.stage is Stage.CHECK:
        return CompileOutput(None, code.read)
    if len(code.parts) == 1:
        return CompileOutput(code.parts[0].data, code.read)
    note = notes.section([_note(passes, unit, code)])
    return CompileOutput(elf.with_sections(fat.carrier(code.parts), [note]), code.read)


def _note(passes: Passes, unit: Unit, code: DeviceCode) -> notes.Note:
    """Lets a link tell one inline kernel in two files from two kernels of one name."""
    kernels = {}
    for kernel in code.integration.kernels or ():
        found = code.dumps[-1].objects.get(kernel.name)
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
    return notes.Note([part.digest for part in code.parts], passes.flags.device_link(), kernels)

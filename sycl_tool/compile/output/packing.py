"""Joins host code and device code in one object, with a note for later links."""

import os
import sys

from sycl_tool.cmdline.command import Stage
from sycl_tool.compile.agreement.members import lambdas_in
from sycl_tool.compile.passes import device, diagnostics, shortcuts
from sycl_tool.compile.passes.commands import Passes
from sycl_tool.compile.passes.device import DeviceCode
from sycl_tool.compile.passes.host import HostObject
from sycl_tool.compile.scan.scans import Scans
from sycl_tool.compile.unit import CompileOutput, Unit
from sycl_tool.dpcpp import names
from sycl_tool.dpcpp.short_names import short_name
from sycl_tool.formats import elf, fat, notes
from sycl_tool.formats.layouts import Place
from sycl_tool.formats.parts import BITCODE, FREE_FUNCTION
from sycl_tool.reasons import Why
from sycl_tool.toolchain.demangle import demangle


def pack(code: DeviceCode, host: HostObject) -> CompileOutput:
    """Returns the fat object, and prints the messages of both passes without repeats."""
    passes, unit = host.passes, host.unit
    # A file with no device code says the same whether or not it has had a device pass.
    warnings = code.warnings if code.is_needed else ""
    extra = os.fsencode(diagnostics.only_in(warnings, host.result.messages))
    host.result._replace(stdout=b"", stderr=extra + host.result.stderr).relay()
    if host.host_pass.spares_warnings:
        Why.GCC_ONLY_WARNING.tell(
            f"{unit.source}: DPC++ has none of these warnings, so -Werror does not stop the build."
        )
    not_precompiled = host.runner.shortcuts.not_precompiled or code.not_precompiled
    read = [*host.read, *(code.read or _read_by_scans(host.scans, unit))]
    precompiled = host.runner.shortcuts.precompiled
    largest = (
        {} if precompiled and not precompiled.is_ours else host.host_pass.scan.largest_headers()
    )
    made = CompileOutput(None, read, bool(code.parts), host.fell_back, not_precompiled, largest)
    if unit.stage is not Stage.OBJECT or not host.is_compared:
        return made if unit.stage is Stage.CHECK else made._replace(output=host.data)
    fell_back = host.fell_back.id if host.fell_back else ""
    note = _note(passes, unit, code)._replace(
        disputed=host.disputed, fell_back=fell_back, table=host.table, entries=host.entries
    )
    if not host.table or any(part.encoding != BITCODE for part in code.parts):
        note = note._replace(kernels=_places(unit, code))
    if unit.command.has("-fsycl-host-only"):
        sections = [notes.section([note._replace(parts=[], kernels={}, launches={})])]
    else:
        sections = [*fat.device_sections(code.parts), notes.section([note])]
    return made._replace(output=elf.with_sections(host.data, sections))


def _read_by_scans(scans: Scans, unit: Unit) -> list[str]:
    """An edit of a header that only the device pass reads can give the file device code."""
    system = unit.lists_system_headers
    read = (path for scan in scans.device for path in scan.headers(system_headers=system))
    return shortcuts.with_originals(read, scans.passes.indexes, shortcuts.NONE)


def compile_device_only(scans: Scans, unit: Unit) -> CompileOutput:
    passes, code = scans.passes, device.compile_all(scans, unit)
    device.accept(code, unit)
    sys.stderr.write(code.warnings)
    made = CompileOutput(None, code.read, True, not_precompiled=code.not_precompiled)
    if unit.stage is Stage.CHECK:
        return made
    if len(code.parts) == 1:
        return made._replace(output=code.parts[0].data)
    note = notes.section([_note(passes, unit, code)])
    return made._replace(output=elf.with_sections(fat.carrier(code.parts), [note]))


def _note(passes: Passes, unit: Unit, code: DeviceCode) -> notes.Note:
    digests, launches = [part.digest for part in code.parts], _launches(passes, unit, code)
    named = [[f"-fsycl-targets={name}"] for name in passes.settings.targets]
    return notes.Note(digests, [*named, *passes.flags.device_link()], launches=launches)


def _lambda_places(code: DeviceCode, kernel: str) -> list[Place]:
    held = code.dumps[-1].objects.get(kernel)
    return [one.place for one in lambdas_in(held) if one.place] if held else []


def _places(unit: Unit, code: DeviceCode) -> dict[str, tuple[str, str]]:
    """Says where each kernel is written, so that a link knows one inline kernel in two files."""
    found = {}
    for kernel in code.integration.kernels or ():
        lambdas = _lambda_places(code, kernel.name)
        places = [(os.path.basename(file), *rest) for file, *rest in (kernel.place, *lambdas)]
        is_own = any(place[0] == os.path.basename(unit.source) for place in places)
        key = notes.digest(code.integration.final_name(kernel.name))
        found[key] = notes.digest(repr(places)), unit.id if is_own else ""
    # DPC++ does not say where a free function is written.
    for name in code.parts[-1].kernels if code.parts else ():
        if FREE_FUNCTION in name:
            found[notes.digest(name)] = "", unit.id
    return found


def _launches(passes: Passes, unit: Unit, code: DeviceCode) -> dict[str, tuple[str, str, int]]:
    """Gives each kernel a short name and a place in the user's code, for `sycl-tool inspect`."""
    libraries = passes.library_folders
    shown = demangle(kernel.name for kernel in code.integration.kernels or ())
    source, found = os.path.normpath(unit.source), {}
    for kernel in code.integration.kernels or ():
        name, written = kernel.name, kernel.place
        # A wrapper holds the user's lambda, and a wrapper's caller is further from the launch.
        places = [*_lambda_places(code, name), *code.callers.get(names.hashed(name), ())]
        if written.file == os.path.basename(source):
            places.append(written._replace(file=source))  # Under -w, no caller is known.
        own = [place for place in places if not place.file.startswith(libraries)]
        in_source = (place for place in own if os.path.normpath(place.file) == source)
        place = next(in_source, own[0] if own else Place(unit.source, 0, 0))
        key = notes.digest(code.integration.final_name(name))
        found[key] = short_name(shown[name]), unit.mapped(os.path.normpath(place.file)), place.line
    return found

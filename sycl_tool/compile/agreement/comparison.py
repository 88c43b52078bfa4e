"""Checks a host object against the device code, and returns what to put in its slots."""

import functools
import os
import re
import sys

from sycl_tool.cmdline.command import Stage
from sycl_tool.compile.agreement import values
from sycl_tool.compile.agreement.other_types import OtherTypes
from sycl_tool.compile.agreement.syntax import SyntaxTrees
from sycl_tool.compile.agreement.verdict import Binding, Comparison, is_wrapper
from sycl_tool.compile.agreement.wording import Wording
from sycl_tool.compile.passes import diagnostics
from sycl_tool.compile.passes.device import DeviceCode
from sycl_tool.compile.passes.host import HostObject
from sycl_tool.compile.scan.compiler_macros import tested_before
from sycl_tool.compile.unit import Unit
from sycl_tool.dpcpp.hooks import OVERLAY
from sycl_tool.errors import FormatError, SyclToolError
from sycl_tool.formats import launches
from sycl_tool.formats.layouts import Place
from sycl_tool.reasons import Reason, Why
from sycl_tool.toolchain import hints
from sycl_tool.toolchain.demangle import demangle

# Types are compared by recursion, and clang lets them nest a thousand deep.
_RECURSION_LIMIT = 10_000


def compare(device: DeviceCode, host: HostObject, *, is_in_doubt: bool = False) -> Binding | Reason:
    """A file is in doubt once a layout has differed, and then no class is taken on trust."""
    unit, wording = host.unit, wording_for(host)
    if reason := _before_looking(device, host, wording):
        return reason
    if host.result.code:
        return rejection(host)
    if unit.stage is Stage.CHECK or not host.is_compared:
        return {}
    _refuse_debug_containers(host)
    if not device.parts:
        return {}
    if launches.without_slot(host.elf):
        return Why.OTHER_SYCL_HEADERS.at(wording.whole_file)
    # As the user's command has it, so that g++ emits every lambda's code.
    plain = host.runner.as_text()._replace(run=host.host_pass.scan.run)
    trees = SyntaxTrees(device.runners, plain)
    same_file = functools.cache(functools.partial(_same_file, unit))
    comparison = Comparison(device.integration, device.dumps, wording, same_file, trees, demangle)
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))
    try:
        binding = comparison.of(host.slots)
        if isinstance(binding, Reason):
            return binding
        for dump, runner in zip(device.dumps, device.runners, strict=True):
            others = OtherTypes(dump, runner, host, same_file)
            if difference := others.first_difference(is_in_doubt=is_in_doubt):
                return wording.differs(difference)
    except FormatError as error:
        return wording.unreadable(error)
    except RecursionError:
        return Why.TYPE_TOO_DEEP.at(wording.whole_file)
    return values.differing(host.scans, unit, device) or binding


def _refuse_debug_containers(host: HostObject) -> None:
    """Refuses libstdc++'s debug mode, which changes the containers that SYCL's classes share with
    the run time.
    """
    is_on = "#define _GLIBCXX_DEBUG " in host.host_pass.scan.text
    if is_on and any(
        not symbol.defined and "4sycl" in symbol.name for symbol in host.elf.symbols()
    ):
        raise SyclToolError(
            f"{host.unit.source}: _GLIBCXX_DEBUG changes the layout of the containers "
            "that this file hands to the SYCL run time, so the program would crash. "
            "Use _GLIBCXX_ASSERTIONS, which checks without changing them."
        )


def wording_for(host: HostObject) -> Wording:
    workspace = host.workspace
    name = "DPC++" if host.kind.is_dpcpp else os.path.basename(workspace.host.program)
    folders = str(OVERLAY), str(workspace.dpcpp.include / "sycl")
    return Wording(host.unit.source, name, folders)


def _before_looking(device: DeviceCode, host: HostObject, wording: Wording) -> Reason | None:
    """Returns a reason to fall back that is known without reading the host object, if any."""
    kernels, command = device.integration.kernels, host.run
    if not command.kind.is_dpcpp and (missed := host.unit.command.missed_by_host):
        return wording.unknown_option(missed[0].words[0])
    if kernels is None:
        return wording.unchecked(wording.whole_file)
    if not command.kind.is_dpcpp and (esimd := [kernel for kernel in kernels if kernel.esimd]):
        shown = demangle(kernel.name for kernel in esimd)
        return wording.esimd(min(esimd, key=lambda kernel: is_wrapper(shown[kernel.name])).place)
    for kernel in kernels:
        if not command.has_slots or kernel.name not in device.dumps[-1].objects:
            return wording.unchecked(wording.place_in_header(kernel.place))
    if host.host_pass.is_unsupported:
        return wording.unchecked(wording.whole_file)
    return None


def rejection(host: HostObject) -> Reason:
    """Turns the host compiler's first error into a reason to fall back.

    A warning under -Werror stays an error.
    """
    errors = diagnostics.errors(host.result.messages)
    if not errors or "-Werror" in errors[0].text:
        hints.relay(host.result._replace(stdout=b""))
    wording, said = wording_for(host), diagnostics.plain(host.result.messages)
    lines = re.findall(rf"{re.escape(wording.source)}:(\d+)", said)
    place = Place(errors[0].file, errors[0].line, 0)
    is_users = not place.file.startswith(("<", *host.run.folders))
    return wording.rejected(errors[0], lines, tested_before(place) if is_users else "")


def _same_file(unit: Unit, on_device: str, on_host: str) -> bool:
    """Says whether two paths name one file.

    The compilers spell a path differently, and only debug information has prefix maps.
    """
    spellings = on_device, os.path.normpath(on_device), os.path.realpath(on_device)
    paths = {os.path.realpath(path) for path in (on_device, *map(unit.mapped, spellings))}
    return os.path.realpath(on_host) in paths

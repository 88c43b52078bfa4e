"""Lets DPC++ compile the host code of a file that cannot stay on the project's compiler."""

import os
from dataclasses import replace

from sycl_tool.cmdline.command import Stage
from sycl_tool.compile.agreement import rejected_types, shared_types
from sycl_tool.compile.agreement.comparison import compare, wording_for
from sycl_tool.compile.agreement.verdict import Binding
from sycl_tool.compile.passes import flags
from sycl_tool.compile.passes.device import DeviceCode
from sycl_tool.compile.passes.host import HostObject
from sycl_tool.compile.scan.scan import Scan
from sycl_tool.errors import StrictHostError, SyclToolError
from sycl_tool.reasons import Reason, Why
from sycl_tool.toolchain import hints, probe
from sycl_tool.toolchain.dpcpp import Dpcpp
from sycl_tool.workspace import Workspace


def fall_back(device: DeviceCode, own: HostObject, reason: Reason) -> tuple[HostObject, Binding]:
    """Has DPC++ run the host pass, and compares that with the device code in turn.

    If they agree, the user gets a note. If not, `_unchecked` refuses the file or warns.
    """
    workspace, unit = own.workspace, own.unit
    if own.kind.is_dpcpp:
        return _unchecked(device, own, reason), {}
    name = os.path.basename(workspace.host.program)
    note = reason.as_note(name)
    is_rejected = reason.why is Why.HOST_COMPILER_ERROR
    if not own.is_compared and _names_its_compiler(workspace):
        # The file has no SYCL, so it fares as it would without sycl-tool.
        hints.relay(own.result._replace(stdout=b""))
        raise SyclToolError(f"{reason}.")
    # Only DPC++'s try shows whether a rejected file would fall back, or has a mistake in it.
    if workspace.settings.strict_host and not is_rejected:
        raise StrictHostError(note)

    host = _by_dpcpp(device, own, with_slots=True)
    if host.result.code and is_rejected:
        host = _by_dpcpp(device, own, with_slots=False) if device.parts else host
        if host.result.code:
            # Both compilers reject the source, so the user sees their own compiler's message.
            hints.relay(own.runner.for_user(own.result))
        binding: Binding | Reason = wording_for(host).unchecked(reason.place)
    else:
        binding = compare(device, host, is_in_doubt=reason.why is Why.LAYOUT_DIFFERS)
    if workspace.settings.strict_host:
        raise StrictHostError(note)
    if isinstance(binding, Reason):
        host, binding = _unchecked(device, host, binding), {}
    host.read += own.read
    host.fell_back = reason
    if unit.stage is Stage.OBJECT and own.data:
        host.disputed = shared_types.disputed(own, host, reason, name, unit.source)
    elif unit.stage is Stage.OBJECT and is_rejected and host.data:
        host.disputed = rejected_types.disputed(own, host, name)
    reason.why.tell(
        note + (" It gets no coverage data." if unit.command.has(*flags.COVERAGE) else "")
    )
    return host, binding


def _names_its_compiler(workspace: Workspace) -> bool:
    is_dpcpp = Dpcpp.at(probe.locate(workspace.compiler.program))
    return workspace.settings.is_for_own_compiler and not is_dpcpp


def _by_dpcpp(device: DeviceCode, before: HostObject, *, with_slots: bool) -> HostObject:
    command = before.passes.dpcpp_host(with_slots=with_slots)
    if before.kind.is_dpcpp and before.data and not before.run.has_slots:
        return before
    scans, source = before.scans, before.unit.source
    scans = replace(scans, host=Scan.of(scans.passes, command, source))
    host_pass = replace(before.host_pass, scans=scans, spares_warnings=False)
    return host_pass.run(host_pass.text_for(device))


def _unchecked(device: DeviceCode, before: HostObject, reason: Reason) -> HostObject:
    """Compiles the host code as bare DPC++ would, and warns that no layout was checked.

    It raises an error instead if the check has found a real fault.
    """
    if reason.is_fault and not before.result.code and before.run.has_slots:
        raise SyclToolError(reason.as_refusal())
    host = _by_dpcpp(device, before, with_slots=False)
    if not host.result.code:
        reason.why.tell(reason.as_warning(), "warning")
    return host

"""Lets DPC++ compile the host code of a file that cannot stay on the project's compiler."""

import os
from dataclasses import replace

from sycl_tool.cmdline.command import Stage
from sycl_tool.compile.agreement import shared_types
from sycl_tool.compile.agreement.verdict import Binding
from sycl_tool.compile.comparison import compare
from sycl_tool.compile.device import DeviceCode
from sycl_tool.compile.host import HostObject
from sycl_tool.compile.passes import flags
from sycl_tool.compile.precompiled import prelude
from sycl_tool.compile.reason import Reason
from sycl_tool.compile.runner import Runner
from sycl_tool.errors import SyclToolError, say


def fall_back(device: DeviceCode, own: HostObject, reason: Reason) -> tuple[HostObject, Binding]:
    workspace, unit = own.runner.workspace, own.runner.unit
    if own.runner.run.kind.is_dpcpp:
        return _unchecked(device, own, reason), {}
    name = os.path.basename(workspace.host.program)
    note = reason.as_note(name)
    is_rejected = reason.id == "host-compiler-error"
    if is_rejected and not (device.parts and _dpcpp_reads_line(own, reason)):
        own.result._replace(stdout=b"").relay()
    if workspace.settings.strict_host and not is_rejected:
        raise _forbidden(note)

    host = _by_dpcpp(device, own, with_slots=True)
    binding = compare(device, host)
    if host.result.code and is_rejected:
        host = _by_dpcpp(device, own, with_slots=False)
        if host.result.code:
            # Both compilers reject the source, so the user sees their own compiler's message.
            own.result._replace(stdout=b"").relay()
    if workspace.settings.strict_host:
        raise _forbidden(note)
    if isinstance(binding, Reason):
        host, binding = _unchecked(device, host, binding), {}
    host.read += own.read
    host.fell_back = reason
    if unit.stage is Stage.OBJECT and own.data:
        host.disputed = shared_types.disputed(own, host, reason, name)
    say("note", note + (" It gets no coverage data." if unit.command.has(*flags.COVERAGE) else ""))
    return host, binding


def _by_dpcpp(device: DeviceCode, before: HostObject, *, with_slots: bool) -> HostObject:
    command = before.host_pass.passes.dpcpp_host(with_slots=with_slots)
    if before.runner.run.kind.is_dpcpp and before.data and not before.runner.run.has_slots:
        return before
    host_pass = replace(before.host_pass, command=command)
    return host_pass.run(host_pass.text_for(device))


def _unchecked(device: DeviceCode, before: HostObject, reason: Reason) -> HostObject:
    """Compiles as bare DPC++ would, with its own integration header, and says so."""
    if reason.is_fault and not before.result.code and before.runner.run.has_slots:
        raise SyclToolError(reason.as_refusal())
    host = _by_dpcpp(device, before, with_slots=False)
    if not host.result.code:
        say("warning", reason.as_warning())
    return host


def _dpcpp_reads_line(own: HostObject, reason: Reason) -> bool:
    """An error in code that is written for the project's compiler alone is the user's to see."""
    passes = own.host_pass.passes
    command = passes.dpcpp_host(with_slots=False)
    if reason.place.file.startswith(("<", *command.folders, *passes.own_folders)):
        return True
    seen = Runner(passes.workspace, own.runner.unit, command).preprocess(["-w", "-E"]).result.output
    return prelude.has_line(seen, (os.path.normpath(reason.place.file), reason.place.line))


def _forbidden(note: str) -> SyclToolError:
    return SyclToolError(f"{note} SYCL_TOOL_STRICT_HOST forbids that.")

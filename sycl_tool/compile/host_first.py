"""Runs the host pass, and the device passes only if the file turns out to have device code."""

from functools import partial
from typing import NamedTuple

from sycl_tool import jobserver, process
from sycl_tool.compile.passes import device
from sycl_tool.compile.passes.device import NO_DEVICE_CODE, DeviceCode
from sycl_tool.compile.passes.host import HostObject, HostPass
from sycl_tool.compile.scan.device_code import Outlook
from sycl_tool.dpcpp import slots
from sycl_tool.dpcpp.integration import HostText
from sycl_tool.errors import FormatError, OwnLimitError
from sycl_tool.formats import dwarf_types, launches

_NOT_RUN = process.Result([], 0, b"", b"")


class BothPasses(NamedTuple):
    device: DeviceCode
    host: HostObject


def run_passes(host_pass: HostPass, outlook: Outlook) -> BothPasses:
    """Returns the host object, and the device code if the file has any.

    The outlook's guesses decide what starts first, and never what is returned.
    """
    jobs = host_pass.passes.settings.jobs
    run_device = partial(_run_device_passes, host_pass, is_needed=outlook.is_certain)
    # Start the host pass, and the device passes beside it if they are likely to be needed.
    code = None
    if outlook.is_likely:
        code, host = jobserver.run_both(run_device, partial(_start, host_pass, outlook), jobs)
        host = host or host_pass.run(host_pass.text_for(code))
    else:
        # An object for link-time optimization keeps some debug information, so it always gets it.
        host = host_pass.run(HostText(), describes=outlook.is_possible or host_pass.uses_lto)
    # Unless the text has shown device code, the host object decides whether there is any.
    if not outlook.is_certain:
        if any(host.text) and not _shows_launch(host):
            host = host_pass.run(HostText())  # A footer has it emit variables that nothing uses.
        if not (_shows_launch(host) or (outlook.may_have_variables and _shows_variable(host))):
            return BothPasses(NO_DEVICE_CODE, host)
        if not code and host.data and not host.is_described:
            code, host = jobserver.run_both(run_device, partial(host_pass.run, HostText()), jobs)
        code = code or run_device()
        device.accept(code, host_pass.unit)
    # The host pass runs again if it has lacked text that the device pass writes.
    assert code
    text = host_pass.text_for(code)
    if text != host.text and not host_pass.is_unsupported:
        host = host.host_pass.run(text)
    return BothPasses(code, host)


def _run_device_passes(host_pass: HostPass, *, is_needed: bool) -> DeviceCode:
    code = device.compile_all(host_pass.scans, host_pass.unit)
    if is_needed:
        device.accept(code, host_pass.unit)
    return code


def _start(host_pass: HostPass, outlook: Outlook) -> HostObject | None:
    """Returns None if the host pass must wait for the device passes."""
    if host_pass.is_unsupported:
        return HostObject(host_pass, host_pass.runner, _NOT_RUN, [], b"")
    return None if outlook.needs_generated_text else host_pass.run(HostText())


def _shows_launch(host: HostObject) -> bool:
    """An object that is missing or cannot be read may have had one."""
    scans = host.scans
    if not host.data:
        return any(scan.includes_sycl for scan in (scans.host, *scans.device))
    if not scans.host.includes_sycl:
        if slots.IS_READ in host.data:
            raise OwnLimitError("it launches a kernel, and its preprocessed text shows no SYCL")
        return False
    try:
        host.check_lto()
        return slots.may_launch(host.elf) or bool(launches.without_slot(host.elf))
    except FormatError:
        return True


def _shows_variable(host: HostObject) -> bool:
    try:
        return dwarf_types.has_variable_of(host.elf, host.split_debug, "device_global")
    except FormatError:
        return True

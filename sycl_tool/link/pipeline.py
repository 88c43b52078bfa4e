"""A whole link: select, link and check the device code, run the user's command, and verify."""

from collections.abc import Mapping
from contextlib import suppress

from sycl_tool import files, receipt
from sycl_tool.cmdline.command import Command
from sycl_tool.cmdline.table import Route
from sycl_tool.errors import SyclToolError
from sycl_tool.formats import elf
from sycl_tool.formats.fat import Binary
from sycl_tool.formats.target import SYCL
from sycl_tool.formats.view import View
from sycl_tool.link import (
    device_side,
    image_check,
    oneapi,
    partial,
    runtime_libraries,
    shared_device_functions,
    twin_symbols,
    unbound,
)
from sycl_tool.link.device_side import Gathered
from sycl_tool.link.host_side import HostLink
from sycl_tool.toolchain import hints
from sycl_tool.workspace import Workspace


def link(workspace: Workspace, command: Command, labels: Mapping[str, str]) -> None:
    host = HostLink.of(workspace, command)._replace(labels=labels)
    files.check_output(host.output, [option.value for option in command.inputs])
    if command.has("-fsycl-prelink"):
        partial.prelink(workspace, command)
    elif host.relocatable:
        partial.link_partly(host)
    elif command.has("-fsycl-link", "-fsycl-link="):
        partial.link_images_only(host)
    else:
        try:
            _link_program(host._replace(is_trial_quick=True))
        except image_check.MissingImageError:
            # Link-time optimization can add a call, as of malloc, that takes one more member.
            _link_program(host)


def _link_program(host: HostLink) -> None:
    code = device_side.gather(host)
    if _mixes_compilers(code) and (twins := twin_symbols.find(code.selection)):
        jumps = host.assembled(twin_symbols.jumps(twins))
        code = device_side.gather(host._replace(first=(str(jumps),)))
    _link_fully(device_side.with_own_names(code))


def _mixes_compilers(code: Gathered) -> bool:
    binaries = (*code.selection.taken, *code.selection.spare, *code.selection.shared)
    return any(note.fell_back for binary in binaries for note in binary.notes)


def _link_fully(code: Gathered) -> None:
    host, taken = code.link, code.selection.taken
    if taken and host.static:
        raise SyclToolError(
            f"{taken[0].label} has device code, whose run time is a shared library. Drop -static."
        )
    extra = _additions(code)
    # Bare icpx compiles for a fixed address, plain C++ too, and g++ may default to PIE.
    is_like_icpx = bool(taken or host.command.sycl)
    may_be_fixed = is_like_icpx and host.makes_program and not host.command.has("-pie")
    with host.draft() as draft:
        result = host.run(extra, draft)
        if result.code and not extra and host.linker.misses_sycl(result.messages):
            # Plain C++ that uses a queue, beside a shared library that has the kernels.
            with suppress(SyclToolError):
                result = host.run(_libraries(code, [], is_sycl=True), draft)
        elif result.code and may_be_fixed and host.linker.wants_fixed_address(result.messages):
            result = host.run([*extra, "-no-pie"], draft)
        hints.relay(result)
        if View.of_file(str(draft)).head(len(elf.MAGIC_64)) == elf.MAGIC_64:
            linked = Binary.at(draft)
            image_check.after_link(linked, host.output, code.selection)
            unbound.after_link(linked, host.output, code.selection, host.labels)
    if not code.resolutions and not host.command.sources:
        receipt.write(host.workspace.settings, receipt.RUN_TIME)


def _additions(code: Gathered) -> list[str]:
    host, command = code.link, code.link.command
    extra = device_side.link_sycl(code)
    if command.has("-shared", "-rdynamic"):
        extra += shared_device_functions.export(host, code.selection, code.of(SYCL))
    if openmp := device_side.link_openmp(code):
        extra += [str(openmp.path), *runtime_libraries.for_openmp(host, openmp.libraries)]
    taken = code.selection.taken
    sycl = [binary for binary in taken if binary.notes or binary.sycl_parts]
    if sycl and command.has("-shared"):
        extra += runtime_libraries.for_unloading(host, sycl)
    is_sycl = bool(sycl) or command.sycl or "sycl" in command.values("-l")
    if is_sycl or command.routed(Route.LIBRARY):
        extra += _libraries(code, sycl, is_sycl=is_sycl)
    return extra


def _libraries(code: Gathered, objects: list[Binary], *, is_sycl: bool) -> list[str]:
    host, dpcpp = code.link, code.link.workspace.dpcpp
    found = runtime_libraries.last_resort(dpcpp)
    found += oneapi.arguments(host.command, dpcpp, code.selection, sycl=is_sycl)
    if is_sycl:
        has_openmp = len(code.of(SYCL)) < len(code.resolutions)
        found += runtime_libraries.for_sycl(host, objects, has_openmp=has_openmp)
    return found

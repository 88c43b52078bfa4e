"""A whole link: select, audit, link the device code, then run the user's own command."""

from contextlib import suppress

from sycl_tool import files
from sycl_tool.cmdline.command import Command
from sycl_tool.errors import SyclToolError
from sycl_tool.formats.target import SYCL
from sycl_tool.link import device, partial, runtime
from sycl_tool.link.host import HostLink
from sycl_tool.workspace import Workspace


def link(workspace: Workspace, command: Command) -> None:
    host = HostLink(workspace, command)
    files.check_output(host.output, [option.value for option in command.inputs])
    if command.has("-fsycl-prelink"):
        partial.prelink(workspace, command)
    elif host.relocatable:
        partial.link_partly(host)
    elif command.has("-fsycl-link", "-fsycl-link="):
        partial.link_images_only(host)
    else:
        _link_fully(host)


def _link_fully(host: HostLink) -> None:
    workspace, command = host.workspace, host.command
    code = device.gather(host)
    taken = code.selection.taken
    if taken and host.static:
        raise SyclToolError(
            f"{taken[0].label} has device code, whose run time is a shared library. Drop -static."
        )
    extra = device.link_sycl(host, code)
    if command.has("-shared", "-rdynamic"):
        extra += device.lend(host, code)
    if openmp := device.link_openmp(host, code):
        extra += [str(openmp.path), *runtime.for_openmp(openmp.libraries, host.linker)]
    sycl = [b for b in taken if b.notes or any(p.target.language == SYCL for p in b.parts)]
    if sycl or command.sycl or "sycl" in command.values("-l"):
        extra += runtime.for_sycl(workspace.dpcpp, sycl, has_openmp=bool(openmp))
    # Bare icpx compiles for a fixed address, and g++ may default to PIE.
    may_be_fixed = (
        host.makes_program and not command.has("-pie") and not all(b.notes for b in taken)
    )
    with host.draft() as draft:
        result = host.run(extra, draft)
        said = result.messages
        if result.code and not extra and "sycl::" in said:
            # Plain C++ that uses a queue, beside a shared library that has the kernels.
            with suppress(SyclToolError):
                result = host.run(runtime.for_sycl(workspace.dpcpp, [], has_openmp=False), draft)
        elif result.code and "recompile with -fPI" in said and may_be_fixed:
            result = host.run([*extra, "-no-pie"], draft)
        result.relay()

"""sycl-c++: takes a g++ command line, and does the right thing with any device code in it.

request.py reads the command, decision.py says what it is, and this acts on that.
"""

import sys
from collections.abc import Sequence
from typing import NoReturn

from sycl_tool import process, reasons, receipt
from sycl_tool.cmdline.command import Stage
from sycl_tool.decision import Action, Decision, decide
from sycl_tool.errors import OwnLimitError
from sycl_tool.request import Request
from sycl_tool.toolchain.host_compiler import Compiler

HELP = """\
usage: sycl-c++ [g++ options] [-fsycl] [-fsycl-targets=LIST] [-fopenmp-targets=LIST] FILE...

A drop-in for g++ that also compiles SYCL, and links device code out of static libraries.

example:
  sycl-c++ -fsycl -O2 -c blur.cpp && ar rcs libblur.a blur.o
  sycl-c++ main.cpp libblur.a -o app

The host compiler's own help follows.
"""


def main() -> int:
    return process.run_main(lambda: drive(sys.argv[1:]))


def drive(arguments: Sequence[str], compiler: Compiler | None = None) -> None:
    """Runs one command. `compiler` is the project's own, where a build system knows it."""
    if list(arguments) == ["--help"] and not compiler:
        print(HELP, flush=True)
    request = Request.read(arguments, compiler)
    process.set_verbose(request.settings.verbose)
    reasons.switch((one.name, one.value) for one in request.command.named(*reasons.SWITCHES))
    try:
        _act(decide(request))
    except OwnLimitError as error:
        _leave_to_dpcpp(request, error)


def _act(decision: Decision) -> None:
    request = decision.request
    match decision.action:
        case Action.HAND_OVER:
            if decision.banner:
                process.run(decision.banner).relay()
            receipt.write(request.settings, receipt.PLAIN)
            process.become(decision.words)
        case Action.PLAIN_COMPILE:
            _compile_plainly(request)
        case Action.PLAIN_LINK:
            _link_plainly(request)
        case Action.OFFLOAD:
            _offload(request)


def _compile_plainly(request: Request) -> None:
    if _try_as_given(request):
        return
    # It may have failed at an option that was written for DPC++.
    rerouted = request.rerouted()
    if rerouted is request or rerouted.command.missed_by_host or not _try_as_given(rerouted):
        _offload(rerouted)


def _try_as_given(request: Request) -> bool:
    from sycl_tool.compile import as_given

    command, settings, compiler = request
    if is_done := as_given.try_compile(command, compiler, request.plain_arguments(), settings):
        receipt.write(settings, receipt.PLAIN)
    return is_done


def _link_plainly(request: Request) -> None:
    from sycl_tool import records
    from sycl_tool.link import plain_link

    (command, settings, compiler), start = request, process.now()
    if plain_link.try_link(command, compiler, request.plain_arguments(), settings):
        records.write(settings, command.link_output, [], records.of_link(start, []))
        receipt.write(settings, receipt.PLAIN)
    else:
        _offload(request)


def _offload(request: Request) -> None:
    from sycl_tool import records
    from sycl_tool.workspace import open_workspace

    command, settings, compiler = request.with_native_targets()
    with open_workspace(settings, compiler) as workspace:
        labels: dict[str, str] = {}
        compiles: list[records.Record] = []
        if command.sources:
            from sycl_tool.compile.sources import compile_sources

            command, labels, compiles = compile_sources(workspace, command)
        if command.stage is Stage.LINK:
            from sycl_tool.link.pipeline import link

            start = process.now()
            link(workspace, command, labels)
            linked = records.of_link(start, workspace.cache.lookups["images"])
            records.write(settings, command.link_output, compiles, linked)


def _leave_to_dpcpp(request: Request, cause: OwnLimitError) -> NoReturn:
    from sycl_tool.dpcpp import own_driver

    own_driver.announce(cause, request.settings)
    request = request.with_native_targets()
    process.become(own_driver.command_for(request.command, request.settings, request.dpcpp()))

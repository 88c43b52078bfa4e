"""sycl-c++: takes a g++ command line, and does the right thing with any device code in it."""

import os
import shutil
import sys
from collections.abc import Sequence
from typing import NoReturn

from sycl_tool import process
from sycl_tool.cmdline.command import Command, Stage, words_of
from sycl_tool.cmdline.table import Route
from sycl_tool.settings import Settings, decode
from sycl_tool.toolchain.host import Compiler

HELP = """\
usage: sycl-c++ [g++ options] [-fsycl] [-fsycl-targets=LIST] [-fopenmp-targets=LIST] FILE...

A drop-in for g++ that also compiles SYCL, and links device code out of static libraries.

example:
  sycl-c++ -fsycl -O2 -c blur.cpp && ar rcs libblur.a blur.o
  sycl-c++ main.cpp libblur.a -o app

The host compiler's own help follows.
"""
_QUESTIONS = ("-###", "--version", "--help")
_OWN_LINKS = ("-r", "-fsycl-prelink", "-fsycl-link", "-fsycl-link=")
# What projects call DPC++, and its driver of that meaning.
_DPCPP_DRIVERS = {"icpx": "icpx", "icx": "icx", "clang++": "icpx"}


def main() -> int:
    return process.run_main(lambda: drive(sys.argv[1:]))


def drive(arguments: Sequence[str], compiler: Compiler | None = None) -> None:
    """`compiler` is the project's own, where a build system knows it."""
    if list(arguments) == ["--help"] and not compiler:
        print(HELP, flush=True)
    if compiler and os.path.basename(compiler.program) == "dpcpp":
        arguments = ["-fsycl", *arguments]
        compiler = compiler._replace(words=(compiler.program.removesuffix("dpcpp") + "icpx",))
    command = Command.parse(arguments)
    settings = command.settings()
    process.set_verbose(settings.verbose)
    if not compiler:
        compiler = Compiler.parse(decode(command.value("-ccc-gcc-name")) or settings.host_compiler)
    compiler = _real_compiler(compiler, command, settings)
    offloads = (command.sycl or command.openmp_offload) and command.sources
    links = command.stage is Stage.LINK and (command.inputs or command.has("-l", "-Wl,"))
    # CMake reads this compile's messages to learn what the compiler does by itself.
    if any("CompilerABI." in option.value for option in command.inputs):
        process.become([*compiler.words, *command.host_arguments(clang=False, offloading=True)])
    only_asks = command.has(*_QUESTIONS) or (links and "--version" in command.linker_words())
    if only_asks or command.is_cut_short or not (offloads or links):
        _hand_over(command, settings, compiler)
    # Imports wait until here: most commands of a build need few of them.
    if not (command.sycl or command.openmp_offload or command.has(*_OWN_LINKS)):
        from sycl_tool.link import plain

        if plain.try_link(command, compiler):
            return
    _offload(command, settings, compiler)


def _real_compiler(compiler: Compiler, command: Command, settings: Settings) -> Compiler:
    program = compiler.program
    if os.path.basename(program) == "sycl-c++":
        program = "g++"
    elif (
        program in _DPCPP_DRIVERS
        and (command.sycl or program != "clang++")
        and not shutil.which(program)
    ):
        # The one that we installed is not on PATH.
        from sycl_tool.toolchain import dpcpp

        program = str(dpcpp.find(settings.compiler).compiler.with_name(_DPCPP_DRIVERS[program]))
    return Compiler((program, *compiler.words[1:]), compiler.launcher)


def _hand_over(command: Command, settings: Settings, compiler: Compiler) -> NoReturn:
    if idle := [o for o in command.routed(Route.DPCPP) if o.name.startswith("-fsycl")]:
        # They do nothing here, but a configure check must learn whether DPC++ knows them.
        from sycl_tool.toolchain import dpcpp, probe

        found = dpcpp.find(settings.compiler, compiler.program)
        probe.refuse_unknown(str(found.compiler), words_of(idle))
    words = command.host_arguments(clang="clang" in compiler.program)
    process.become([*compiler.command, *words])


def _offload(command: Command, settings: Settings, compiler: Compiler) -> None:
    from sycl_tool.workspace import open_workspace

    with open_workspace(settings, compiler) as workspace:
        if command.sources:
            from sycl_tool.compile.sources import compile_sources

            command = compile_sources(workspace, command)
        if command.stage is Stage.LINK:
            from sycl_tool.link.flow import link

            link(workspace, command)

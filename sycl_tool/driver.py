"""sycl-c++: takes a g++ command line, and does the right thing with any device code in it."""

import os
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn

from sycl_tool import cmake_probes, process, reasons, receipt
from sycl_tool.cmdline import modules, respelling, response
from sycl_tool.cmdline.command import Command, Option, Stage, words_of
from sycl_tool.cmdline.table import Route
from sycl_tool.errors import OwnLimitError, SyclToolError
from sycl_tool.settings import Settings, percent_decoded
from sycl_tool.toolchain.host import Compiler
from sycl_tool.toolchain.kinds import CLANG, GCC, CompilerKind

# Other imports wait until they are needed: most commands of a build need few of them.
if TYPE_CHECKING:
    from sycl_tool.compile.unit import Treatment
    from sycl_tool.records import Record
    from sycl_tool.toolchain.dpcpp import Dpcpp
    from sycl_tool.workspace import Workspace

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
_GCC_FOLDERS = ("--gcc-toolchain=", "--gcc-install-dir=")
# These need libraries at the link, which only a driver that knows them can add.
_WITH_LIBRARIES = ("-fsanitize", "-stdlib=")
# What projects call DPC++, and its driver of that meaning.
_DPCPP_DRIVERS = {"icpx": "icpx", "icx": "icx", "clang++": "icpx", "dpclang++": "icpx"}


def main() -> int:
    return process.run_main(lambda: drive(sys.argv[1:]))


def drive(arguments: Sequence[str], compiler: Compiler | None = None) -> None:
    """Runs one command. `compiler` is the project's own, where a build system knows it."""
    if list(arguments) == ["--help"] and not compiler:
        print(HELP, flush=True)
    if compiler and os.path.basename(compiler.program) == "dpcpp":
        arguments = ["-fsycl", *arguments]
        compiler = compiler._replace(words=(compiler.program.removesuffix("dpcpp") + "icpx",))
    command = Command.parse(arguments)
    settings = command.settings()
    process.set_verbose(settings.verbose)
    if not compiler:
        named = percent_decoded(command.value("-ccc-gcc-name"))
        compiler = Compiler.parse(named or settings.host_compiler or _named_gcc(command))
    compiler = _real_compiler(compiler, command, settings)
    if response.depends_on_reader(arguments):
        command = _read_as_host_does(arguments, settings, compiler)
    reasons.switch((option.name, option.value) for option in command.named(*reasons.SWITCHES))
    try:
        respelled = _respelled(command, settings, compiler)
        if settings.is_check:
            _answer_plain_check(respelled, settings, compiler)
        # Before any question about its options, which costs time and may write files.
        if _compiled_as_given(respelled, settings, compiler):
            return
        rerouted = _rerouted(respelled, settings, compiler)
        if rerouted is respelled or not _compiled_as_given(rerouted, settings, compiler):
            _build(rerouted, compiler)
    except OwnLimitError as error:
        from sycl_tool.dpcpp import own_driver

        own_driver.announce(error, settings)
        command = _with_native_targets(command, compiler)
        dpcpp = _dpcpp(settings, compiler)
        process.become(own_driver.command_for(command, command.settings(), dpcpp))


def _build(command: Command, compiler: Compiler) -> None:
    settings = command.settings()
    _answer_questions(command, settings, compiler)

    offloads = command.sycl or command.openmp_offload
    links = command.stage is Stage.LINK and (command.inputs or command.has("-l", "-Wl,"))
    only_asks = command.has(*_QUESTIONS) or (links and "--version" in command.linker_words())
    if only_asks or command.is_cut_short or not (links or (offloads and command.sources)):
        _hand_over(command, settings, compiler)
    if command.sycl and modules.is_scan(command):
        _run_with_sycl_headers(command, settings, compiler, "-DSYCL_LANGUAGE_VERSION=202012L")
    start = process.now()
    if not (offloads or command.has(*_OWN_LINKS) or _owes_libraries(command, settings, compiler)):
        from sycl_tool.link import plain

        if plain.try_link(command, compiler, _for_host(command, settings, compiler), settings):
            _record_link(command, settings, [], start, [])
            receipt.write(settings, receipt.PLAIN)
            return
    _offload(_with_native_targets(command, compiler), compiler)


def _read_as_host_does(arguments: Sequence[str], settings: Settings, compiler: Compiler) -> Command:
    from sycl_tool.toolchain import probe

    host = Compiler.parse(settings.host_compiler) if settings.host_compiler else compiler
    response.read_like_shell(probe.keeps_quoted_backslash(host.words))
    return Command.parse(arguments)


def _with_native_targets(command: Command, compiler: Compiler) -> Command:
    from sycl_tool.toolchain import native

    return native.resolved(command, lambda: _dpcpp(command.settings(), compiler))


def _answer_plain_check(command: Command, settings: Settings, compiler: Compiler) -> None:
    """Lets the project's own compiler answer a configure check that has no SYCL in it."""
    from sycl_tool.compile import as_given

    if as_given.is_worth_trying(command, settings._replace(device_flags=())):
        _refuse_unknown_to_dpcpp(command, settings, compiler)
        _run_with_sycl_headers(command, settings, compiler)


def _run_with_sycl_headers(
    command: Command, settings: Settings, compiler: Compiler, *more: str
) -> NoReturn:
    from sycl_tool.toolchain import headers

    clang = settings.is_check or _kind(compiler, settings) is not GCC
    words = command.host_arguments(clang=clang, offloading=True)
    with suppress(SyclToolError):  # The source may need no DPC++.
        words += headers.options_for_plain_file(_dpcpp(settings, compiler))
    process.become([*compiler.command, *words, *more])


def _compiled_as_given(command: Command, settings: Settings, compiler: Compiler) -> bool:
    if not command.sycl or settings.host_compiler or command.has(*_QUESTIONS):
        return False
    from sycl_tool.compile import as_given

    if command.missed_by_host or not as_given.is_worth_trying(command, settings):
        return False
    # DPC++'s own default is fast math, and the project's other files get another.
    if cmake_probes.is_probe(command) or _kind(compiler, settings) not in (GCC, CLANG):
        return False
    arguments = _for_host(command, settings, compiler)
    if is_done := as_given.try_compile(command, compiler, arguments, settings):
        receipt.write(settings, receipt.PLAIN)
    return is_done


def _dpcpp(settings: Settings, compiler: Compiler) -> "Dpcpp":
    from sycl_tool.toolchain import dpcpp

    return dpcpp.find(settings.compiler, compiler.program)


def _named_gcc(command: Command) -> str:
    """Returns the g++ of the installation that --gcc-toolchain names, if it has one."""
    folder = command.value("--gcc-toolchain=")
    return (folder and shutil.which("g++", path=os.path.join(folder, "bin"))) or ""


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
        program = str(_dpcpp(settings, compiler).compiler.with_name(_DPCPP_DRIVERS[program]))
    return Compiler((program, *compiler.words[1:]), compiler.launcher)


def _kind(compiler: Compiler, settings: Settings) -> CompilerKind | None:
    from sycl_tool.cache import Cache
    from sycl_tool.toolchain import probe

    return probe.kind_of(compiler.words, Cache(settings))


def _respelled(command: Command, settings: Settings, compiler: Compiler) -> Command:
    # To any other compiler, the same options may mean CUDA, HIP or OpenMP.
    if command.sycl or (
        command.routed(Route.RESPELLED, Route.WHOLE_COMMAND)
        and not command.openmp_offload
        and _kind(compiler, settings) is GCC
    ):
        command = respelling.for_sycl(command)
    is_for_host = command.sycl and command.sources and settings.host_compiler
    host = Compiler.parse(settings.host_compiler) if is_for_host else compiler
    if (
        command.has(respelling.MS_VISIBILITY)
        and (settings.intel_id or cmake_probes.names_us_as_sycl_compiler())
        and _kind(host, settings) is GCC
    ):
        command = respelling.with_visible_vtables(command)
    if not respelling.has_intels(command):
        return command
    if _kind(host, settings) in (GCC, CLANG):
        command = respelling.for_gcc(command)
    if _owes_libraries(command, settings, compiler):
        from sycl_tool.toolchain import library_options

        command = library_options.with_headers(command, _dpcpp(settings, compiler))
    return command


def _rerouted(command: Command, settings: Settings, compiler: Compiler) -> Command:
    """Keeps from the host compiler the options that it refuses, as in a command that was written
    for DPC++.
    """
    if not (command.sycl or settings.intel_id or command.has(*_GCC_FOLDERS)):
        return command
    from sycl_tool.cache import Cache
    from sycl_tool.toolchain import acceptance

    is_for_host = command.sycl and command.sources and settings.host_compiler
    host = Compiler.parse(settings.host_compiler) if is_for_host else compiler
    host = _real_compiler(host, command, settings)
    sent = acceptance.rerouted(command, host, lambda: _dpcpp(settings, compiler), Cache(settings))
    for option in sent.named(*_WITH_LIBRARIES) if command.sycl else ():
        if option.route is Route.DPCPP:
            raise OwnLimitError(f"{host.program} does not know {option.words[0]}")
    return sent


def _owes_libraries(command: Command, settings: Settings, compiler: Compiler) -> bool:
    """Says whether sycl-tool must add the libraries for -qmkl or -qtbb to the link.

    Without SYCL, Intel's compilers add them themselves.
    """
    if not command.routed(Route.LIBRARY):
        return False
    return command.sycl or _kind(compiler, settings) in (GCC, CLANG)


def _answer_questions(command: Command, settings: Settings, compiler: Compiler) -> None:
    """Answers what a build system or a user asks of a SYCL compiler, such as --version.

    Most answers end the process.
    """
    if command.has("-fsycl-help"):
        asked = words_of(command.named("-fsycl-help"))
        process.become([str(_dpcpp(settings, compiler).compiler), *asked])
    if command.has("--version") and cmake_probes.names_us_as_sycl_compiler():
        process.run([str(_dpcpp(settings, compiler).compiler), "--version"]).relay()
    if probe := cmake_probes.answer(command, compiler, lambda: _dpcpp(settings, compiler)):
        process.become(probe)


def _for_host(command: Command, settings: Settings, compiler: Compiler) -> list[str]:
    """Returns the host compiler's arguments for a command with nothing to offload, which may still
    have options for offloading.
    """
    # Only these make it worth asking who made the compiler.
    depends = command.has("-Xarch_", "-fopenmp=") or bool(command.routed(Route.CLANG))
    clang = depends and _kind(compiler, settings) is not GCC
    offloading = (
        # A project that takes its compiler for Intel's gives Intel's options to every file.
        settings.intel_id
        or command.has(*_GCC_FOLDERS)
        or _owes_libraries(command, settings, compiler)
        # Options for the device may stand in a whole project's flags, as clang allows.
        or (command.has("-Xarch_") and not clang)
    )
    return command.host_arguments(clang=clang, offloading=offloading)


def _hand_over(command: Command, settings: Settings, compiler: Compiler) -> NoReturn:
    _refuse_unknown_to_dpcpp(command, settings, compiler)
    receipt.write(settings, receipt.PLAIN)
    process.become([*compiler.command, *_for_host(command, settings, compiler)])


def _refuse_unknown_to_dpcpp(command: Command, settings: Settings, compiler: Compiler) -> None:
    for_dpcpp = command.routed(Route.DPCPP, Route.DEVICE_LINK)
    if idle := [option for option in for_dpcpp if option.name.startswith("-fsycl")]:
        # They do nothing here, but a configure check must learn whether DPC++ knows them.
        from sycl_tool.toolchain import probe

        probe.refuse_unknown(str(_dpcpp(settings, compiler).compiler), words_of(idle))


def _offload(command: Command, compiler: Compiler) -> None:
    from sycl_tool.workspace import open_workspace

    settings = command.settings()
    with open_workspace(settings, compiler) as workspace:
        labels: dict[str, str] = {}
        compiles: list[Record] = []
        if command.sources:
            from sycl_tool.compile.sources import compile_sources

            command = _with_c_files_as_cxx(workspace, modules.without_idle_options(command))
            treatments = {s: _treatment(workspace, command, s) for s in command.sources}
            command, labels, compiles = compile_sources(workspace, command, treatments)
        if command.stage is Stage.LINK:
            from sycl_tool.link.flow import link

            start = process.now()
            link(workspace, command, labels)
            _record_link(command, settings, compiles, start, workspace.cache.lookups["images"])


def _record_link(
    command: Command,
    settings: Settings,
    compiles: "list[Record]",
    start: process.Moment,
    hits: list[bool],
) -> None:
    from sycl_tool import records

    link = {**records.timed(start), "images": len(hits), "cached_images": sum(hits)}
    records.write(settings, command.link_output, compiles, link)


def _with_c_files_as_cxx(workspace: "Workspace", command: Command) -> Command:
    """Reads a .c file as C++, as icpx does, if it includes SYCL or gets a C++ standard."""
    from sycl_tool.compile import plain

    def is_cxx(option: Option) -> bool:
        if option not in command.sources or option.name != "c":
            return False
        return "++" in command.value("-std=") or plain.includes_sycl(workspace, command, option)

    if not command.sycl or command.has("-x"):
        return command
    options = (o._replace(name="c++") if is_cxx(o) else o for o in command.options)
    return command._replace(options=tuple(options))


def _treatment(workspace: "Workspace", command: Command, source: Option) -> "Treatment":
    """Decides whether a source is SYCL, OpenMP or plain code, and which compiler gets it."""
    from sycl_tool.compile import plain
    from sycl_tool.compile.unit import Language, Treatment
    from sycl_tool.toolchain import openmp

    is_sycl = command.sycl and source.name in ("c++", "c++-header")
    if is_sycl and modules.are_used(command):
        if plain.includes_sycl(workspace, command, source):
            raise SyclToolError(
                f"{source.value} uses both SYCL and a C++20 module, which DPC++ cannot read. "
                "Move its SYCL code to a file of its own."
            )
    elif is_sycl and (
        not command.openmp_offload or plain.includes_sycl(workspace, command, source)
    ):
        return Treatment(Language.SYCL, workspace.host)
    if command.openmp_offload and source.name in ("c", "c++"):
        setting = workspace.settings.openmp_compiler
        clang = openmp.find(setting, workspace.host, workspace.cache, source.value)
        return Treatment(Language.OPENMP, clang)
    return Treatment(Language.PLAIN, workspace.compiler)

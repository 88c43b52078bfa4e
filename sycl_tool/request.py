"""Reads what sycl-c++ is asked for: the command, the settings and the compilers.

Most commands of a build need few of our modules, so those are imported where they are used.
"""

import os
import shutil
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from sycl_tool import cmake_probes
from sycl_tool.cmdline import respelling, response
from sycl_tool.cmdline.command import Command
from sycl_tool.cmdline.table import Route
from sycl_tool.errors import OwnLimitError
from sycl_tool.settings import Settings, percent_decoded
from sycl_tool.toolchain.host_compiler import Compiler
from sycl_tool.toolchain.kinds import GCC, CompilerKind

if TYPE_CHECKING:
    from sycl_tool.toolchain.dpcpp import Dpcpp

_GCC_FOLDERS = ("--gcc-toolchain=", "--gcc-install-dir=")
# These need libraries at the link, which only a driver that knows them can add.
_WITH_LIBRARIES = ("-fsanitize", "-stdlib=")
# What projects call DPC++, and its driver of that meaning.
_DPCPP_DRIVERS = {"icpx": "icpx", "icx": "icx", "clang++": "icpx", "dpclang++": "icpx"}


class Request(NamedTuple):
    command: Command
    settings: Settings
    # The project's own compiler.
    compiler: Compiler

    @classmethod
    def read(cls, arguments: Sequence[str], compiler: Compiler | None) -> "Request":
        """`compiler` is the project's own, where a build system knows it."""
        if compiler and os.path.basename(compiler.program) == "dpcpp":
            arguments = ["-fsycl", *arguments]
            compiler = compiler._replace(words=(compiler.program.removesuffix("dpcpp") + "icpx",))
        command = Command.parse(arguments)
        settings = command.settings()
        if not compiler:
            named = percent_decoded(command.value("-ccc-gcc-name"))
            compiler = Compiler.parse(named or settings.host_compiler or _named_gcc(command))
        request = cls(command, settings, compiler)
        request = request._replace(compiler=request._located(compiler))
        if not response.depends_on_reader(arguments):
            return request
        from sycl_tool.toolchain import probe

        response.read_like_shell(probe.keeps_quoted_backslash(request.host().words))
        return request.with_command(Command.parse(arguments))

    def with_command(self, command: Command) -> "Request":
        if command is self.command:
            return self
        return Request(command, command.settings(), self.compiler)

    def host(self) -> Compiler:
        """Returns the compiler that gets this command's host code."""
        if self.command.sycl and self.command.sources and self.settings.host_compiler:
            return self._located(Compiler.parse(self.settings.host_compiler))
        return self.compiler

    def dpcpp(self) -> "Dpcpp":
        from sycl_tool.toolchain import dpcpp

        return dpcpp.find(self.settings.compiler, self.compiler.program)

    def has_ordinary_compiler(self) -> bool:
        """Says whether the project's compiler is of a known kind other than DPC++."""
        kind = self.kind_of(self.compiler)
        return kind is not None and not kind.is_dpcpp

    def kind_of(self, compiler: Compiler) -> CompilerKind | None:
        from sycl_tool.disk_cache import Cache
        from sycl_tool.toolchain import probe

        return probe.kind_of(compiler.words, Cache(self.settings))

    def respelled(self) -> "Request":
        """Spells each option as the compiler that gets it does."""
        command = self.command
        # To any other compiler than g++, the same options may mean CUDA, HIP or OpenMP.
        may_mean_sycl = command.routed(Route.RESPELLED, Route.WHOLE_COMMAND)
        if command.sycl or (
            may_mean_sycl and not command.openmp_offload and self.kind_of(self.compiler) is GCC
        ):
            command = respelling.for_sycl(command)
        request = self.with_command(command)
        passes_for_intel = self.settings.intel_id or cmake_probes.names_us_as_sycl_compiler()
        has_visibility = passes_for_intel and command.has(respelling.MS_VISIBILITY)
        if not (has_visibility or respelling.has_intels(command)):
            return request
        kind = self.kind_of(request.host())
        if has_visibility and kind is GCC:
            command = respelling.with_visible_vtables(command)
        if kind and not kind.is_dpcpp:
            command = respelling.for_gcc(command)
        if request.owes_libraries():
            from sycl_tool.toolchain import library_options

            command = library_options.with_headers(command, self.dpcpp())
        return self.with_command(command)

    def rerouted(self) -> "Request":
        """Keeps from the host compiler the options that it refuses, which may be DPC++'s."""
        command = self.command
        if not (command.sycl or self.settings.intel_id or command.has(*_GCC_FOLDERS)):
            return self
        from sycl_tool.disk_cache import Cache
        from sycl_tool.toolchain import acceptance

        host = self.host()
        sent = acceptance.rerouted(command, host, self.dpcpp, Cache(self.settings))
        for option in sent.named(*_WITH_LIBRARIES) if command.sycl else ():
            if option.route is Route.DPCPP:
                raise OwnLimitError(f"{host.program} does not know {option.words[0]}")
        return self.with_command(sent)

    def with_native_targets(self) -> "Request":
        from sycl_tool.toolchain import native

        return self.with_command(native.resolved(self.command, self.dpcpp))

    def owes_libraries(self) -> bool:
        """Says whether sycl-tool must add the libraries for -qmkl or -qtbb to the link.

        Without SYCL, Intel's compilers add them themselves.
        """
        if not self.command.routed(Route.LIBRARY):
            return False
        return self.command.sycl or self.has_ordinary_compiler()

    def plain_arguments(self) -> list[str]:
        """Returns the project's compiler's arguments, for a command with nothing to offload."""
        command = self.command
        # Only these make it worth asking who made the compiler.
        depends = command.has("-Xarch_", "-fopenmp=") or bool(command.routed(Route.CLANG))
        clang = depends and self.kind_of(self.compiler) is not GCC
        offloading = (
            # A project that takes its compiler for Intel's gives Intel's options to every file.
            self.settings.intel_id
            or command.has(*_GCC_FOLDERS)
            or self.owes_libraries()
            # Options for the device may stand in a whole project's flags, as clang allows.
            or (command.has("-Xarch_") and not clang)
        )
        return command.host_arguments(clang=clang, offloading=offloading)

    def _located(self, compiler: Compiler) -> Compiler:
        """Replaces a name that stands for ourselves, or for a DPC++ that is not on PATH."""
        program = compiler.program
        means_dpcpp = program in _DPCPP_DRIVERS and (self.command.sycl or program != "clang++")
        if os.path.basename(program) == "sycl-c++":
            program = "g++"
        elif means_dpcpp and not shutil.which(program):
            program = str(self.dpcpp().compiler.with_name(_DPCPP_DRIVERS[program]))
        return Compiler((program, *compiler.words[1:]), compiler.launcher)


def _named_gcc(command: Command) -> str:
    """Returns the g++ of the installation that --gcc-toolchain names, if it has one."""
    folder = command.value("--gcc-toolchain=")
    return (folder and shutil.which("g++", path=os.path.join(folder, "bin"))) or ""

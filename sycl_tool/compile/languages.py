"""Says whether each source of a command is SYCL, OpenMP or plain code."""

from sycl_tool.cmdline import modules
from sycl_tool.cmdline.command import Command, Option
from sycl_tool.compile import plain
from sycl_tool.compile.unit import Language, Treatment
from sycl_tool.errors import SyclToolError
from sycl_tool.toolchain import openmp
from sycl_tool.workspace import Workspace


def with_c_files_as_cxx(workspace: Workspace, command: Command) -> Command:
    """Reads a .c file as C++, as icpx does, if it includes SYCL or gets a C++ standard."""

    def is_cxx(option: Option) -> bool:
        if option not in command.sources or option.name != "c":
            return False
        return "++" in command.value("-std=") or plain.includes_sycl(workspace, command, option)

    if not command.sycl or command.has("-x"):
        return command
    options = (o._replace(name="c++") if is_cxx(o) else o for o in command.options)
    return command._replace(options=tuple(options))


def treatment_of(workspace: Workspace, command: Command, source: Option) -> Treatment:
    """Decides whether a source is SYCL, OpenMP or plain code, and which compiler gets it."""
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

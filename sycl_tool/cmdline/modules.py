"""The options for C++20 modules that CMake gives g++, also for a source that uses none."""

from sycl_tool import files
from sycl_tool.cmdline.command import Command, Stage

_MAPPER = "-fmodule-mapper="
_OPTIONS = ("-fmodules", "-fmodules-ts", _MAPPER, "-fdeps-")


def is_scan(command: Command) -> bool:
    return command.stage is Stage.PREPROCESS and command.has("-fdeps-")


def are_used(command: Command) -> bool:
    """Says whether the build system's map names a module that the source imports or exports."""
    lines = files.contents(command.value(_MAPPER)).splitlines()
    return any(line.strip() and not line.startswith(b"$root") for line in lines)


def without_idle_options(command: Command) -> Command:
    """Under these options, g++ reads no precompiled header."""
    is_idle = command.has(_MAPPER) and not are_used(command)
    return command.without(*_OPTIONS) if is_idle else command

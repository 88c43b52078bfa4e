"""Answers the compiles from which CMake learns what a compiler is, and what it does by itself."""

import os
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from sycl_tool.cmdline.command import Command, Stage, words_of
from sycl_tool.toolchain.host_compiler import Compiler

if TYPE_CHECKING:
    from sycl_tool.toolchain.dpcpp import Dpcpp

_ABI = re.compile(r"(.*/Modules|.*/cmTC_\w+\.dir(/.*)?)/CMake(\w+)CompilerABI\.\w+(\.o)?")
_SYCL_ID = "CMakeSYCLCompilerId.sycl"


def names_us_as_sycl_compiler() -> bool:
    """Says whether $SYCLCXX names sycl-c++ as the compiler of CMake's SYCL language.

    A project that uses that language chooses its options by what --version prints.
    """
    return "sycl-c++" in os.environ.get("SYCLCXX", "")


def answer(command: Command, compiler: Compiler, dpcpp: Callable[[], "Dpcpp"]) -> list[str] | None:
    """Returns the command that answers one of CMake's probes, or None for any other command."""
    for given in command.inputs:
        if given.value == _SYCL_ID:
            # Without -v, or CMake would hand DPC++'s own libraries to every link.
            words = words_of(command.without("-v", "-fsycl-targets=").options)
            return [str(dpcpp().compiler), *words]
        if probe := _ABI.fullmatch(given.value):
            words = command.host_arguments(clang=False, offloading=True)
            if probe[3] == "SYCL" and command.stage is Stage.LINK:
                words.append("-Wl,--unresolved-symbols=ignore-all")  # It is read, and never run.
            elif probe[3] == "SYCL":
                words = ["-std=gnu++17", "-w", f"-idirafter{dpcpp().include}", "-x", "c++", *words]
            return [*compiler.words, *words]
    return None

"""The compilers that read a SYCL source, each set up to see the same headers and macros."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from pathlib import Path

from sycl_tool import files
from sycl_tool.cmdline.command import Command, Option
from sycl_tool.compile.passes.flags import Flags, PassFlags
from sycl_tool.dpcpp import jobs
from sycl_tool.toolchain import probe
from sycl_tool.workspace import Workspace

OVERLAY = files.PACKAGE / "dpcpp/include"
_SEARCHED_EARLY = ("-I", "-isystem")
_COLOUR_OPTIONS = ("-fdiagnostics-color", "-fno-diagnostics-color", "-fcolor-d", "-fno-color-d")


class Dialect(Enum):
    GCC = auto()
    CLANG = auto()
    # Clang's compiler proper, without its driver.
    CC1 = auto()


@dataclass(frozen=True)
class Pass:
    dialect: Dialect
    program: Sequence[str]
    # All that a precompiled header depends on, apart from the user's macros.
    options: Sequence[str]
    preprocessor: Sequence[Option]
    diagnostics: Sequence[str]
    identity: Sequence[str]
    device: bool = False

    def depfile_options(self, path: Path, *, system_headers: bool) -> list[str]:
        if self.dialect is Dialect.CC1:
            system = ["-sys-header-deps"] * system_headers
            return ["-dependency-file", str(path), "-MT", "x", *system]
        return ["-MD" if system_headers else "-MMD", "-MF", str(path), "-MT", "x"]


class Passes:
    def __init__(self, workspace: Workspace, command: Command) -> None:
        self._workspace = workspace
        self._command = command
        self.flags = Flags(command, workspace.settings.device_flags)
        dpcpp, host = workspace.dpcpp, workspace.host
        self.facts = probe.host_facts([*host.words, *self.flags.search_options], workspace.cache)
        self._device_flags = self.flags.device(self.facts.default_standard)
        self.plan = jobs.ask(workspace, self._device_flags.code, self._device_flags.optional)
        self._clang = dpcpp.tool("clang")

    @cached_property
    def device(self) -> list[Pass]:
        flags = self._device_flags
        openmp = [f"-D_OPENMP={v}" for name, v in self.facts.macros.items() if name == "_OPENMP"]
        return [
            self._dpcpp([*job.command, *openmp], flags, device=True) for job in self.plan.device
        ]

    @cached_property
    def dpcpp_host(self) -> Pass:
        flags = self.flags.dpcpp_host(self.facts.default_standard)
        own = jobs.ask(self._workspace, flags.code, flags.optional)
        # Device flags can change SYCL's macros, and with them which kernels exist.
        wanted = self.plan.macros
        macros = [f"-U{name}" for name in own.macros if name not in wanted]
        macros += [f"-D{name}={value}" for name, value in wanted.items() if name not in own.macros]
        hook = f"-D__SYCL_TOOL_HOOK={self.plan.hook}"
        return self._dpcpp(
            [*own.host, *macros, *[hook] * bool(self.plan.hook)], flags, device=False
        )

    @cached_property
    def own_host(self) -> Pass:
        host, clang = self._workspace.host, self.facts.clang
        flags = self.flags.own_host(self.facts.default_standard, clang=clang)
        macros = {**self.plan.macros, "__SYCL_TOOL_OWN_HOST": 1, "__SYCL_TOOL_HOOK": self.plan.hook}
        options = [*flags.code, *(f"-D{name}={value}" for name, value in macros.items())]
        options += self._first_folders(flags)
        for folder in self.plan.folders:
            if folder.startswith(str(self._workspace.dpcpp.include)):
                options += ["-idirafter", folder]
        if clang:
            quiet = ["-Wno-unknown-attributes"]
        else:
            # A later g++ is told which attributes to ignore by the integration header.
            quiet = ["-Wno-attributes"] * (self.facts.gcc_version < 12)
        colour = ["-fdiagnostics-color=always"] * self._colour
        return Pass(
            Dialect.CLANG if clang else Dialect.GCC,
            host.words,
            options,
            self._user_preprocessor(flags),
            [*colour, *flags.warnings, *quiet, "-Wno-unknown-pragmas"],
            probe.identity(host.program),
        )

    def _dpcpp(self, job: Sequence[str], flags: PassFlags, *, device: bool) -> Pass:
        options = [*job[2:], *self._first_folders(flags)]
        # The host compiler's libstdc++ and libc, around clang's built-in headers.
        theirs = [f for f in self.facts.include_folders if f not in self.plan.folders]
        library = [f for f in theirs if "/c++/" in f + "/"]
        private = [f for f in theirs if os.path.exists(f + "/stddef.h") or "include-fixed" in f]
        built_in = [f for f in self.plan.folders if "/lib/clang/" in f]
        for folder in [*library, *built_in, *(f for f in theirs if f not in library + private)]:
            options += ["-internal-isystem", folder]
        # Last, since a conda prefix holds other libraries' headers too.
        for folder in [*self.plan.folders, *private * (not self.facts.clang)]:
            options += ["-idirafter", folder]
        known = (
            probe.known_warnings(self._clang, self._workspace.cache) if flags.warnings else set()
        )
        warnings = [w for w in flags.warnings if _warning_name(w) in known or w == "-Werror"]
        return Pass(
            Dialect.CC1,
            job[:2],
            options,
            self._user_preprocessor(flags),
            [*["-fcolor-diagnostics"] * self._colour, *warnings],
            self._workspace.dpcpp.identity,
            device,
        )

    def _first_folders(self, flags: PassFlags) -> list[str]:
        """Ours stand in front of DPC++'s, even where the project names DPC++'s itself."""
        named = [os.path.realpath(o.value) for o in flags.preprocessor if o.name in _SEARCHED_EARLY]
        first = [f for f in self.plan.folders if f.endswith("/stl_wrappers") or f in named]
        return [word for folder in (str(OVERLAY), *first) for word in ("-isystem", folder)]

    def _user_preprocessor(self, flags: PassFlags) -> list[Option]:
        """Naming a standard folder again would break the #include_next in libstdc++."""
        standard = {*self.facts.include_folders, *self.plan.folders}
        return [
            option
            for option in flags.preprocessor
            if option.name not in (*_SEARCHED_EARLY, "-idirafter")
            or os.path.realpath(option.value) not in standard
        ]

    @cached_property
    def _colour(self) -> bool:
        words = (option.words[0] for option in reversed(self._command.options))
        asked = next((word for word in words if word.startswith(_COLOUR_OPTIONS)), "=auto")
        if not asked.endswith("=auto"):
            return not asked.startswith("-fno-") and not asked.endswith("=never")
        return sys.stderr.isatty() and os.environ.get("TERM", "dumb") != "dumb"


def _warning_name(word: str) -> str:
    return word[2:].removeprefix("no-").removeprefix("error=")

"""The compilers that read a SYCL source, each set up to see the same headers and macros."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from sycl_tool import files
from sycl_tool.cmdline.command import Command, Option
from sycl_tool.compile.passes.flags import Flags, Given, PassFlags
from sycl_tool.dpcpp import edited_headers, jobs
from sycl_tool.dpcpp.edited_headers import Copies
from sycl_tool.dpcpp.header_index import index, standard
from sycl_tool.dpcpp.header_index.index import Index
from sycl_tool.dpcpp.header_index.indexed import MKL, SYCL
from sycl_tool.dpcpp.hooks import OVERLAY
from sycl_tool.settings import Settings
from sycl_tool.toolchain import effective, headers, probe
from sycl_tool.toolchain.kinds import DPCPP, CompilerKind
from sycl_tool.workspace import Workspace

_SEARCHED_EARLY = ("-I", "-isystem")
WRAPPERS = "/stl_wrappers"
# No kernel may use long double, but the device pass reads the host code that asks about it.
_AS_ON_THE_HOST = (
    "_OPENMP", "__LDBL_MANT_DIG__", "__LDBL_DIG__", "__LDBL_DECIMAL_DIG__", "__LDBL_MAX_EXP__",
    "__LDBL_MIN_EXP__", "__LDBL_MAX_10_EXP__", "__LDBL_MIN_10_EXP__",
)  # fmt: skip


class Pass(NamedTuple):
    kind: CompilerKind
    program: Sequence[str]
    # All that a precompiled header depends on, apart from the user's macros.
    options: Sequence[str]
    preprocessor: Sequence[Option]
    diagnostics: Sequence[str]
    identity: Sequence[str]
    # Where it finds standard headers and SYCL's.
    folders: Sequence[str]
    device: bool = False
    # The options for debug information that only we read. A file with no device code needs none.
    describing: Sequence[str] = ()
    # Whether its debug information is only for us to read.
    is_stripped: bool = False
    # Whether its launches read slots, and so need no integration header.
    has_slots: bool = False


class Passes(NamedTuple):
    workspace: Workspace
    flags: Flags
    plan: jobs.Plan
    colour: bool
    # None if this version of SYCL's headers is unknown.
    edited_headers: Copies | None
    # None if every pass reads all of SYCL.
    header_index: Index | None = None
    mkl_index: Index | None = None
    standard_skeletons: standard.Skeletons | None = None

    @classmethod
    def ask(cls, workspace: Workspace, command: Command) -> "Passes":
        given = Given.by(command, workspace.settings.device_flags)
        compiler = [probe.locate(workspace.host.program), *workspace.host.words[1:]]
        facts = probe.host_facts([*compiler, *given.for_facts()])
        options = workspace.shortened(given.for_both_sides(facts.kind))
        flags = Flags(given, facts, effective.ask(compiler, options, facts.kind))
        device = flags.device()
        plan = jobs.ask(workspace, device.code, device.optional)
        return cls(workspace, flags, plan, command.wants_colour, edited_headers.prepare(workspace))

    def with_indexes(self, *, uses_mkl: bool = False) -> "Passes":
        """oneMKL's index is made only for a file that is known to use it."""
        is_wanted = self.workspace.settings.shortcuts and self.edited_headers
        if not is_wanted or not (sycl := index.of(self.workspace, SYCL)):
            return self
        mkl = index.of(self.workspace, MKL, make=uses_mkl)
        skeletons = standard.of(self.workspace, self.host_facts.include_folders)
        return self._replace(header_index=sycl, mkl_index=mkl, standard_skeletons=skeletons)

    @property
    def indexes(self) -> list[Index]:
        return [one for one in (self.header_index, self.mkl_index) if one]

    def device(self) -> list[Pass]:
        macros = self.flags.facts.macros
        shared = {name: macros[name] for name in _AS_ON_THE_HOST if name in macros}
        defined = [*(f"-U{name}" for name in shared), *_definitions(shared)]
        flags = self.flags.device()
        return [
            self._dpcpp([*job.command, *defined], flags)._replace(device=True)
            for job in self.plan.device
        ]

    @property
    def own_folders(self) -> list[str]:
        """Returns the folders of our headers and of the edited copies of SYCL's."""
        return [str(OVERLAY), *([str(self.edited_headers.folder)] if self.edited_headers else [])]

    @property
    def library_folders(self) -> tuple[str, ...]:
        """Returns the folders of our headers and of DPC++'s."""
        return *self.own_folders, *self.plan.folders

    @property
    def settings(self) -> Settings:
        return self.workspace.settings

    @property
    def host_facts(self) -> probe.HostFacts:
        return self.flags.facts

    def host(self, *, with_slots: bool = True) -> Pass:
        """Returns the pass of the project's compiler, which may be DPC++."""
        if self.flags.facts.kind.is_dpcpp:
            return self.dpcpp_host(with_slots=with_slots)
        return self._with_slots(self._own_host()) if with_slots else self._own_host()

    def dpcpp_host(self, *, with_slots: bool) -> Pass:
        flags = self.flags.dpcpp_host()
        own = jobs.ask(self.workspace, flags.code, flags.optional)
        # Device flags can change SYCL's macros, and with them which kernels exist.
        wanted = self.plan.macros
        macros = [f"-U{name}" for name in own.macros if name not in wanted]
        macros += _definitions({name: wanted[name] for name in wanted if name not in own.macros})
        run = self._dpcpp([*own.host, *macros], flags)
        return self._with_slots(run) if with_slots else run

    def for_file_without_sycl(self, run: Pass) -> Pass:
        """Returns the pass without the headers and options that only SYCL needs.

        DPC++'s <cmath> needs C++17, and a project's own compiler has no zstd.h of the toolchain's.
        """
        if run.kind.is_dpcpp:
            return run
        options: list[str] = []
        for word in run.options:
            if word.endswith(WRAPPERS):
                del options[-1]
            elif (
                word == str(self.workspace.dpcpp.include)
                and self.workspace.settings.is_for_own_compiler
            ):
                options.append(str(headers.folder(self.workspace.dpcpp)))
            else:
                options.append(word)
        if not self.workspace.settings.is_for_own_compiler:
            return run._replace(options=options)
        quiet = run.kind.quiet_options(self.flags.facts.gcc_version)
        warnings = self.flags.own_host().warnings
        diagnostics = [word for word in run.diagnostics if word in warnings or word not in quiet]
        return run._replace(options=options, diagnostics=diagnostics)

    def _with_slots(self, run: Pass) -> Pass:
        if not self.edited_headers:
            return run
        # The copies come after our own headers, and before DPC++'s.
        at = run.options.index(str(OVERLAY)) + 1
        added = ["-isystem", str(self.edited_headers.folder), "-D__SYCL_TOOL_HOOK"]
        return run._replace(options=[*run.options[:at], *added, *run.options[at:]], has_slots=True)

    def _own_host(self) -> Pass:
        host, facts = self.workspace.host, self.flags.facts
        flags = self.flags.own_host()
        options = [*flags.code, *_definitions(self.plan.macros)]
        options += ["-D__SYCL_TOOL_OWN_HOST", *self._first_folders(flags)]
        folders = [folder for folder in self.plan.folders if not jobs.is_clangs_own(folder)]
        for folder in folders:
            options += ["-idirafter", folder]
        diagnostics = [*flags.warnings, *facts.kind.quiet_options(facts.gcc_version)]
        if self.colour:
            diagnostics.insert(0, "-fdiagnostics-color=always")
        identity = [*probe.identity(host.program), files.stamp(self.flags.effective.proper)]
        return Pass(
            facts.kind,
            host.words,
            options,
            self._user_preprocessor(flags),
            diagnostics,
            [*identity, *self.flags.unseen(), *facts.include_folders],
            [*facts.include_folders, *folders],
        )

    def _dpcpp(self, job: Sequence[str], flags: PassFlags) -> Pass:
        facts, dpcpp = self.flags.facts, self.workspace.dpcpp
        # With no -O, DPC++ optimizes and g++ does not.
        optimizing = "-D__OPTIMIZE__=1" if "__OPTIMIZE__" in facts.macros else "-U__OPTIMIZE__"
        options = [*job[2:], optimizing, *self._first_folders(flags)]
        # The host compiler's libstdc++ and libc, around clang's built-in headers.
        theirs = [f for f in facts.standard_folders if f not in self.plan.folders]
        library = [f for f in theirs if "/c++/" in f + "/"]
        private = [f for f in theirs if os.path.exists(f + "/stddef.h") or "include-fixed" in f]
        built_in = [f for f in self.plan.folders if "/lib/clang/" in f]
        for folder in [*library, *built_in, *(f for f in theirs if f not in library + private)]:
            options += ["-internal-isystem", folder]
        # Last, since a conda prefix holds other libraries' headers too.
        for folder in (
            self.plan.folders if facts.kind.takes_clang_options else [*self.plan.folders, *private]
        ):
            options += ["-idirafter", folder]
        diagnostics = ["-fcolor-diagnostics"] if self.colour else []
        if flags.warnings:
            known = probe.known_warnings(dpcpp.tool("clang"), self.workspace.cache)
            diagnostics += [
                w for w in flags.warnings if _warning_name(w) in known or w == "-Werror"
            ]
        preprocessor = self._user_preprocessor(flags)
        folders = [*theirs, *self.plan.folders]
        return Pass(DPCPP, job[:2], options, preprocessor, diagnostics, dpcpp.identity, folders)

    def _first_folders(self, flags: PassFlags) -> list[str]:
        """Returns the options that put our headers in front of DPC++'s, even where the project
        names DPC++'s folder itself.
        """
        named = [headers.real(o.value) for o in flags.preprocessor if o.name in _SEARCHED_EARLY]
        first = [f for f in self.plan.folders if f.endswith(WRAPPERS) or f in named]
        return [word for folder in (str(OVERLAY), *first) for word in ("-isystem", folder)]

    def _user_preprocessor(self, flags: PassFlags) -> list[Option]:
        """Returns the user's -I and -D options without the standard folders.

        Naming a standard folder again would break the #include_next in libstdc++.
        """
        standard = {*self.flags.facts.standard_folders, *self.plan.folders}
        return [
            option
            for option in flags.preprocessor
            if option.name not in (*_SEARCHED_EARLY, "-idirafter")
            or headers.real(option.value) not in standard
        ]


def _definitions(macros: dict[str, str]) -> list[str]:
    return [f"-D{name}={value}" for name, value in macros.items()]


def _warning_name(word: str) -> str:
    return word[2:].removeprefix("no-").removeprefix("error=")

"""Runs one compiler's host pass until its object is proved to launch the right kernels.

The first attempt has a guess of which lambda is which kernel. Its object shows the truth, and if
the guess was wrong, the second attempt has that.
"""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from sycl_tool import process
from sycl_tool.cmdline.command import Stage
from sycl_tool.compile.agreement import symbols
from sycl_tool.compile.agreement.reasons import Reason
from sycl_tool.compile.agreement.verdict import Judge
from sycl_tool.compile.passes import debug
from sycl_tool.compile.passes.commands import Pass
from sycl_tool.compile.runner import Ran, Runner
from sycl_tool.compile.unit import Unit
from sycl_tool.dpcpp import integration, launches
from sycl_tool.dpcpp.integration import Binding
from sycl_tool.dpcpp.launches import Launches
from sycl_tool.errors import FormatError, SyclToolError
from sycl_tool.formats import elf
from sycl_tool.formats.view import View
from sycl_tool.toolchain.demangle import demangle
from sycl_tool.toolchain.probe import HostFacts

# A wrong guess, a new arrangement and the proof.
_MOST_ATTEMPTS = 3


class Attempt(NamedTuple):
    header: str
    footer: str
    result: process.Result
    read: list[str]
    # Or why they could not be read. None if it failed, or was not to be checked.
    launches: Launches | FormatError | None

    @property
    def texts(self) -> tuple[str, str]:
        return self.header, self.footer


class Outcome(NamedTuple):
    attempt: Attempt
    binding: Binding
    # Why the attempt cannot stand, if it compiled.
    reason: Reason | None = None


class HostPass(NamedTuple):
    runner: Runner
    # The same pass with plain debug information, if launches are to be checked.
    twin: Pass | None
    output: Path

    @classmethod
    def of(cls, runner: Runner, output: Path, *, includes_sycl: bool) -> "HostPass":
        run, stage = runner.run, runner.unit.stage
        twin = None if stage is Stage.CHECK else debug.twin(run)
        runner = runner.with_launcher()
        if includes_sycl:
            if stage is Stage.OBJECT and not debug.optimizes_at_link(run):
                runner = runner._replace(run=debug.readable(run))
            runner = runner.reading_sycl_first()
        return cls(runner, twin, output)

    def until(self, is_outdated: Callable[[], bool]) -> "HostPass":
        return self._replace(runner=self.runner._replace(is_outdated=is_outdated))

    def settle(self, judge: Judge, last: Binding | None, early: Attempt | None) -> Outcome:
        """`early` ran beside the device pass, with a header that may be out of date."""
        footer = integration.host_footer(judge.code)
        binding = judge.guess(last)
        if early and isinstance(early.launches, Launches):
            verdict = judge.judge(early.launches)
            if isinstance(verdict, Binding):
                binding = verdict
                if early.texts == (self.header(judge, binding), footer):
                    return Outcome(early, binding)
        for _ in range(_MOST_ATTEMPTS):
            texts = self.header(judge, binding), footer
            attempt = early if early and early.texts == texts else self.attempt(*texts)
            early = None
            if attempt.launches is None:
                return Outcome(attempt, binding)
            if isinstance(attempt.launches, FormatError):
                return Outcome(attempt, binding, judge.wording.unreadable(attempt.launches))
            verdict = judge.judge(attempt.launches)
            if isinstance(verdict, Reason):
                return Outcome(attempt, binding, verdict)
            if verdict == binding:
                return Outcome(attempt, binding)
            binding = verdict
        return Outcome(attempt, binding, judge.wording.unsettled())

    def header(self, judge: Judge, binding: Binding) -> str:
        return integration.host_header(judge.code, binding, judge.shown, self.runner.unit.id)

    def attempt(self, header: str, footer: str) -> Attempt:
        return self.examined(self.run(_written(self.runner, header), footer), header, footer)

    def run(self, header: Path, footer: str) -> Ran:
        return _compile(self.runner, header, footer, self.runner.unit.stage, self.output)

    def examined(self, ran: Ran, header: str, footer: str) -> Attempt:
        if not self.twin or ran.result.code:
            return Attempt(header, footer, *ran, None)
        workspace, unit, run = self.runner[:3]
        found: Launches | FormatError = FormatError("it is no plain object")
        if unit.stage is Stage.OBJECT and not debug.optimizes_at_link(run):
            found = _read(self.output, unit)
        if isinstance(found, FormatError) and not run.is_stripped:
            copy = workspace.folder("twin") / "twin.o"
            twin = Runner(workspace, unit, self.twin._replace(diagnostics=["-w"]))
            twin = twin.reading_sycl_first()
            _compile(twin, _written(twin, header), footer, Stage.OBJECT, copy).result.relay()
            found = _read(copy, unit)
        return Attempt(header, footer, *ran, found)

    def finish(self, facts: HostFacts | None, *, has_own_layouts: bool) -> None:
        """Takes our debug information out, and keeps lambdas apart from other compilers'.

        `facts` are of the user's own compiler. `has_own_layouts` says that some of its lambdas
        may be laid out otherwise in other objects.
        """
        runner = self.runner
        if runner.unit.stage is not Stage.OBJECT or debug.optimizes_at_link(runner.run):
            return
        listed = _open(self.output, runner.unit).symbols()
        private = symbols.of_lambdas(listed)
        if has_own_layouts:
            private += symbols.that_return_lambdas(listed, demangle)
        options = []
        if private:
            ending = f"gcc.{facts.gcc_version}" if facts and not facts.clang else "clang"
            pairs = runner.workspace.folder("symbols") / "renamed"
            pairs.write_bytes(
                os.fsencode("".join(f"{n} {n}.{ending}\n" for n in dict.fromkeys(private)))
            )
            options.append(f"--redefine-syms={pairs}")
        if runner.run.is_stripped:
            options += ["--strip-debug", "--keep-file-symbols"]
        if options:
            # objcopy would spoil clang's table of symbols whose addresses matter.
            command = ["objcopy", *options, "-R", ".llvm_addrsig", os.path.abspath(self.output)]
            runner.workspace.run(command).check("objcopy")


def _written(runner: Runner, header: str) -> Path:
    path = runner.workspace.folder("host") / "header.hpp"
    path.write_bytes(os.fsencode(header))
    return path


def _compile(runner: Runner, header: Path, footer: str, stage: Stage, output: Path) -> Ran:
    main = None
    if footer:
        # The main file follows every -include, but only an included file can be a system header.
        header.with_name("footer.hpp").write_bytes(os.fsencode(footer))
        main = header.with_name("sycl-footer.cpp")
        main.write_text(f'#line 1 "{integration.GENERATED}"\n#include "footer.hpp"\n')
    return runner.compile_host(stage, output, header, main)


def _read(path: Path, unit: Unit) -> Launches | FormatError:
    try:
        return launches.read(_open(path, unit))
    except FormatError as error:
        return error


def _open(path: Path, unit: Unit) -> elf.Elf:
    data = path.read_bytes()
    if not data.startswith(elf.MAGIC + b"\x02"):
        raise SyclToolError(
            f"{unit.source}: the host compiler wrote no ELF object for x86-64, so device code has "
            "nowhere to go. Drop the option that asks for another kind, such as -emit-llvm or -m32."
        )
    return elf.Elf(View.of_bytes(data))

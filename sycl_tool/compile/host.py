"""The host pass: by the user's compiler where that gives the right answer, else by DPC++."""

import os
import re
from typing import NamedTuple

from sycl_tool import process
from sycl_tool.compile import diagnostics
from sycl_tool.compile.agreement.reasons import Reason, Wording
from sycl_tool.compile.agreement.verdict import Judge
from sycl_tool.compile.attempts import Attempt, HostPass, Outcome
from sycl_tool.compile.device import DeviceCode
from sycl_tool.compile.memory import Memory
from sycl_tool.compile.passes import flags
from sycl_tool.compile.passes.commands import Dialect, Pass, Passes
from sycl_tool.compile.precompiled import prelude
from sycl_tool.compile.runner import Runner
from sycl_tool.compile.unit import Unit
from sycl_tool.dpcpp import integration
from sycl_tool.dpcpp.hooks import OVERLAY
from sycl_tool.errors import SyclToolError, say
from sycl_tool.toolchain.demangle import demangle


def judge_of(passes: Passes, unit: Unit, run: Pass, code: DeviceCode) -> Judge:
    workspace = passes.workspace
    name = "DPC++" if run.dialect is Dialect.CC1 else os.path.basename(workspace.host.program)
    folders = str(OVERLAY), str(workspace.dpcpp.include / "sycl")
    return Judge(
        code.integration,
        code.views,
        demangle(kernel.name for kernel in code.integration.kernels),
        Wording(unit.source, name, folders),
        gcc=run.dialect is Dialect.GCC,
        hook=passes.plan.hook,
    )


class HostCompile(NamedTuple):
    """Each method that ends it leaves the object at the pass's output, and says what was read."""

    passes: Passes
    unit: Unit
    code: DeviceCode

    def run(self, host: HostPass, memory: Memory | None, early: Attempt | None) -> list[str]:
        if host.runner.run.dialect is Dialect.CC1:
            return self._by_dpcpp(host, memory, early)
        judge = self._judge(host)
        if reason := judge.needs_dpcpp() or judge.unchecked():
            return self._fall_back(host, reason)
        outcome = host.settle(judge, memory.binding if memory else None, early)
        attempt = outcome.attempt
        if reason := outcome.reason or self._rejection(judge, attempt.result):
            return attempt.read + self._fall_back(host, reason)
        self._relay(attempt.result)
        host.finish(self.passes.flags.facts, has_own_layouts=bool(outcome.binding.arrangements))
        self._remember(outcome)
        return attempt.read

    def _judge(self, host: HostPass) -> Judge:
        return judge_of(self.passes, self.unit, host.runner.run, self.code)

    def _rejection(self, judge: Judge, result: process.Result) -> Reason | None:
        """A line that DPC++ accepts is no mistake. Any other error is the user's to see, once."""
        error = next(iter(diagnostics.errors(result.messages)), None) if result.code else None
        if not error or "-Werror" in error.text or not self.code.parts:
            return None
        other = Runner(self.passes.workspace, self.unit, self.passes.dpcpp_host())
        libraries = (*other.run.folders, str(OVERLAY), integration.GENERATED)
        if not error.file.startswith(libraries):
            seen = other.preprocess(["-w", "-E"]).result.output
            if not prelude.has_line(seen, error.place):
                return None
        if other.preprocess(["-w", "-fsyntax-only"]).result.code:
            return None
        said = diagnostics.plain(result.messages)
        return judge.wording.rejected(
            error, re.findall(rf"{re.escape(self.unit.source)}:(\d+)", said)
        )

    def _fall_back(self, own: HostPass, reason: Reason) -> list[str]:
        workspace = self.passes.workspace
        note = reason.as_note(os.path.basename(workspace.host.program))
        if workspace.settings.strict_host:
            raise SyclToolError(f"{note} SYCL_TOOL_STRICT_HOST forbids that.")
        runner = Runner(workspace, self.unit, self.passes.dpcpp_host())
        read = self._by_dpcpp(HostPass.of(runner, own.output, includes_sycl=True), None, None)
        if self.unit.command.has(*flags.COVERAGE):
            note += " It gets no coverage data."
        say("note", note)
        return read

    def _by_dpcpp(self, host: HostPass, memory: Memory | None, early: Attempt | None) -> list[str]:
        judge, is_projects = self._judge(host), self.passes.flags.facts.dpcpp
        if reason := judge.unchecked():
            return self._unchecked(host, reason)
        outcome = host.settle(judge, memory.binding if memory else None, early)
        if outcome.reason and outcome.reason.is_fault:
            raise SyclToolError(outcome.reason.as_refusal())
        if outcome.reason:
            return self._unchecked(host, outcome.reason)
        self._relay(outcome.attempt.result)
        host.finish(None, has_own_layouts=not is_projects or bool(outcome.binding.arrangements))
        if is_projects:
            self._remember(outcome)
        return outcome.attempt.read

    def _unchecked(self, host: HostPass, reason: Reason) -> list[str]:
        """As bare DPC++ would compile it, and never in silence."""
        runner = Runner(self.passes.workspace, self.unit, self.passes.dpcpp_host(hooked=False))
        bare = HostPass(runner, None, host.output)
        code = self.code.integration
        attempt = bare.attempt(integration.unhooked_header(code), integration.host_footer(code))
        self._relay(attempt.result)
        bare.finish(None, has_own_layouts=True)
        say("warning", reason.as_warning())
        return attempt.read

    def _remember(self, outcome: Outcome) -> None:
        memory = Memory(outcome.attempt.header, outcome.attempt.footer, outcome.binding)
        memory.keep(self.passes.workspace, self.unit)

    def _relay(self, result: process.Result) -> None:
        extra = diagnostics.only_in(self.code.warnings, result.messages)
        result._replace(stdout=b"", stderr=os.fsencode(extra) + result.stderr).relay()

"""Runs one compiler's host pass, and reads what it has made."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from sycl_tool import process
from sycl_tool.cmdline.command import Stage
from sycl_tool.compile.passes import debug, leniency, shortcuts
from sycl_tool.compile.passes.commands import Pass, Passes
from sycl_tool.compile.passes.device import DeviceCode
from sycl_tool.compile.passes.runner import Runner
from sycl_tool.compile.passes.shortcuts import Shortcuts
from sycl_tool.compile.scan.scan import Scan
from sycl_tool.compile.scan.scans import Scans
from sycl_tool.compile.unit import Unit
from sycl_tool.dpcpp import integration, slots
from sycl_tool.dpcpp.edited_headers import Copies
from sycl_tool.dpcpp.hooks import OVERLAY
from sycl_tool.dpcpp.integration import HostText
from sycl_tool.dpcpp.slots import Slots
from sycl_tool.errors import FormatError, OwnLimitError
from sycl_tool.formats import elf
from sycl_tool.formats.elf import Elf
from sycl_tool.formats.view import View
from sycl_tool.reasons import Reason
from sycl_tool.toolchain.kinds import CompilerKind
from sycl_tool.workspace import Workspace

BEFORE_SOURCE = ("-include", str(OVERLAY / "before_host_source.hpp"))
_LINKED_TABLE = str(OVERLAY / "linked_table.hpp")


@dataclass(frozen=True)
class HostPass:
    scans: Scans
    unit: Unit
    output: Path
    # Whether the device pass runs in any case. A device function needs no header of SYCL's.
    has_device_pass: bool = False
    # Whether -Werror is off for warnings that only g++ gives.
    spares_warnings: bool = False
    # What has been planned for each integration text, since a pass may run again.
    _shortcuts: dict[HostText, Shortcuts] = field(default_factory=dict, init=False)

    @property
    def scan(self) -> Scan:
        return self.scans.host

    @property
    def passes(self) -> Passes:
        return self.scan.passes

    @property
    def command(self) -> Pass:
        return debug.with_macros(self.scan.run, lto=self.uses_lto)

    @property
    def includes_sycl(self) -> bool:
        return self.scan.includes_sycl

    @property
    def is_compared(self) -> bool:
        return self.includes_sycl or self.has_device_pass

    @property
    def is_unsupported(self) -> bool:
        """Says whether the source includes SYCL and this pass cannot use slots.

        That happens with a version of SYCL's headers that sycl-tool cannot edit.
        """
        return self.includes_sycl and not self.scan.run.has_slots

    @cached_property
    def uses_lto(self) -> bool:
        is_possible = self.scan.run.kind.keeps_lto and self.unit.stage is Stage.OBJECT
        return is_possible and debug.optimizes_at_link(self.scan.run)

    @property
    def table_symbol(self) -> str:
        return f"__sycl_tool_kernels_{self.unit.id}"

    @property
    def runner(self) -> Runner:
        """Returns the runner with no shortcuts."""
        command = self.command
        if self.is_compared:
            quiet = [*command.kind.quiet_for_sycl, *command.diagnostics]
            tuned = [*command.kind.tuned_for_sycl, *command.options]
            command = command._replace(options=tuned, diagnostics=quiet)
        else:
            command = self.passes.for_file_without_sycl(command)
        if self.is_compared and self.unit.stage is not Stage.CHECK:
            command = debug.readable(command, lto=self.uses_lto)
        return Runner(self.passes, self.unit, command).with_launcher()

    def plan(self, text: HostText) -> Runner:
        """Returns the runner with its shortcuts, for which it may have to precompile."""
        runner = self.runner
        if text not in self._shortcuts:
            self._shortcuts[text] = shortcuts.plan(
                self.scans, self.scan, runner.run, self.unit, text=text, launcher=runner.launcher
            )
        return runner._replace(shortcuts=self._shortcuts[text])

    def text_for(self, code: DeviceCode) -> HostText:
        if not self.includes_sycl:
            return HostText()
        if not self.scan.run.has_slots:
            return integration.whole_text(code.integration)
        return integration.text_beyond_slots(code.integration, self.passes.plan.macros)

    def run(self, text: HostText, *, describes: bool = True) -> "HostObject":
        """Without `describes`, the object lacks the debug information that the checks read."""
        options = list(BEFORE_SOURCE) if self.is_compared else []
        if self.uses_lto and self.is_compared:
            options += [f"-D__SYCL_TOOL_TABLE={self.table_symbol}", "-include", _LINKED_TABLE]
        runner = self.plan(text).reading(text, options)
        if not describes:
            runner = runner._replace(run=runner.run._replace(describing=()))
        result, read = runner.compile_host(self.unit.stage, self.output)
        copies = self.passes.edited_headers
        if copies and self.scan.run.has_slots and not copies.are_untouched():
            return self._with_own_headers(copies).run(text, describes=describes)
        remedy = leniency.remedy_for(self.scan.run, result)
        if remedy and self._may_apply(remedy):
            cured = self._with_remedy(remedy).run(text, describes=describes)
            if not leniency.has_escaped_warning(self.scan.run, cured.result):
                return cured
            if remedy.spares_warnings or self._may_apply(remedy._replace(spares_warnings=True)):
                return replace(cured, host_pass=replace(cured.host_pass, spares_warnings=True))
        result = leniency.without_permitted(result)
        made = not result.code and self.unit.stage is not Stage.CHECK
        data = self.output.read_bytes() if made else b""
        is_assembly = data and self.is_compared and self.unit.stage is Stage.ASSEMBLY
        assembled = runner.assemble(data) if is_assembly else b""
        return HostObject(self, runner, result, read, data, text, assembled)

    def _may_apply(self, remedy: leniency.Remedy) -> bool:
        """A project that was written for g++ keeps its verdict on warnings and on plain files."""
        if self.passes.settings.is_for_own_compiler:
            return self.is_compared and not remedy.spares_warnings
        return not remedy.spares_warnings or self._is_clean_for_dpcpp()

    def _is_clean_for_dpcpp(self) -> bool:
        """Says whether the warning options could be clang's, and DPC++ has no complaint by them."""
        settings, run = self.passes.settings, self.passes.dpcpp_host(with_slots=False)
        if not (self.is_compared or settings.intel_id or settings.ported):
            return False
        asked = {word for word in self.passes.flags.dpcpp_host().warnings if word != "-W"}
        if not {word for word in asked if not word.startswith("-Wno-")} <= set(run.diagnostics):
            return False
        checked = Runner(self.passes, self.unit, run).compile(["-fsyntax-only"], "check warnings")
        return not checked.result.code

    def _with_remedy(self, remedy: leniency.Remedy) -> "HostPass":
        run = self.scan.run._replace(diagnostics=[*self.scan.run.diagnostics, *remedy.options])
        scans = replace(self.scans, host=self.scan.with_run(run))
        return replace(
            self, scans=scans, spares_warnings=self.spares_warnings or remedy.spares_warnings
        )

    def _with_own_headers(self, shared: Copies) -> "HostPass":
        own = Copies.written(shared.texts, self.passes.workspace.folder("edited"))
        moved = {str(shared.folder): str(own.folder)}
        run = self.scan.run._replace(options=[moved.get(w, w) for w in self.scan.run.options])
        scan = Scan.of(self.passes._replace(edited_headers=own), run, self.unit.source)
        return replace(self, scans=replace(self.scans, host=scan))


@dataclass
class HostObject:
    """What a host pass has made: an object or assembly, with its slots still empty."""

    host_pass: HostPass
    runner: Runner
    result: process.Result
    read: list[str]
    data: bytes
    # The integration text that it was compiled with.
    text: HostText = field(default_factory=HostText)
    # Where `data` is assembly, the object that it gives.
    assembled: bytes = b""
    # Why this compiler stands in for the project's, if it does.
    fell_back: Reason | None = None
    # The symbols that g++'s objects must not share with this one, each with the reason.
    disputed: dict[str, str] = field(default_factory=dict)
    # Once the slots are filled: the symbol of their table, and the offsets of its entries.
    table: str = ""
    entries: list[int] = field(default_factory=list)

    @property
    def unit(self) -> Unit:
        return self.host_pass.unit

    @property
    def scans(self) -> Scans:
        return self.host_pass.scans

    @property
    def passes(self) -> Passes:
        return self.runner.passes

    @property
    def workspace(self) -> Workspace:
        return self.runner.workspace

    @property
    def run(self) -> Pass:
        return self.runner.run

    @property
    def kind(self) -> CompilerKind:
        return self.run.kind

    @property
    def is_compared(self) -> bool:
        return self.host_pass.is_compared

    @property
    def uses_lto(self) -> bool:
        return self.host_pass.uses_lto

    @property
    def is_described(self) -> bool:
        return bool(self.run.describing) or not self.run.is_stripped

    @cached_property
    def elf(self) -> Elf:
        data = self.assembled or self.data
        if not data.startswith(elf.MAGIC_64):
            raise OwnLimitError("the host compiler wrote no 64-bit ELF object to hold device code")
        return Elf(View.of_bytes(data))

    @cached_property
    def split_debug(self) -> Elf | None:
        """Returns the file that holds the debug information, under -gsplit-dwarf."""
        if self.elf.mentions(".debug_info.dwo"):
            return self.elf
        path = Path(self.unit.sibling(".dwo"))
        # Under -flto, g++ splits nothing, and leaves an empty file.
        is_split = debug.is_split(self.run) and not self.uses_lto
        return Elf(View.of_bytes(path.read_bytes())) if is_split and path.exists() else None

    @cached_property
    def slots(self) -> Slots:
        self.check_lto()
        return slots.read(self.elf, self.split_debug)

    def check_lto(self) -> None:
        """Launches that exist only as intermediate code would go unseen."""
        has_lto, is_slim = self.elf.mentions(".gnu.lto_", ".llvm.lto"), b"__gnu_lto_slim\0"
        if has_lto != self.uses_lto or is_slim in self.elf.contents(".strtab"):
            raise FormatError("a compiler wrapper seems to have added or changed an -flto option")

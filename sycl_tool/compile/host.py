"""Runs one compiler's host pass, beside the device passes where it can."""

import os
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from sycl_tool import jobserver, process
from sycl_tool.cmdline.command import Stage
from sycl_tool.compile import compiler_macros, device, values
from sycl_tool.compile.detect_device_code import Detection
from sycl_tool.compile.device import DeviceCode
from sycl_tool.compile.passes import debug
from sycl_tool.compile.passes.commands import Pass, Passes
from sycl_tool.compile.precompiled import footer
from sycl_tool.compile.precompiled.prelude import Prelude
from sycl_tool.compile.reason import Reason
from sycl_tool.compile.runner import Runner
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

_NOT_RUN = process.Result([], 0, b"", b"")


@dataclass(frozen=True)
class HostPass:
    passes: Passes
    unit: Unit
    compiler: Pass
    output: Path
    # Whether the device pass runs too. A device function needs no header of SYCL's.
    has_device_pass: bool = False

    @property
    def command(self) -> Pass:
        return self._plan[0]

    @property
    def prelude(self) -> Prelude:
        return self._plan[1]

    @property
    def includes_sycl(self) -> bool:
        return self.prelude.includes_sycl

    @property
    def is_compared(self) -> bool:
        return self.includes_sycl or self.has_device_pass

    @property
    def is_unsupported(self) -> bool:
        """Says whether the source includes SYCL and this pass cannot use slots.

        That happens with a version of SYCL's headers that sycl-tool cannot edit.
        """
        return self.includes_sycl and not self.command.has_slots

    @cached_property
    def uses_lto(self) -> bool:
        is_possible = self.command.kind.keeps_lto and self.unit.stage is Stage.OBJECT
        return is_possible and debug.optimizes_at_link(self.command)

    @property
    def table_symbol(self) -> str:
        return f"__sycl_tool_kernels_{self.unit.id}"

    @cached_property
    def runner(self) -> Runner:
        command = self.command
        if not self.is_compared:
            return Runner(self.passes.workspace, self.unit, command).with_launcher()
        quiet = [*command.kind.quiet_for_sycl, *command.diagnostics]
        command = command._replace(diagnostics=quiet)
        if self.unit.stage is not Stage.CHECK:
            command = debug.readable(command, lto=self.uses_lto)
        runner = Runner(self.passes.workspace, self.unit, command).with_launcher()
        return runner.with_precompiled_header(self.prelude)

    @cached_property
    def _plan(self) -> tuple[Pass, Prelude]:
        workspace, source = self.passes.workspace, self.unit.source
        seen = Prelude.of(workspace, self.compiler, source)
        run = compiler_macros.with_intels_macros(self.passes, self.compiler, source, seen)
        return run, seen if run is self.compiler else Prelude.of(workspace, run, source)

    def expected_text(self) -> HostText | None:
        """Returns the integration text that the source should need, or None if only the device
        pass can tell.

        This only decides when the host pass starts. If it is wrong, the pass waits needlessly or
        runs again.
        """
        if not self.includes_sycl:
            return HostText()
        libraries = str(OVERLAY), str(self.passes.workspace.dpcpp.include / "sycl")
        declaring = {
            os.path.normpath(text.path)
            for text in self.prelude.whole_tree.texts()
            if not text.path.startswith(libraries)
            and "/c++/" not in text.path
            and integration.suggests_footer(text.text)
        }
        if not declaring:
            return HostText()
        header = self.runner.header
        if not (header and declaring.issubset(map(os.path.normpath, header.checked.files))):
            return None
        code = footer.integration_of(header, self.passes.device()[-1], self.unit.id)
        text = integration.text_beyond_slots(code, self.passes.plan.macros)
        return text if text.footer and not text.header else None

    def differing_value(self, code: DeviceCode) -> Reason | None:
        """Returns a reason to fall back if device code uses a value that differs by compiler."""
        if self.unit.stage is Stage.CHECK or not code.is_needed:
            return None
        found = values.suspects(self.passes, self.prelude, self.unit.source)
        return values.differing(found, code.runners[-1], code.bitcode)

    def text_for(self, code: DeviceCode) -> HostText:
        if not self.command.has_slots:
            return integration.whole_text(code.integration)
        return integration.text_beyond_slots(code.integration, self.passes.plan.macros)

    def run(self, text: HostText) -> "HostObject":
        options = ["-include", str(OVERLAY / "before_host_source.hpp")]
        if self.uses_lto:
            options.append(f"-D__SYCL_TOOL_TABLE={self.table_symbol}")
        runner = self.runner.reading(text, options)
        result, read = runner.compile_host(self.unit.stage, self.output)
        copies = self.passes.edited_headers
        if copies and self.command.has_slots and not copies.are_untouched():
            return self._with_own_headers(copies).run(text)
        made = not result.code and self.unit.stage is not Stage.CHECK
        data = self.output.read_bytes() if made else b""
        return HostObject(self, runner, result, read, data, text)

    def _with_own_headers(self, shared: Copies) -> "HostPass":
        own = Copies.written(shared.texts, self.passes.workspace.folder("edited"))
        moved = {str(shared.folder): str(own.folder)}
        options = [moved.get(word, word) for word in self.compiler.options]
        passes = self.passes._replace(edited_headers=own)
        return replace(self, passes=passes, compiler=self.compiler._replace(options=options))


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
    # Why this compiler stands in for the project's, if it does.
    fell_back: Reason | None = None
    # The symbols that g++'s objects must not share with this one, each with the reason.
    disputed: dict[str, str] = field(default_factory=dict)
    # Once the slots are filled: the symbol of their table, and the offsets of its entries.
    table: str = ""
    entries: list[int] = field(default_factory=list)

    @cached_property
    def elf(self) -> Elf:
        data = self._assembled() if self.host_pass.unit.stage is Stage.ASSEMBLY else self.data
        if not data.startswith(elf.MAGIC + b"\x02"):
            raise OwnLimitError("the host compiler wrote no 64-bit ELF object to hold device code")
        return Elf(View.of_bytes(data))

    @cached_property
    def split_debug(self) -> Elf | None:
        """Returns the file that holds the debug information, under -gsplit-dwarf."""
        if self.elf.mentions(".debug_info.dwo"):
            return self.elf
        path = Path(self.host_pass.unit.sibling(".dwo"))
        is_split = debug.is_split(self.runner.run) and path.exists()
        return Elf(View.of_bytes(path.read_bytes())) if is_split else None

    @cached_property
    def slots(self) -> Slots:
        # Launches that exist only as intermediate code would go unseen.
        has_lto, is_slim = self.elf.mentions(".gnu.lto_", ".llvm.lto"), b"__gnu_lto_slim\0"
        if has_lto != self.host_pass.uses_lto or is_slim in self.elf.contents(".strtab"):
            raise FormatError("a compiler wrapper seems to have added or changed an -flto option")
        return slots.read(self.elf, self.split_debug)

    def _assembled(self) -> bytes:
        workspace, command = self.runner.workspace, self.runner.run
        folder = workspace.folder("assembled")
        (folder / "host.s").write_bytes(self.data)
        driver = [word for word in command.program if word != "-cc1"]
        words = ["-c", str(folder / "host.s"), "-o", str(folder / "host.o")]
        workspace.run([*driver, *words]).check("the assembler")
        return (folder / "host.o").read_bytes()


class BothPasses(NamedTuple):
    device: DeviceCode
    host: HostObject


def run_passes(host_pass: HostPass, found: Detection) -> BothPasses:
    """Runs the device passes and the host pass side by side.

    If a device_global or a specialization constant is declared outside the precompiled header, the
    host pass waits for DPC++'s footer.
    """
    passes, unit = host_pass.passes, host_pass.unit
    preludes = found.preludes if found.has_device_code else []

    def run_device_passes() -> DeviceCode:
        code = device.compile_all(passes, unit, preludes)
        return code._replace(differing_value=host_pass.differing_value(code))

    def start_host_pass() -> HostObject | None:
        # Even a pass that waits can have its precompiled header made in the meantime.
        runner = host_pass.runner
        if host_pass.is_unsupported:
            return HostObject(host_pass, runner, _NOT_RUN, [], b"")
        expected = host_pass.expected_text()
        return None if expected is None else host_pass.run(expected)

    code, host = jobserver.run_both(
        run_device_passes, start_host_pass, passes.workspace.settings.jobs
    )
    text = host_pass.text_for(code) if host_pass.includes_sycl else HostText()
    if not host or (text != host.text and not host_pass.is_unsupported):
        host = host_pass.run(text)
    return BothPasses(code, host)

"""Runs a pass over a source, with precompiled headers where safe, and says what it read."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from sycl_tool import process
from sycl_tool.cmdline.command import Stage, words_of
from sycl_tool.compile.passes.commands import Dialect, Pass
from sycl_tool.compile.precompiled.header import SyclFirst
from sycl_tool.compile.precompiled.prelude import Prelude
from sycl_tool.compile.unit import Unit
from sycl_tool.formats import depfile
from sycl_tool.workspace import Workspace

_ACTIONS = {Stage.CHECK: "-fsyntax-only", Stage.ASSEMBLY: "-S"}


class Ran(NamedTuple):
    result: process.Result
    read: list[str]


class Runner(NamedTuple):
    workspace: Workspace
    unit: Unit
    run: Pass
    first: SyclFirst | None = None
    # The options that read it precompiled.
    precompiled: Sequence[str] = ()
    # Such as distcc.
    launcher: Sequence[str] = ()
    # Says that a pass under way is of no use any more.
    is_outdated: Callable[[], bool] | None = None

    def with_launcher(self) -> "Runner":
        if self.run.dialect is Dialect.CC1:
            return self
        return self._replace(launcher=self.workspace.host.launcher)

    def reading_sycl_first(self, prelude: Prelude | None = None) -> "Runner":
        """Where that is safe. A launcher, or -save-temps, needs the source whole, as text."""
        if self.launcher or any("-save-temps" in word for word in self.run.options):
            return self
        prelude = prelude or Prelude.of(self.workspace, self.run, self.unit.source)
        first = SyclFirst.where_safe(self.workspace, self.run, prelude)
        return self._replace(first=first, precompiled=first.precompiled()) if first else self

    @property
    def reads_sycl_as_text(self) -> bool:
        return bool(self.first and not self.precompiled)

    def compile(
        self, action: Sequence[str], *, header: Path | None = None, footer: Path | None = None
    ) -> Ran:
        """`header` is read before the source and `footer` after it."""
        before = ["-include", str(header)] if header else []
        tail = [*self._main_file(footer), *action]
        if not self.first:
            return self._start(before, tail)
        ran = self._start([*(self.precompiled or self.first.as_text), *before], tail)
        if self.precompiled and self.first.may_be_to_blame(ran.result):
            ran = self._start([*self.first.as_text, *before], tail)
            if not ran.result.code:
                self.first.discard()
        if self.unit.lists_system_headers:
            return Ran(ran.result, [*self.first.survey.files, *ran.read])
        return ran

    def compile_host(
        self, stage: Stage, output: Path, header: Path | None = None, footer: Path | None = None
    ) -> Ran:
        folder, dialect = header.parent if header else self.workspace.scratch, self.run.dialect
        action = [_ACTIONS.get(stage, "-emit-obj" if dialect is Dialect.CC1 else "-c")]
        if stage is not Stage.CHECK:
            action += ["-o", str(output)]
        if dialect is Dialect.CC1:
            action.append(f"-fdebug-prefix-map={folder}=sycl-tool")
        else:
            action.append(f"-ffile-prefix-map={folder}=sycl-tool")
        if dialect is Dialect.GCC:
            action.append(f"-frandom-seed={self.unit.id}")
        return self.compile(action, header=header, footer=footer)

    def preprocess(self, action: Sequence[str]) -> Ran:
        return self._start([], [*action, "-x", "c++", self.unit.source])

    def _start(self, before: Sequence[str], tail: Sequence[str]) -> Ran:
        run = self.run
        rule = self.workspace.folder("rule") / "rule.d"
        arguments = [*run.options, *before, *words_of(run.preprocessor), *run.diagnostics]
        arguments += [
            *run.depfile_options(rule, system_headers=self.unit.lists_system_headers),
            *tail,
        ]
        command = [*self.launcher, *run.program, *self.workspace.shortened(arguments)]
        result = self.workspace.run(command, own_includes=True, unless=self.is_outdated)
        if result.code and not rule.exists():
            return Ran(result, [])
        return Ran(result, depfile.prerequisites(os.fsdecode(rule.read_bytes())))

    def _main_file(self, footer: Path | None) -> list[str]:
        """The source itself where that can be, and never a name that changes from run to run."""
        unit = self.unit
        name, mapped = os.path.basename(unit.source), unit.mapped(unit.source)
        if self.run.dialect is not Dialect.CC1:
            if not footer:
                is_known = name.endswith((".cpp", ".cc", ".cxx"))
                return [unit.source] if is_known else ["-x", "c++", unit.source]
            words = [f"-ffile-prefix-map={footer}={mapped}", "-include", unit.source, str(footer)]
            return ["-Wno-subobject-linkage", *words] if self.run.dialect is Dialect.GCC else words
        options = [f"-fsycl-unique-prefix=uid{unit.id}", "-main-file-name", name]
        options += [f"-fdebug-compilation-dir={os.getcwd()}", "-x", "c++"]
        if not footer and mapped == unit.source:
            return [*options, unit.source]
        # Clang writes the main file's path into a module, and maps no prefix there.
        virtual = f"sycl-{unit.id}.cpp"
        content = footer or self.workspace.folder("main") / "empty"
        content.touch()
        return [*options, "-remap-file", f"{virtual};{content}", "-include", unit.source, virtual]

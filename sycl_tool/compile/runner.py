"""Runs a pass over a source, with precompiled headers where safe, and notes what it read."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from sycl_tool import process
from sycl_tool.cmdline.command import words_of
from sycl_tool.compile.passes.commands import Dialect, Pass
from sycl_tool.compile.precompiled.header import SyclFirst
from sycl_tool.compile.unit import Unit
from sycl_tool.formats import depfile
from sycl_tool.workspace import Workspace

_BLAMES_HEADER = re.compile(
    r"precompiled header|PCH|AST file|\.gch|internal compiler error|PLEASE (submit|append)"
)


class Runner:
    def __init__(self, workspace: Workspace, unit: Unit) -> None:
        self.workspace = workspace
        self.unit = unit
        self.folder = workspace.folder("compile")
        # Every file that any pass has read.
        self.read: dict[str, None] = {}
        self._system_headers = not unit.command.has("-MM", "-MMD")

    def compile(
        self,
        run: Pass,
        action: Sequence[str],
        *,
        header: Path | None = None,
        footer: Path | None = None,
        launcher: Sequence[str] = (),
    ) -> process.Result:
        """`header` is read before the source and `footer` after it."""
        # A launcher such as distcc, or -save-temps, needs the source whole, as text.
        whole = launcher or any("-save-temps" in word for word in run.options)
        first = None if whole else SyclFirst.where_safe(self.workspace, run, self.unit.source)
        before = ["-include", str(header)] if header else []
        tail = [*self._main_file(run, footer), *action]
        if not first:
            return self.run(run, before, tail, launcher)
        self.read.update(dict.fromkeys(first.survey.files * self._system_headers))
        if precompiled := first.precompiled():
            result = self.run(run, [*precompiled, *before], tail)
            if result.code == 0 or (result.code > 0 and not _BLAMES_HEADER.search(result.messages)):
                return result
            first.discard()
        return self.run(run, [*first.as_text, *before], tail)

    def preprocess(self, run: Pass, action: Sequence[str]) -> process.Result:
        return self.run(run, [], [*action, "-x", "c++", self.unit.source])

    def run(
        self, run: Pass, before: Sequence[str], tail: Sequence[str], launcher: Sequence[str] = ()
    ) -> process.Result:
        rule = self.folder / "rule.d"
        rule.unlink(missing_ok=True)
        arguments = [*run.options, *before, *words_of(run.preprocessor), *run.diagnostics]
        arguments += [*run.depfile_options(rule, system_headers=self._system_headers), *tail]
        command = [*launcher, *run.program, *self.workspace.shortened(arguments)]
        result = self.workspace.run(command, own_includes=True)
        if rule.exists():
            self.read.update(dict.fromkeys(depfile.prerequisites(os.fsdecode(rule.read_bytes()))))
        return result

    def _main_file(self, run: Pass, footer: Path | None) -> list[str]:
        """The source itself where that can be, and never a name that changes from run to run."""
        unit = self.unit
        name, mapped = os.path.basename(unit.source), unit.mapped(unit.source)
        if run.dialect is not Dialect.CC1:
            if not footer:
                return [*["-x", "c++"] * (not name.endswith((".cpp", ".cc", ".cxx"))), unit.source]
            quiet = ["-Wno-subobject-linkage"] * (run.dialect is Dialect.GCC)
            rename = f"-ffile-prefix-map={footer}={mapped}"
            return [*quiet, rename, "-include", unit.source, str(footer)]
        options = [f"-fsycl-unique-prefix=uid{unit.id}", "-main-file-name", name]
        options += [f"-fdebug-compilation-dir={os.getcwd()}", "-x", "c++"]
        if not footer and mapped == unit.source:
            return [*options, unit.source]
        # Clang writes the main file's path into a module, and maps no prefix there.
        virtual = f"sycl-{unit.id}.cpp"
        content = footer or self.folder / "empty"
        content.touch()
        return [*options, "-remap-file", f"{virtual};{content}", "-include", unit.source, virtual]

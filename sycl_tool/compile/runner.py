"""Runs a pass over a source, with precompiled headers where safe, and says what it read."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from sycl_tool import files, process
from sycl_tool.cmdline.command import Stage, words_of
from sycl_tool.compile import diagnostics
from sycl_tool.compile.passes.commands import Pass
from sycl_tool.compile.precompiled.prelude import Prelude
from sycl_tool.compile.reason import Reason
from sycl_tool.compile.unit import Unit
from sycl_tool.dpcpp.integration import GENERATED, HostText
from sycl_tool.formats import depfile
from sycl_tool.formats.layouts import Place
from sycl_tool.workspace import Workspace

if TYPE_CHECKING:
    from sycl_tool.compile.precompiled.header import Header

_ACTIONS = {Stage.CHECK: "-fsyntax-only", Stage.ASSEMBLY: "-S"}
HOST_PASS = "host pass"
_HEADER, _FOOTER = "__sycl_tool_header.hpp", "__sycl_tool_footer.hpp"
_FOOTER_MAIN = "sycl-footer.cpp"
_INCLUDED = "././"


class PassResult(NamedTuple):
    result: process.Result
    read: list[str]


class Runner(NamedTuple):
    workspace: Workspace
    unit: Unit
    run: Pass
    header: "Header | None" = None
    not_precompiled: Reason | None = None
    # A program such as distcc, which comes before the compiler.
    launcher: Sequence[str] = ()
    # The options for the headers of ours that come before the source.
    before: Sequence[str] = ()
    # The folder with DPC++'s integration header and footer, if the source needs them.
    generated: Path | None = None

    def with_launcher(self) -> "Runner":
        if self.run.kind.is_dpcpp:
            return self
        return self._replace(launcher=self.workspace.host.launcher)

    def with_precompiled_header(self, prelude: Prelude) -> "Runner":
        if not prelude.includes_sycl:
            return self
        if reason := self._needs_text():
            return self._replace(not_precompiled=reason)
        # A file with no SYCL in it would wait for this import.
        from sycl_tool.compile.precompiled.choice import choose

        chosen = choose(self.workspace, self.run, self.unit.source, prelude)
        if isinstance(chosen, Reason):
            return self._replace(not_precompiled=chosen)
        return self._replace(header=chosen)

    def _needs_text(self) -> Reason | None:
        place = Place(self.unit.source, 0, 0)
        if self.launcher:
            cause = f"the compiler launcher {self.launcher[0]} cannot use a precompiled header"
            return Reason("needs-text", place, cause, "use ccache, or no launcher")
        if any("-save-temps" in word for word in self.run.options):
            cause = "-save-temps needs the whole source as text"
            return Reason("needs-text", place, cause, "remove -save-temps")
        return None

    def reading(self, text: HostText, before: Sequence[str]) -> "Runner":
        """Returns a runner that puts the text's header before the source and its footer after.

        `before` are options that come ahead of that header.
        """
        if not any(text):
            return self._replace(before=before)
        folder = self.workspace.folder("generated")
        if text.footer:
            # The main file follows every -include, but only an included file is a system header.
            (folder / _FOOTER).write_bytes(os.fsencode(text.footer))
            (folder / _FOOTER_MAIN).write_text(f'#line 1 "{GENERATED}"\n#include "{_FOOTER}"\n')
        runner = self._replace(before=before, generated=folder)
        if not text.header:
            return runner
        (folder / _HEADER).write_bytes(os.fsencode(text.header))
        cause = "DPC++'s integration header for this file must be read before any other header"
        fix = "if the file has free function kernels, move them to a small file of their own"
        return runner._replace(
            before=[*before, "-include", str(folder / _HEADER)],
            header=None,
            not_precompiled=Reason("needs-text", Place(self.unit.source, 0, 0), cause, fix),
        )

    def compile(self, action: Sequence[str], step: str) -> PassResult:
        before, tail = self.before, [*self._main_file(), *action]
        if not (precompiled := self.header):
            return self._start(before, tail, step)
        ran = self._start([*precompiled.options, *self._skipping(precompiled), *before], tail, step)
        result = precompiled.as_from_text(ran.result)
        if precompiled.may_be_to_blame(ran.result):
            plain = self._start(before, tail, step)
            said = [diagnostics.headlines(one.messages) for one in (plain.result, result)]
            if plain.result.code != result.code or said[0] != said[1]:
                precompiled.discard()
            return plain
        if str(precompiled.path) in ran.read and not self.run.kind.can_skip_lines:
            precompiled.discard()  # g++ has found it unfit, and has read the source as text.
            return ran
        checked = precompiled.checked
        read = checked.files if self.unit.lists_system_headers else checked.user_files
        later = (path for path in ran.read if not path.endswith(precompiled.path.name))
        return PassResult(result, [*read, *later])

    def _skipping(self, precompiled: "Header") -> list[str]:
        """Returns the options that blank out the source lines that are already precompiled."""
        if not (count := precompiled.checked.lines):
            return []
        rest = Path(self.unit.source).read_bytes().split(b"\n")[count:]
        path = self.workspace.folder("rest") / "source"
        path.write_bytes(b"\n" * count + b"\n".join(rest))
        return self.run.kind.replacing(self.unit.source, str(path))

    def compile_host(self, stage: Stage, output: Path) -> PassResult:
        kind = self.run.kind
        action = [_ACTIONS.get(stage, kind.emit_object)]
        if stage is not Stage.CHECK:
            action += ["-o", str(output)]
        temporary = {str(self.generated): "sycl-tool"} if self.generated else {}
        return self.compile(
            [*action, *kind.reproducible_options(temporary, self.unit.id)], HOST_PASS
        )

    def describing_all_types(self) -> bytes:
        """Returns an object whose debug information has the unused classes too, or b""."""
        output = self.workspace.folder("types") / "types.o"
        action = ["-g2", "-fno-eliminate-unused-debug-types", "-gno-split-dwarf", "-fno-lto", "-c"]
        if self.run.kind.is_dpcpp:
            action = ["-debug-info-kind=unused-types", "-emit-obj"]
        runner = self._replace(header=None, launcher=())
        runner.compile(["-w", *action, "-o", str(output)], "host pass for types")
        return files.contents(str(output))

    def preprocess(self, action: Sequence[str]) -> PassResult:
        return self._start([], [*action, "-x", "c++", self.unit.source], "preprocess")

    def _start(self, before: Sequence[str], tail: Sequence[str], step: str) -> PassResult:
        run = self.run
        rule = self.workspace.folder("rule") / "rule.d"
        arguments = [*run.options, *before, *words_of(run.preprocessor), *run.diagnostics]
        arguments += [
            *run.kind.depfile_options(rule, system_headers=self.unit.lists_system_headers),
            *tail,
        ]
        command = [*self.launcher, *run.program, *self.workspace.shortened(arguments)]
        result = self.workspace.run(command, own_includes=True, step=step)
        if any(word.startswith(f"-ffile-prefix-map={_INCLUDED}=") for word in tail):
            # A prefix map does not reach the paths in messages.
            result = result._replace(stderr=result.stderr.replace(_INCLUDED.encode(), b""))
        if result.code and not rule.exists():
            return PassResult(result, [])
        return PassResult(result, depfile.prerequisites(os.fsdecode(rule.read_bytes())))

    def _including_source(self) -> list[str]:
        """Returns the options that read the source through -include, with __FILE__ unchanged."""
        kind, source = self.run.kind, self.unit.source
        if os.path.isabs(source):
            return [*kind.included_source_options, "-include", source]
        # -include puts ./ before the path. With a second one, no other path begins alike.
        folder = "" if os.path.dirname(source) else kind.current_folder
        renaming = f"-ffile-prefix-map={_INCLUDED}={folder}"
        return [*kind.included_source_options, renaming, "-include", f"./{source}"]

    def _main_file(self) -> list[str]:
        """Returns the arguments that name the main file: the source itself where possible, and
        never a name that changes from run to run.
        """
        unit = self.unit
        footer = self.generated and self.generated / _FOOTER_MAIN
        footer = footer if footer and footer.exists() else None
        name, mapped = os.path.basename(unit.source), unit.mapped(unit.source)
        if not self.run.kind.is_dpcpp:
            if not footer:
                is_known = name.endswith((".cpp", ".cc", ".cxx"))
                return [unit.source] if is_known else ["-x", "c++", unit.source]
            return [f"-ffile-prefix-map={footer}={mapped}", *self._including_source(), str(footer)]
        options = [f"-fsycl-unique-prefix=uid{unit.id}", "-main-file-name", name]
        options += [f"-fdebug-compilation-dir={os.getcwd()}", "-x", "c++"]
        if not footer and mapped == unit.source:
            return [*options, unit.source]
        # Clang writes the main file's path into a module, and maps no prefix there.
        virtual = unit.virtual_source
        content = footer or self.workspace.folder("main") / "empty"
        content.touch()
        options += ["-iquote", str(self.generated)] if footer else []
        return [*options, "-remap-file", f"{virtual};{content}", "-include", unit.source, virtual]

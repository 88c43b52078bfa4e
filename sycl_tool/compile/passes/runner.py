"""Runs a pass over a source, by its shortcuts where they work, and says what it read."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from sycl_tool import files, process
from sycl_tool.cmdline.command import Stage, words_of
from sycl_tool.compile.passes import diagnostics, leading, shortcuts
from sycl_tool.compile.passes.commands import Pass, Passes
from sycl_tool.compile.passes.shortcuts import Shortcuts
from sycl_tool.compile.unit import Unit
from sycl_tool.dpcpp.integration import GENERATED, HostText
from sycl_tool.errors import FormatError
from sycl_tool.formats import depfile
from sycl_tool.formats.elf import Elf
from sycl_tool.formats.view import View
from sycl_tool.workspace import Workspace

_ACTIONS = {Stage.CHECK: "-fsyntax-only", Stage.ASSEMBLY: "-S"}
HOST_PASS = "host pass"
_HEADER, _FOOTER = "__sycl_tool_header.hpp", "__sycl_tool_footer.hpp"
_FOOTER_MAIN = "sycl-footer.cpp"
_INCLUDED = "././"
_NAMES_HEADER = re.compile(
    r"precompiled header|PCH|AST file|sycl_core\.hpp|\.gch|internal compiler error"
)
_IN_SYCL = ("_ZN4sycl", "_ZNK4sycl")


class PartMissedError(Exception):
    """A pass has called a function of a header that was left out, which may launch kernels."""


class PassResult(NamedTuple):
    result: process.Result
    read: list[str]


class Runner(NamedTuple):
    passes: Passes
    unit: Unit
    run: Pass
    shortcuts: Shortcuts = shortcuts.NONE
    # A program such as distcc, which comes before the compiler.
    launcher: Sequence[str] = ()
    # The options for the headers of ours that come before the source.
    before: Sequence[str] = ()
    # The folder with DPC++'s integration header and footer, if the source needs them.
    generated: Path | None = None

    @property
    def workspace(self) -> Workspace:
        return self.passes.workspace

    def with_launcher(self) -> "Runner":
        if self.run.kind.is_dpcpp:
            return self
        return self._replace(launcher=self.workspace.host.launcher)

    def as_text(self) -> "Runner":
        """Returns a runner for other options, which a precompiled header may not suit."""
        return self._replace(shortcuts=self.shortcuts.as_text(), launcher=())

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
        if text.header:
            (folder / _HEADER).write_bytes(os.fsencode(text.header))
            before = [*before, "-include", str(folder / _HEADER)]
        return self._replace(before=before, generated=folder)

    def compile(
        self, action: Sequence[str], step: str, undefined: Callable[[], Iterable[str]] = tuple
    ) -> PassResult:
        """Runs the pass. An error, or a warning in SYCL's code, is shown as it is with no shortcut.

        `undefined` returns the symbols that the pass's output lacks.
        """
        short = self.shortcuts
        start = partial(
            self._start, before=self.before, tail=[*self._main_file(), *action], step=step
        )
        ran = start(short)
        if short.precompiled and self._blames_header(ran.result):
            said, ran = ran.result.messages, start(short.as_text())
            if _NAMES_HEADER.search(said) and not ran.result.code:
                short.precompiled.discard()
        elif short.precompiled and ran.result.code:
            return start(shortcuts.NONE)
        if not short.unneeded:
            return ran
        if fault := self._fault(ran.result):
            process.explain(f"the {step} runs again and reads all of SYCL, after {fault}")
            return start(shortcuts.NONE)
        if missing := self._missing(undefined):
            raise PartMissedError(f"the {step} lacks {missing}")
        return ran

    def for_user(self, failure: process.Result) -> process.Result:
        """Returns a failed pass as it is shown."""
        libraries = map(os.path.realpath, (*self.passes.own_folders, *self.run.folders))
        return leading.with_users_line(failure._replace(stdout=b""), list(libraries))

    def _blames_header(self, result: process.Result) -> bool:
        """Says whether the precompiled header may have caused a failure or a false warning."""
        if result.code not in (0, 1) or (result.code and _NAMES_HEADER.search(result.messages)):
            return True
        # g++ forgets the header's pragmas, and may then warn where they forbid it.
        if not (self.run.kind.forgets_pragmas and self.shortcuts.core):
            return False
        folders = (*self.passes.own_folders, *self.run.folders)
        return any(one.file.startswith(folders) for one in diagnostics.headlines(result.messages))

    def _fault(self, result: process.Result) -> str:
        """The user's pragmas around the include of SYCL do not reach a core that is read ahead."""
        sycl, faults = f"{self.workspace.dpcpp.include}/sycl/", diagnostics.errors(result.messages)
        if self.shortcuts.core and not self.run.device:
            faults += [h for h in diagnostics.headlines(result.messages) if h.file.startswith(sycl)]
        if faults:
            return f"{faults[0].file}:{faults[0].line}: {faults[0].text}"
        return "a failure" if result.code else ""

    def _missing(self, undefined: Callable[[], Iterable[str]]) -> str:
        """Names a function of SYCL's that is declared, and neither defined nor in its library."""
        try:
            names = {name for name in undefined() if name.startswith(_IN_SYCL)}
            if names and not self.run.device:
                is_preview = self.unit.command.has("-fpreview-breaking-changes")
                library = f"{self.workspace.dpcpp.lib}/libsycl{'-preview' * is_preview}.so"
                names -= Elf(View.of_file(library)).dynamic_names()
        except (OSError, FormatError):
            return "an output that can be read"
        return min(names, default="")

    def compile_host(self, stage: Stage, output: Path) -> PassResult:
        kind = self.run.kind
        action = [_ACTIONS.get(stage, kind.emit_object)]
        if stage is not Stage.CHECK:
            action += ["-o", str(output)]
        temporary = {str(self.generated): "sycl-tool"} if self.generated else {}
        action += kind.reproducible_options(temporary, self.unit.id)

        def undefined() -> list[str]:
            return Elf(View.of_file(str(output))).undefined() if stage is Stage.OBJECT else []

        return self.compile(action, HOST_PASS, undefined)

    def assemble(self, text: bytes) -> bytes:
        folder = self.workspace.folder("assembled")
        (folder / "host.s").write_bytes(text)
        driver = [word for word in self.run.program if word != "-cc1"]
        words = ["-c", str(folder / "host.s"), "-o", str(folder / "host.o")]
        self.workspace.run([*driver, *words]).check("the assembler")
        return (folder / "host.o").read_bytes()

    def describing_all_types(self) -> bytes:
        """Returns an object whose debug information has the unused classes too, or b""."""
        output = self.workspace.folder("types") / "types.o"
        action = ["-g2", "-fno-eliminate-unused-debug-types", "-gno-split-dwarf", "-fno-lto", "-c"]
        if self.run.kind.is_dpcpp:
            action = ["-debug-info-kind=unused-types", "-emit-obj"]
        self.as_text().compile(["-w", *action, "-o", str(output)], "host pass for types")
        return files.contents(str(output))

    def preprocess(self, action: Sequence[str]) -> PassResult:
        return self._start(
            shortcuts.NONE, [], [*action, "-x", "c++", self.unit.source], "preprocess"
        )

    def _start(
        self, short: Shortcuts, before: Sequence[str], tail: Sequence[str], step: str
    ) -> PassResult:
        run, precompiled = self.run, short.precompiled
        rule = self.workspace.folder("rule") / "rule.d"
        users = (o for o in run.preprocessor if not precompiled or o is not precompiled.replaces)
        arguments = [*short.search_options, *run.options, *run.describing, *short.first_options]
        arguments += [*before, *words_of(users), *run.diagnostics]
        arguments += [
            *run.kind.depfile_options(rule, system_headers=self.unit.lists_system_headers),
            *tail,
        ]
        command = [*self.launcher, *run.program, *self.workspace.shortened(arguments)]
        result = self.workspace.run(command, own_includes=True, step=step, is_wordy=run.device)
        if any(word.startswith(f"-ffile-prefix-map={_INCLUDED}=") for word in tail):
            # A prefix map does not reach the paths in messages.
            result = result._replace(stderr=result.stderr.replace(_INCLUDED.encode(), b""))
        if short.core:
            result = result._replace(stderr=diagnostics.without_core(result.stderr))
        if result.code and not rule.exists():
            return PassResult(result, [])
        read = depfile.prerequisites(os.fsdecode(rule.read_bytes()))
        read = shortcuts.with_originals(read, self.passes.indexes, short)
        if precompiled:
            later = (
                path
                for path in read
                if path not in precompiled.options and not path.endswith("precompiled_device.hpp")
            )
            read = [*precompiled.read, *later]
        return PassResult(result, read)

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
                is_known &= unit.input.name == "c++"
                return [unit.source] if is_known else ["-x", unit.input.name, unit.source]
            return [f"-ffile-prefix-map={footer}={mapped}", *self._including_source(), str(footer)]
        options = [f"-fsycl-unique-prefix=uid{unit.id}", "-main-file-name", name]
        options += [f"-fdebug-compilation-dir={files.working_folder()}", "-x", "c++"]
        if not footer and mapped == unit.source:
            return [*options, unit.source]
        # Clang writes the main file's path into a module, and maps no prefix there.
        virtual = unit.virtual_source
        content = footer or self.workspace.folder("main") / "empty"
        content.touch()
        options += ["-iquote", str(self.generated)] if footer else []
        return [*options, "-remap-file", f"{virtual};{content}", "-include", unit.source, virtual]

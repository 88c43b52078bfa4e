"""The user's own link command, run with additions and to another output."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from sycl_tool import files, process
from sycl_tool.cmdline.command import Command
from sycl_tool.formats import depfile
from sycl_tool.link import linkers
from sycl_tool.link.linkers import Linker
from sycl_tool.toolchain import probe
from sycl_tool.workspace import Workspace

_NO_EXECUTABLE_STACK = '.section .note.GNU-stack,"",@progbits\n'


class HostLink(NamedTuple):
    workspace: Workspace
    command: Command
    linker: Linker
    output: str
    relocatable: bool
    # Host symbols whose members must come in because device code needs them.
    forced: tuple[str, ...] = ()
    # Objects of ours that come before the user's, since they need symbols of those.
    first: tuple[str, ...] = ()
    # How messages name our temporary inputs, such as the objects that this command has compiled.
    labels: Mapping[str, str] = {}
    # The user's files, in whose place the command names edited copies.
    replaced: tuple[str, ...] = ()
    # Whether a trial link leaves out link-time optimization.
    is_trial_quick: bool = False

    @classmethod
    def of(cls, workspace: Workspace, command: Command) -> "HostLink":
        linker = linkers.named(command.value("--ld-path=") or command.value("-fuse-ld="))
        relocatable = not {"-r", "--relocatable"}.isdisjoint(command.linker_words())
        return cls(workspace, command, linker, command.link_output, relocatable)

    @property
    def static(self) -> bool:
        return self.command.has("-static", "-static-pie")

    @property
    def makes_program(self) -> bool:
        return not (self.relocatable or self.static or self.command.has("-shared"))

    def _arguments(self) -> list[str]:
        clang = probe.takes_clang_options(self.workspace.compiler.words, self.workspace.cache)
        # Flags for the device compiler may be on the line even where -fsycl is not.
        # A -x would make sources of what we add.
        return self.command.without("-o", "-x").host_arguments(clang=clang, offloading=True)

    def run(self, extra: Sequence[str], output: Path, *, launcher: bool = True) -> process.Result:
        compiler = self.workspace.compiler
        forced = [word for name in self.forced for word in ("-u", name)]
        bare = ["-nostdlib"] if self.relocatable else []
        arguments = [*forced, *self.first, *self._arguments(), *bare, *extra]
        if self.command.linker_value("o", "output"):
            arguments += ["-Xlinker", "-o", "-Xlinker", str(output)]
        program = compiler.command if launcher else compiler.words
        return self.workspace.run(
            [*program, *self.workspace.shortened([*arguments, "-o", str(output)])],
            step="link" if launcher else "trial link",
        )

    def assembled(self, text: str) -> Path:
        """Assembles the text, and returns the object's path."""
        folder = self.workspace.folder("assembled")
        (folder / "sycl-tool.s").write_bytes(os.fsencode(text + _NO_EXECUTABLE_STACK))
        command = [*self.workspace.compiler.words, "-c", str(folder / "sycl-tool.s")]
        self.workspace.run([*command, "-o", str(folder / "sycl-tool.o")]).check("the assembler")
        return folder / "sycl-tool.o"

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """Gives a temporary path that becomes the output on success.

        It has the output's name, which linkers may record.
        """
        output = Path(self.output)
        if files.is_stream(self.output):
            folder = self.workspace.folder("output")
        else:
            folder = output.with_name(f".{output.name[:200]}.sycl-tmp")
            folder.mkdir(exist_ok=True)
        try:
            yield folder / output.name
            self._mend_depfile()
            files.publish(folder / output.name, self.output)
            # The linker may name other files after its output, as with -Map=%.map.
            for other in () if files.is_stream(self.output) else list(folder.iterdir()):
                other.replace(output.with_name(other.name))
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def _mend_depfile(self) -> None:
        """Removes our temporary files from the depfile, or every build would link again."""
        path = self.command.linker_value("dependency-file")
        if os.path.isfile(path):
            read = [*depfile.linker_inputs(os.fsdecode(Path(path).read_bytes())), *self.replaced]
            scratch = str(self.workspace.scratch)
            lasting = [
                name for name in read if not name.startswith(scratch) and os.path.exists(name)
            ]
            lasting += filter(os.path.exists, [self.workspace.settings.stamp])
            files.write(path, depfile.render([depfile.quote(self.output)], lasting, lasting))


def with_visibility(visibility: str, names: Iterable[str]) -> str:
    """Returns assembly that narrows the visibility of symbols which other objects define."""
    # The assembler drops a weak symbol that nothing uses.
    lines = (f'.weak "{name}"\n.{visibility} "{name}"\n.quad "{name}"\n' for name in names)
    return '.section .sycl_visibility,"e"\n' + "".join(lines)

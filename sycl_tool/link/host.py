"""The user's own link command, run with additions and to another output."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from sycl_tool import files, process
from sycl_tool.cmdline.command import Command
from sycl_tool.formats import depfile
from sycl_tool.link import plain
from sycl_tool.toolchain import probe
from sycl_tool.workspace import Workspace


class HostLink:
    def __init__(self, workspace: Workspace, command: Command) -> None:
        self.workspace = workspace
        self.command = command
        self.output = command.link_output
        self._linker_names_output = bool(command.linker_value("o", "output"))
        # Host symbols whose members must come in because device code needs them.
        self.forced: list[str] = []
        words = command.linker_words()
        self.relocatable = "-r" in words or "--relocatable" in words
        self.static = command.has("-static", "-static-pie")
        self.makes_program = not (self.relocatable or self.static or command.has("-shared"))
        self.linker = command.value("--ld-path=") or command.value("-fuse-ld=")

    def likely_inputs(self) -> Iterator[str]:
        return plain.likely_inputs(self.command)

    @property
    def _arguments(self) -> list[str]:
        clang = probe.is_clang(self.workspace.compiler.words, self.workspace.cache)
        # Flags for the device compiler may be on the line even where -fsycl is not.
        # A -x would make sources of what we add.
        command = self.command.without("-o", "-x")
        return command.host_arguments(clang=clang, offloading=True)

    def run(self, extra: Sequence[str], output: Path, *, launcher: bool = True) -> process.Result:
        compiler = self.workspace.compiler
        forced = [word for name in self.forced for word in ("-u", name)]
        bare = ["-nostdlib"] * self.relocatable
        arguments = [*forced, *self._arguments, *bare, *extra]
        if self._linker_names_output:
            arguments += ["-Xlinker", "-o", "-Xlinker", str(output)]
        program = compiler.command if launcher else compiler.words
        return self.workspace.run(
            [*program, *self.workspace.shortened([*arguments, "-o", str(output)])]
        )

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """Becomes the output on success. It has the output's name, which linkers may record."""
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
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def _mend_depfile(self) -> None:
        """A temporary file in it would make every build link again."""
        path = self.command.linker_value("dependency-file")
        if os.path.isfile(path):
            read = depfile.linker_inputs(os.fsdecode(Path(path).read_bytes()))
            scratch = str(self.workspace.scratch)
            lasting = [
                name for name in read if not name.startswith(scratch) and os.path.exists(name)
            ]
            lasting += filter(os.path.exists, [self.workspace.settings.stamp])
            files.write(path, depfile.render([depfile.quote(self.output)], lasting, lasting))

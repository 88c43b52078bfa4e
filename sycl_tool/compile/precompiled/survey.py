"""What <sycl/sycl.hpp> reads and defines under one pass's options."""

import os
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from sycl_tool import cache, files
from sycl_tool.compile.passes.commands import Pass
from sycl_tool.formats import depfile
from sycl_tool.toolchain import probe
from sycl_tool.workspace import Workspace

_COMMENT = re.compile(rb"//[^\n]*|/\*.*?\*/", re.DOTALL)
_INCLUDE = re.compile(rb'include(?:_next)?[ \t(]*([<"])([^>"\n]+)[>"]')


class Survey:
    def __init__(
        self, workspace: Workspace, run: Pass, header: Path, macros: Sequence[str]
    ) -> None:
        self._workspace = workspace
        self.command = [*run.program, *run.options, *macros]
        name = cache.key("survey", run.identity, self.command)
        self.files: list[str]
        self.macros: dict[str, str]
        self.files, self.macros, stamp = workspace.cache.remember(
            name, lambda: self._take(run, header), lambda stored: stored[2] == _stamp(stored[0])
        )
        # Changes with the compiler, its options and every header.
        self.key = cache.key(name, stamp)

    def _take(self, run: Pass, header: Path) -> tuple[list[str], dict[str, str], str]:
        """A header that cannot be preprocessed has no files, and the real compile says why."""
        rule = self._workspace.folder("survey") / "rule"
        listing = run.depfile_options(rule, system_headers=True)
        command = [*self.command, *listing, "-w", "-E", "-dM", "-x", "c++", str(header)]
        result = self._workspace.run(command, own_includes=True)
        paths = [] if result.code else depfile.prerequisites(os.fsdecode(rule.read_bytes()))
        return paths, probe.parse_macros(result.output), _stamp(paths)

    @cached_property
    def words(self) -> set[str]:
        """Every name in the headers. A macro of another name cannot change them."""
        return set(self._text[0].split())

    def is_shadowed_in(self, folder: str) -> bool:
        """Whether one of the headers' includes would find a file in this folder."""
        try:
            present = set(os.listdir(folder))
        except OSError:
            return False
        included = (name for name in self._text[1] if name.partition("/")[0] in present)
        return any(os.path.isfile(os.path.join(folder, name)) for name in included)

    @cached_property
    def _text(self) -> tuple[str, list[str]]:
        return self._workspace.cache.remember(cache.key("text", _stamp(self.files)), self._read)

    def _read(self) -> tuple[str, list[str]]:
        words: set[bytes] = set()
        included = set()
        for path in map(Path, self.files):
            text = _COMMENT.sub(b" ", path.read_bytes())
            words.update(re.findall(rb"\w+", text))
            for opening, name in _INCLUDE.findall(text):
                if opening == b"<" or not os.path.exists(path.parent / os.fsdecode(name)):
                    included.add(os.fsdecode(name))
        return os.fsdecode(b" ".join(words)), sorted(included)


def _stamp(paths: Sequence[str]) -> str:
    return cache.key([files.stamp(path) for path in paths])

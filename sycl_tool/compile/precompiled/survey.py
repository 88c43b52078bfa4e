"""What <sycl/sycl.hpp> reads and defines under one pass's options."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from sycl_tool import cache, files
from sycl_tool.compile.passes.commands import Pass
from sycl_tool.formats import depfile
from sycl_tool.toolchain import probe
from sycl_tool.workspace import Workspace

_COMMENT = re.compile(rb"/(?:/.*|\*[^*]*\*+(?:[^*/][^*]*\*+)*/)")
# Ten times as fast as a regular expression, which a first compile would wait for.
_ONLY_WORDS = re.sub(rb"\W", b" ", bytes(range(256)))
_INCLUDE = re.compile(rb'include(?:_next)?[ \t(]*([<"])([^>"\n]+)[>"]')


@dataclass(frozen=True)
class Survey:
    command: list[str]
    # Changes with the compiler, its options and every header.
    key: str
    files: list[str]
    # The names of the macros that the headers define, and all names in them, between spaces.
    macro_names: str
    all_names: str
    # What the headers ask a search for.
    included: list[str]

    @classmethod
    def take(
        cls, workspace: Workspace, run: Pass, header: Path, macros: Sequence[str]
    ) -> "Survey | None":
        """None if the header cannot be preprocessed, and then the real compile says why."""
        command = [*run.program, *run.options, *macros]
        name = cache.key("survey", run.identity, command)
        stored = workspace.cache.remember(
            name, lambda: _take(workspace, run, command, header), _is_fresh
        )
        if not stored:
            return None
        key = cache.key(name, stored["content"])
        return cls(command, key, stored["files"], stored["macros"], *stored["text"])

    @cached_property
    def macros(self) -> set[str]:
        return set(self.macro_names.split())

    @cached_property
    def words(self) -> set[str]:
        """A macro of another name cannot change the headers."""
        values = " ".join(word for word in self.command if word.startswith("-D"))
        return {*self.all_names.split(), *re.findall(r"(?<![\w-])\w+", values)}

    def is_shadowed_in(self, folder: str) -> bool:
        """Whether one of the headers' includes would find a file in this folder."""
        try:
            present = set(os.listdir(folder))
        except OSError:
            return False
        included = (name for name in self.included if name.partition("/")[0] in present)
        return any(os.path.isfile(os.path.join(folder, name)) for name in included)


def _take(
    workspace: Workspace, run: Pass, command: list[str], header: Path
) -> dict[str, Any] | None:
    rule = workspace.folder("survey") / "rule"
    listing = run.kind.depfile_options(rule, system_headers=True)
    action = [*listing, "-w", "-E", "-dM", "-x", "c++", str(header)]
    result = workspace.run([*command, *action], own_includes=True)
    if result.code:
        return None
    paths = depfile.prerequisites(os.fsdecode(rule.read_bytes()))
    macros = probe.parse_macros(result.output)
    text = workspace.cache.remember(cache.key("text", _stamp(paths)), lambda: _read(paths))
    # A new header that shadows one of these changes the time of one of these folders.
    below = {"", *(str(parent) for name in text[1] for parent in Path(name).parents)}
    searched = (os.path.join(folder, name) for folder in run.folders for name in sorted(below))
    folders = list(filter(os.path.isdir, searched))
    return {
        "files": paths,
        "folders": folders,
        "macros": " ".join(macros),
        "text": text,
        "stamp": _stamp(paths + folders),
        "content": cache.key(_stamp(paths), sorted(macros.items())),
    }


def _is_fresh(stored: Any) -> bool:
    return bool(stored["stamp"] == _stamp(stored["files"] + stored["folders"]))


def _read(paths: Sequence[str]) -> tuple[str, list[str]]:
    words: set[bytes] = set()
    included = set()
    for path in map(Path, paths):
        text = _COMMENT.sub(b" ", path.read_bytes())
        words.update(text.translate(_ONLY_WORDS).split())
        for opening, name in _INCLUDE.findall(text):
            if opening == b"<" or not os.path.exists(path.parent / os.fsdecode(name)):
                included.add(os.fsdecode(name))
    return os.fsdecode(b" ".join(words)), sorted(included)


def _stamp(paths: Sequence[str]) -> str:
    return cache.key([files.stamp(path) for path in paths])

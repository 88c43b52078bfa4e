"""Preprocesses a prefix's text, optionally twice, to show what each reading produces."""

import os
from dataclasses import dataclass
from functools import cached_property

from sycl_tool import cache
from sycl_tool.compile.passes.commands import Pass
from sycl_tool.compile.precompiled import prelude
from sycl_tool.compile.precompiled.prefix import events_in
from sycl_tool.compile.precompiled.written import Written
from sycl_tool.formats import preprocessed
from sycl_tool.formats.preprocessed import File
from sycl_tool.workspace import Workspace

_END, _AGAIN = "__sycl_tool_end_of_prefix", "__sycl_tool_end_of_repeat"


@dataclass(frozen=True)
class Trace:
    tree: File
    size: int
    # The output for the same lines, read once more.
    second: str
    failed: bool

    @classmethod
    def of(cls, workspace: Workspace, run: Pass, written: Written, *, twice: bool) -> "Trace":
        again = written.undone + written.text if twice else ""
        doubled = written._replace(text=f"{written.text}{_END}\n{again}{_AGAIN}\n")
        action = ["-w", "-E", "-dD", "-dI", "-x", "c++"]
        result = doubled.run(workspace, run, action, "preprocess", workspace.folder("prefix"))
        first, _, second = result.output.partition(_END)
        tree = preprocessed.parse(first)
        return cls(tree, len(first), second.partition(_AGAIN)[0], bool(result.code))

    @cached_property
    def files(self) -> list[str]:
        return prelude.entered(self.tree, system_headers=True)

    @property
    def included(self) -> list[File]:
        """Returns the files that the prefix's text includes directly."""
        return [event.entered for event in events_in(self.tree, (), ()) if event.entered]

    @cached_property
    def macros(self) -> dict[str, str]:
        """Returns the last #define or #undef of each macro, apart from the command line's."""
        found: dict[str, str] = {}
        for text in self.tree.texts():
            found |= preprocessed.macro_changes(text.text) if text.is_source else {}
        return found

    @property
    def is_repeatable(self) -> bool:
        changed = preprocessed.macro_changes(self.second).items()
        is_same = all(self.macros.get(name, f"#undef {name}") == line for name, line in changed)
        return is_same and not preprocessed.has_code(self.second)

    @cached_property
    def digest(self) -> str:
        """Returns a digest of the preprocessed headers, without the prefix's own lines."""
        texts = (text.text for file in self.included for text in file.texts())
        return cache.digest(map(os.fsencode, texts))

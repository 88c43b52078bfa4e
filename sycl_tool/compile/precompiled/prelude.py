"""Has the preprocessor show what a source holds before it includes SYCL."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from sycl_tool.cmdline.command import words_of
from sycl_tool.compile.passes.commands import Pass
from sycl_tool.dpcpp.hooks import OVERLAY
from sycl_tool.formats import preprocessed
from sycl_tool.formats.preprocessed import File, Text
from sycl_tool.workspace import Workspace

# These headers stand in for SYCL's, and end the run.
STOP = OVERLAY / "stop"
_REACHED, _STOPPED = "__sycl_tool_reached", "__sycl_tool_stops_here"
# An attribute, a namespace or a header. The predefined macros are all in capitals.
_SYCL_IN_CODE = re.compile(r"sycl_(device|kernel|global|external)|__sycl_detail__|\bsycl ?::")
_SYCL_IN_SOURCE = re.compile(rb"SYCL_EXTERNAL|__SYCL_DEVICE_ONLY__|sycl[/.:]")


@dataclass(frozen=True)
class Prelude:
    run: Pass
    # The output of -E -dD -dI, up to where the source includes SYCL, or all of it.
    text: str
    includes_sycl: bool
    failed: bool
    # The output goes on, with SYCL's own header left out.
    later_text: str = ""
    messages: str = ""

    @classmethod
    def of(
        cls, workspace: Workspace, run: Pass, source: str, *, first: Sequence[str] = ()
    ) -> "Prelude":
        """Runs the preprocessor.

        `first` are options that come before the user's macros and includes.
        """
        arguments = [*stopping_at_sycl(run).options, *first, *words_of(run.preprocessor)]
        arguments += ["-w", "-E", "-dD", "-dI", "-D__SYCL_TOOL_GOES_ON"]
        command = [*run.program, *workspace.shortened([*arguments, "-x", "c++", source])]
        said = workspace.run(command, own_includes=True, step="preprocess")
        before, reached, later = said.output.partition(_REACHED)
        failed = bool(said.code) and not reached
        return cls(run, before, bool(reached), failed, later, said.messages)

    @cached_property
    def tree(self) -> File:
        return preprocessed.parse(self.text)

    def files(self, *, system_headers: bool) -> list[str]:
        return entered(self.tree, system_headers=system_headers)

    @property
    def whole_text(self) -> str:
        return self.text + self.later_text

    @cached_property
    def whole_tree(self) -> File:
        return preprocessed.parse(self.whole_text) if self.later_text else self.tree

    @property
    def user_files(self) -> list[str]:
        return [self.whole_tree.path, *entered(self.whole_tree, system_headers=False)]

    def project_files(self, own_folders: Sequence[str]) -> list[str]:
        """Returns the source and its headers, other than the toolchain's and the system's."""
        standard = tuple(f"{folder}/" for folder in (*own_folders, *self.run.folders))
        read = [self.whole_tree.path, *entered(self.whole_tree, system_headers=True)]
        return [path for path in read if not os.path.normpath(path).startswith(standard)]

    def mentions_sycl(self, wrappers: str) -> bool:
        """Says whether the preprocessed source has anything of SYCL.

        The headers below `wrappers` do not count, since they only declare device functions.
        """
        if self.includes_sycl:
            return True
        for file in self.tree.walk():
            if not file.path.startswith(("<", wrappers)):
                texts = (p.text for p in file.parts if isinstance(p, Text) and "sycl" in p.text)
                if any(_SYCL_IN_CODE.search(re.sub(r"(?m)^#.*", "", text)) for text in texts):
                    return True
            elif "/sycl/" in file.path and not _is_wrapper(file.path):
                return True
        return False


def entered(tree: File, *, system_headers: bool) -> list[str]:
    """Returns the headers that were read."""
    files = (f for f in tree.walk() if f is not tree and f.is_real)
    listed = (f.path.removeprefix("./") for f in files if system_headers or not f.is_system)
    return list(dict.fromkeys(listed))


def mention_sycl(paths: Iterable[str], wrappers: str) -> bool:
    """Says whether the text of these files mentions SYCL, also in branches that no pass took."""
    own = (path for path in paths if not path.startswith(wrappers) and os.path.isfile(path))
    return any(_SYCL_IN_SOURCE.search(Path(path).read_bytes()) for path in own)


def stopping_at_sycl(run: Pass) -> Pass:
    return run._replace(options=["-isystem", str(STOP), *run.options])


def has_stopped(messages: str) -> bool:
    return _STOPPED in messages


def _is_wrapper(path: str) -> bool:
    return "/stl_wrappers/" in path or "/__spirv/" in path or "defines" in os.path.basename(path)

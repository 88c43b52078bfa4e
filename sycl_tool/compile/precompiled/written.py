"""A prefix as a text of macros and includes, which a compiler can read without the source."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from sycl_tool import process
from sycl_tool.cmdline.command import Option, words_of
from sycl_tool.compile.passes.commands import Pass
from sycl_tool.compile.precompiled.prefix import Event
from sycl_tool.formats import preprocessed
from sycl_tool.workspace import Workspace

NAME = "__sycl_tool_prefix.hpp"
# g++ outgrows many large tables while it precompiles. This makes glibc give their memory back.
_SPARE_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(128 << 10)}


class Written(NamedTuple):
    # The user's -D, -I and -include options.
    options: list[str]
    text: str
    # The folder in which a quoted include is looked for first.
    root: str

    @classmethod
    def of(
        cls, events: Sequence[Event], options: Iterable[Option], root: str, verbatim: str
    ) -> "Written":
        """Returns the text and the options that reproduce a prefix's macros and includes.

        If `verbatim` is not empty, it is the source's own text, and replaces the events.
        """
        forced = [event.entered.path for event in events if event.entered and not event.text]
        # An -include that comes after the prefix's end is no part of it.
        words = words_of(
            o
            for o in options
            if o.name != "-include" or any(p.endswith(o.value.removeprefix("./")) for p in forced)
        )
        if verbatim:
            return cls(words, verbatim, root)
        lines = [
            _include(event, root) if event.included else event.text
            for event in events
            if event.text and (event.entered or not event.included)
        ]
        pragmas = [line.split()[-1] for line in lines if line.startswith("#pragma")]
        lines += ["#pragma GCC diagnostic pop"] * (pragmas.count("push") - pragmas.count("pop"))
        return cls(words, "".join(f"{line}\n" for line in lines), root)

    @property
    def undone(self) -> str:
        """Returns an #undef for each of its macros, since the source defines them again."""
        return "".join(f"#undef {name}\n" for name in preprocessed.macro_changes(self.text))

    def run(
        self, workspace: Workspace, run: Pass, action: Sequence[str], step: str, folder: Path
    ) -> process.Result:
        """Runs a pass on the text, which is kept in `folder`."""
        path = folder / "text"
        path.write_bytes(os.fsencode(self.text))
        with run.kind.as_source(path, os.path.join(self.root, NAME)) as (main, stdin):
            arguments = workspace.shortened([*run.options, *self.options, *action, *main])
            command = [*run.program, *arguments]
            return workspace.run(
                command, own_includes=True, step=step, stdin=stdin, variables=_SPARE_MEMORY
            )


def _include(event: Event, root: str) -> str:
    """Returns an include that finds the same file by the same path, from a file in `root`."""
    name, path = event.included or "", event.entered.path if event.entered else ""
    beside = os.path.join(os.path.dirname(event.place.file), name[1:-1])
    if name.startswith("<") or os.path.normpath(beside) != os.path.normpath(path):
        return f"#include {name}"
    if os.path.isabs(path) or not root:
        return f'#include "{path}"'
    is_below = path.startswith(root + "/")
    return f'#include "{path.removeprefix(root + "/")}"' if is_below else f"#include {name}"

"""Checks that a source takes the same branches once its prefix's macros are all defined.

The source is read from its first line after the precompiled header, so its own `#if` lines see
macros that, in the true order, come later.
"""

import os
import re
from collections.abc import Sequence

from sycl_tool import cache, files
from sycl_tool.cmdline.command import words_of
from sycl_tool.compile import diagnostics
from sycl_tool.compile.precompiled.checker import CheckedPrefix, PrefixChecker, RefusedError
from sycl_tool.compile.precompiled.prefix import Prefix, events_in
from sycl_tool.compile.precompiled.prelude import Prelude
from sycl_tool.formats.layouts import Place
from sycl_tool.formats.preprocessed import File, Text

_PUSHED_MACRO = re.compile(rb'push_macro *\( *\\?"(\w+)')


def require_same(checker: PrefixChecker, checked: CheckedPrefix) -> None:
    if checked.lines:
        return
    prefix = checker.prefix
    unfolded = prefix.unfolded(checked.files)
    paths = sorted({*prefix.open_files, *unfolded})
    texts = [_read_so_far(prefix, path) for path in paths]
    options = words_of(checker.run.preprocessor)
    name = cache.key("branches", checked.key, options, paths, cache.digest(texts))
    place = checker.workspace.cache.remember(
        name, lambda: _first_change(checker, checked, unfolded, texts) or ()
    )
    if place:
        cause = "this line would be read differently once the headers after it are precompiled"
        fix = "move it after the include of SYCL"
        raise RefusedError("order-matters", Place(*place), cause, fix)


def _read_so_far(prefix: Prefix, path: str) -> bytes:
    """Returns a header's whole text, or the source's text up to the prefix's end."""
    if path != prefix.tree.path:
        return files.contents(path)
    return b"\n".join(files.contents(path).split(b"\n")[: _last_line(prefix.tree)])


def _last_line(file: File) -> int:
    own = (part for part in file.parts if isinstance(part, Text) and part.path == file.path)
    return max((number for text in own for number, _ in text.lines()), default=0)


def _first_change(
    checker: PrefixChecker, checked: CheckedPrefix, unfolded: set[str], texts: Sequence[bytes]
) -> Place | None:
    """Returns the first place that preprocesses differently after the prefix, or None.

    It preprocesses the source again, with all of the prefix's macros defined in advance.
    """
    workspace, prefix = checker.workspace, checker.prefix
    macros = checker.macros_after(checked)
    path = workspace.folder("macros") / "macros.h"
    path.write_bytes(os.fsencode("".join(f"#undef {n}\n{line}\n" for n, line in macros.items())))
    again = Prelude.of(workspace, checker.run, checker.source, first=["-imacros", str(path)])

    wanted, opened = prefix.events(unfolded), {*prefix.open_files}
    last = wanted[-1]
    pushed = {os.fsdecode(name) for text in texts for name in _PUSHED_MACRO.findall(text)}
    ends = {file.path: _last_line(file) for file in prefix.tree.walk() if file.path in opened}
    for error in diagnostics.errors(again.messages):
        if error.file in unfolded or error.line < ends.get(error.file, 0):
            return Place(error.file, error.line, 0)
    # The preprocessor does not show a push. It can save another value only of a defined macro.
    lines = [*macros.values(), *(text.text for text in prefix.tree.texts())]
    for name in pushed.intersection(macros):
        if any(re.search(rf"#define {name}\b", line) for line in lines):
            return last.place
    if not last.text:
        return None  # The prefix ends on the command line, before any line of the source.
    known = {event[:2] for event in wanted}
    expected = (event for event in wanted if event.text and not event.included)
    for event in events_in(again.tree, opened, unfolded):
        if event[:2] == last[:2]:
            return next((missed.place for missed in expected), None)
        if event.included and event[:2] not in known:
            return event.place
        if event.text and not event.included and event[:2] != next(expected, last)[:2]:
            return event.place
    return last.place

"""Turns symbol names into C++."""

import re
from collections.abc import Iterable, Iterator, Sequence

from sycl_tool import process
from sycl_tool.errors import SyclToolError
from sycl_tool.formats import kernel_tags
from sycl_tool.toolchain import binutils

# Well under the kernel's limit for a command.
_BATCH_BYTES = 100_000
_UNLIMITED = "--no-recurse-limit"
_LAMBDA = re.compile(r"Ul.*?E\d*_")
# A template's parameter, or a substitution that only looks like one.
_PARAMETER = re.compile(r"S[0-9A-Z]*_|T(\d*)_")
# What `_other_spellings` has made of "T_" or "T0_" inside an identifier.
_RENAMED = re.compile(r"1%|2%(\d)")
_known: dict[str, str] = {}


def demangle(names: Iterable[str]) -> dict[str, str]:
    """Returns the C++ text of each name.

    A kernel's name is that of its type's `typeinfo`, and is shown as the type, with no tag.
    """
    wanted = {name: kernel_tags.as_written(name) for name in names}
    mangled = (name for name in wanted.values() if name.startswith("_Z") and name.isprintable())
    new = [name for name in mangled if name not in _known]
    _known.update(_filtered(new))
    unread = [name for name in new if _known[name] == name]
    spellings = {other: name for name in unread for other in _other_spellings(name)}
    for other, text in _filtered([*spellings]).items():
        if text != other:
            _known[spellings[other]] = _RENAMED.sub(r"T\1_", text).replace("%", "T")
    shown = {name: _known.get(plain, plain) for name, plain in wanted.items()}
    return {name: text.removeprefix("typeinfo name for ") for name, text in shown.items()}


def is_mangled(text: str) -> bool:
    """Says whether a name is still mangled, as when `demangle` could not read it."""
    return text.startswith("_Z")


def _other_spellings(name: str) -> Iterator[str]:
    """Yields forms of a name that c++filt may read where it cannot read the name, the best last."""
    # It gives up where one template's parameter stands for a lambda of another, three deep. A
    # class in the parameter's place takes as many letters, so an identifier with "T_" stays whole.
    as_classes = _PARAMETER.sub(lambda m: m[0] if m[1] is None else f"{len(m[1]) + 1}%{m[1]}", name)
    for form in (as_classes, name):
        yield form
        # It reads a lambda of the global namespace only as a nested name.
        for match in _LAMBDA.finditer(form):
            yield f"{form[: match.start()]}N{match[0]}E{form[match.end() :]}"


def _filtered(names: Sequence[str]) -> dict[str, str]:
    batches: list[list[str]] = []
    room = 0
    for name in names:
        if len(name) > room:
            batches.append([])
            room = _BATCH_BYTES
        batches[-1].append(name)
        room -= len(name) + 1
    found: dict[str, str] = {}
    for batch in batches:
        # From binutils 2.32, it refuses any name of over 1,024 characters without this option.
        command = [binutils.find("c++filt"), _UNLIMITED, *batch]
        result = process.run(command)
        if result.code and _UNLIMITED in result.messages:
            result = process.run([command[0], *batch])
        lines = result.check("c++filt").output.splitlines()
        if len(lines) != len(batch):
            raise SyclToolError(
                f"{command[0]} gave {len(lines)} lines for {len(batch)} names. "
                "Put the c++filt of GNU binutils first on PATH."
            )
        found.update(zip(batch, lines, strict=True))
    return found

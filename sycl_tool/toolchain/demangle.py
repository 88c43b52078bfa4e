"""Turns symbol names into C++."""

import re
from collections.abc import Iterable, Sequence

from sycl_tool import process
from sycl_tool.errors import SyclToolError
from sycl_tool.toolchain import binutils

# Well under the kernel's limit for a command.
_BATCH_BYTES = 100_000
_LAMBDA = re.compile(r"Ul.*?E\d*_")
_known: dict[str, str] = {}


def demangle(names: Iterable[str]) -> dict[str, str]:
    """Returns the C++ text of each name.

    A kernel's name is that of its type's `typeinfo`, and is shown as the type.
    """
    wanted = list(dict.fromkeys(names))
    new = [n for n in wanted if n not in _known and n.startswith("_Z") and n.isprintable()]
    _known.update(_filtered(new))
    # c++filt reads a lambda of the global namespace only as a nested name.
    nested = {
        f"{name[: match.start()]}N{match[0]}E{name[match.end() :]}": name
        for name in new
        if _known[name] == name
        for match in _LAMBDA.finditer(name)
    }
    _known.update(
        {nested[name]: text for name, text in _filtered([*nested]).items() if text != name}
    )
    return {name: _known.get(name, name).removeprefix("typeinfo name for ") for name in wanted}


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
        # Without its limit on recursion, which refuses any name of over 1,024 characters.
        command = [binutils.find("c++filt"), "--no-recurse-limit", *batch]
        lines = process.run(command).check("c++filt").output.splitlines()
        if len(lines) != len(batch):
            raise SyclToolError(
                f"{command[0]} gave {len(lines)} lines for {len(batch)} names. "
                "Put the c++filt of GNU binutils first on PATH."
            )
        found.update(zip(batch, lines, strict=True))
    return found

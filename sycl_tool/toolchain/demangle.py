"""Turns symbol names into C++."""

from collections.abc import Iterable

from sycl_tool import process

_BATCH = 200


def demangle(names: Iterable[str]) -> dict[str, str]:
    """A kernel's name is that of its type's `typeinfo`, and is shown as the type."""
    wanted = list(dict.fromkeys(names))
    found = dict(zip(wanted, wanted, strict=True))
    mangled = [name for name in wanted if name.startswith("_Z") and name.isprintable()]
    for start in range(0, len(mangled), _BATCH):
        batch = mangled[start : start + _BATCH]
        lines = process.run(["c++filt", *batch]).check("c++filt").output.splitlines()
        found.update(zip(batch, lines, strict=False))
    return {name: text.removeprefix("typeinfo name for ") for name, text in found.items()}

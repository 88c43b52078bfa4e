"""Joins the two symbols that g++ and DPC++ can give one function.

They mangle an expression in a template's signature differently, such as is_integral<T>::value.
"""

import re
from collections import defaultdict

from sycl_tool.formats import elf, inputs
from sycl_tool.formats.fat import Binary
from sycl_tool.link.plain_link import may_hold_device_code
from sycl_tool.link.selection import Selection
from sycl_tool.toolchain.demangle import demangle

# A function template with a qualified name in an expression, a decltype, or a dependent parameter.
_AT_RISK = re.compile(r"_Z(?!T|G)\w*I\w*(?:sr|D[Tt]|Tn|enable_if)\w*")


def find(selection: Selection) -> dict[str, str]:
    """Returns each function that no input defines, with the symbol that means the same."""
    needed: set[str] = set()
    defined: set[str] = set()
    for path in filter(may_hold_device_code, selection.read):
        for item in inputs.open_inputs(path):
            if item.view.head(len(elf.MAGIC_64)) == elf.MAGIC_64:
                binary = Binary.open(item)
                needed.update(filter(_AT_RISK.fullmatch, binary.host_needs))
                names = (*binary.host_definitions, *binary.dynamic_definitions)
                defined.update(filter(_AT_RISK.fullmatch, names))
    if not (missing := needed - defined):
        return {}
    meaning = demangle(missing | defined)
    spellings = defaultdict(list)
    for name in defined:
        spellings[meaning[name]].append(name)
    twins = {}
    for name in sorted(missing):
        if len(spellings[meaning[name]]) == 1:
            twins[name] = spellings[meaning[name]][0]
    return twins


def jumps(twins: dict[str, str]) -> str:
    """Returns assembly that defines each missing symbol. Its twin may be a shared library's."""
    lines = [".text"]
    for name, twin in twins.items():
        lines += [f".weak {name}", f".hidden {name}", f".type {name},@function"]
        lines.append(f"{name}: jmp {twin}@PLT")
    return "\n".join(lines) + "\n"

"""Kernels' names, which are the mangled names of the types that name them."""

import re
import string
from collections.abc import Iterable, Iterator

from sycl_tool.formats import kernel_tags
from sycl_tool.formats.kernel_tags import TYPE_NAME
from sycl_tool.formats.parts import FREE_FUNCTION

_ANONYMOUS = "12_GLOBAL__N_1"
# The parts of a mangled name that can hold letters which are no part of its structure.
_NUMBERED = re.compile(r"L[a-z]n?\d+E|[ST][0-9A-Z]*_|A\d+_|(\d+)")


def hashed(name: str) -> int:
    """Returns the hash that include/sycl_tool/hash.hpp computes."""
    value, letters = 0, name.encode(errors="surrogateescape")
    for at in range(0, len(letters), 8):
        word = int.from_bytes(letters[at : at + 8], "little")
        value = (value ^ word) * 0x9E3779B97F4A7C15 % 2**64
        value ^= value >> 32
    return value


def _structure(name: str) -> str:
    """Returns a mangled name without its identifiers."""
    structure, position = "", len(TYPE_NAME)
    while match := _NUMBERED.search(name, position):
        structure += name[position : match.start()]
        position = match.end()
        # A number after E, and before _, counts lambdas.
        is_count = structure.endswith("E") and name[position:].startswith(("_E", "_cl"))
        if match[1] and not is_count and position + int(match[1]) <= len(name):
            position += int(match[1])
    return structure + name[position:]


def is_file_local(name: str) -> bool:
    """Says whether another file may give a different kernel this name."""
    if not name.startswith(TYPE_NAME):
        return FREE_FUNCTION in name and bool(re.search(r"_GLOBAL__N_1|^_Z(N.*)?L\d|\$_", name))
    structure = _structure(name)
    in_static_function = re.search(r"Z(N[A-Z]*)?L", structure)
    # A lambda outside any function is numbered within its file, unless it belongs to a member.
    outside_functions = structure.count("Ul") - structure.count("MUl") > structure.count("Z")
    return bool(_ANONYMOUS in name or "$_" in name or in_static_function or outside_functions)


def of_argument(mangled: str, earlier: int) -> Iterator[str]:
    """Yields what a kernel's name may be, whose type was mangled after `earlier` other names.

    A number before an E is the value of an enumerator, or the length of a name such as Edge. Only a
    demangler can tell, so there is a reading for each choice, the likeliest first.
    """
    pending = [(TYPE_NAME, 0)]
    while pending:
        name, position = pending.pop()
        if not (match := _NUMBERED.search(mangled, position)):
            yield name + mangled[position:]
            continue
        name += mangled[position : match.start()]
        if match[0].startswith("S"):
            index = (int(match[0][1:-1], 36) + 1 if match[0] != "S_" else 0) - earlier
            pending.append((f"{name}S{_base_36(index - 1) if index > 0 else ''}_", match.end()))
            continue
        ends = [match.end() + int(match[1] or 0)]
        if match[1] and mangled.startswith("E", match.end()):
            is_word = mangled[match.end() + 1 : match.end() + 2].islower()
            ends.insert(0 if is_word else 1, match.end())
        pending += [(name + mangled[match.start() : end], end) for end in ends]


def _base_36(number: int) -> str:
    digit = (string.digits + string.ascii_uppercase)[number % 36]
    return _base_36(number // 36) + digit if number >= 36 else digit


def function_of(kernel: str) -> str:
    """Returns the host symbol of a free function's kernel."""
    shortened = re.sub(
        rf"\d+(?={FREE_FUNCTION})", lambda m: str(int(m[0]) - len(FREE_FUNCTION)), kernel
    )
    return shortened.replace(FREE_FUNCTION, "", 1)


def is_built_in(symbol: str) -> bool:
    """Says whether a device symbol is DPC++'s or a back end's to define."""
    return "__spirv_" in symbol or symbol.startswith(
        ("__devicelib_", "__itt_", "__kmpc_", "__nvvm_")
    )


def made_unique(names: Iterable[str], digest: str) -> dict[str, str]:
    """Returns a new name for each file-local kernel."""
    return {name: kernel_tags.for_file(name, digest) for name in names if is_file_local(name)}

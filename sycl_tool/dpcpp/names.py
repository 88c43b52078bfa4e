"""Kernels' names, which are the mangled names of the types that name them."""

import re
import string
from collections.abc import Iterable

from sycl_tool.formats.parts import FREE_FUNCTION

ANONYMOUS = "12_GLOBAL__N_1"
_PREFIX = "_ZTS"
# The parts of a mangled name that can hold letters which are no part of its structure.
_NUMBERED = re.compile(r"L[a-z]n?\d+E|[ST][0-9A-Z]*_|A\d+_|(\d+)")
_LIBRARY_WORDS = ("sycl", "_V1", "detail")
_SALT_LENGTH = 11


def hashed(name: str) -> int:
    """Returns the FNV-1a hash, as include/sycl_tool/hash.hpp computes it."""
    value = 14695981039346656037
    for byte in name.encode(errors="surrogateescape"):
        value = (value ^ byte) * 1099511628211 % 2**64
    return value


def _split(name: str) -> tuple[str, list[str]]:
    """Returns a mangled name's structure without identifiers, and then its identifiers."""
    structure, identifiers, position = "", [], len(_PREFIX)
    while match := _NUMBERED.search(name, position):
        structure += name[position : match.start()]
        position = match.end()
        # A number after E, and before _, counts lambdas.
        is_count = structure.endswith("E") and name[position:].startswith(("_E", "_cl"))
        if match[1] and not is_count and position + int(match[1]) <= len(name):
            identifiers.append(name[position : position + int(match[1])])
            position += int(match[1])
    return structure + name[position:], identifiers


def is_file_local(name: str) -> bool:
    """Says whether another file may give a different kernel this name."""
    if not name.startswith(_PREFIX):
        return FREE_FUNCTION in name and bool(re.search(r"_GLOBAL__N_1|^_Z(N.*)?L\d|\$_", name))
    structure = _split(name)[0]
    in_static_function = re.search(r"Z(N[A-Z]*)?L", structure)
    # A lambda outside any function is numbered within its file, unless it belongs to a member.
    outside_functions = structure.count("Ul") - structure.count("MUl") > structure.count("Z")
    return bool(ANONYMOUS in name or "$_" in name or in_static_function or outside_functions)


def of_argument(mangled: str, earlier: int) -> str:
    """Returns the name of a kernel type that was mangled after `earlier` substitutable names."""
    name, position = _PREFIX, 0
    while match := _NUMBERED.search(mangled, position):
        end = match.end() + int(match[1] or 0)
        token = mangled[match.start() : end]
        if token.startswith("S"):
            index = (int(token[1:-1], 36) + 1 if token != "S_" else 0) - earlier
            token = f"S{_base_36(index - 1) if index > 0 else ''}_"
        name, position = name + mangled[position : match.start()] + token, end
    return name + mangled[position:]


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


def made_unique(names: Iterable[str], salt: str) -> dict[str, str]:
    """Returns a new name for each file-local kernel, as long as the old one.

    The run time knows kernels by name alone.
    """
    return {name: _unique(name, salt) for name in names if is_file_local(name)}


def _unique(name: str, salt: str) -> str:
    if not name.startswith(_PREFIX):
        # The run time knows a free function by its mark.
        room = len(name.encode(errors="surrogateescape"))
        return f"{FREE_FUNCTION}{hashed(salt + name):016x}".ljust(room, "_")[:room]
    if ANONYMOUS in name:
        return name.replace(ANONYMOUS, f"12_{salt[:_SALT_LENGTH]}")
    room = len(name.encode(errors="surrogateescape")) - len(_PREFIX)
    room -= len(str(room - 1))
    words = (word for word in _split(name)[1] if word not in _LIBRARY_WORDS)
    readable = re.sub(r"\W", "_", "_".join(words), flags=re.ASCII) + "_"
    number, letters = hashed(salt + name), ""
    for _ in range(_SALT_LENGTH):
        number, digit = divmod(number, len(string.ascii_letters))
        letters += string.ascii_letters[digit]
    identifier = (readable[: max(0, room - _SALT_LENGTH)] + letters).ljust(room, "_")[:room]
    return f"{_PREFIX}{room}{identifier}".ljust(len(name.encode(errors="surrogateescape")), "_")

"""Refuses at link time what would go wrong at run time."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from sycl_tool.dpcpp import names
from sycl_tool.errors import SyclToolError, shortened
from sycl_tool.formats import finished_images, notes
from sycl_tool.formats.fat import Binary
from sycl_tool.formats.parts import FREE_FUNCTION, Part
from sycl_tool.formats.symbols import Linkage, Role
from sycl_tool.formats.target import SYCL, Target
from sycl_tool.link.selection import Selection
from sycl_tool.toolchain.demangle import demangle

_MOST_LINES = 12
_KERNEL_OBJECT = "_ZTVN4sycl3_V16detail10HostKernel"
_LOCAL_NAME = re.compile(r"_ZTSZ.*E(\d+[A-Za-z_]\w*)")


class Held(NamedTuple):
    part: Part
    binary: Binary


def undefined_variables(parts: Sequence[Part]) -> list[str]:
    """Returns the device variables that nothing defines, since the device link warns only of
    functions.

    Reserved names belong to the back ends.
    """
    defined = {name for part in parts for name in part.defines}
    undefined = []
    for part in parts:
        for symbol in part.symbols:
            is_variable = symbol.role in (Role.VARIABLE, Role.CONSTANT)
            if not is_variable or symbol.binding is not Linkage.UNDEFINED:
                continue
            if symbol.name not in defined and not symbol.name.startswith(("__", "_ZTV", "_ZTI")):
                undefined.append(symbol.name)
    return undefined


def refuse_undefined(undefined: Iterable[str], parts: Sequence[Part], selection: Selection) -> None:
    lines = []
    for name, shown in demangle(undefined).items():
        callers = _callers(name, parts)
        target = callers[0].target
        users = ", ".join(dict.fromkeys(part.origin for part in callers))
        lines.append(
            f"nothing defines {shortened(shown)} for {target.name}; device code in "
            f"{shortened(users)} uses it. {_how_to_define(name, target, selection)}"
        )
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [f"{len(lines) - _MOST_LINES} more are undefined."]
    if lines:
        raise SyclToolError("\n".join(lines))


def _callers(name: str, parts: Sequence[Part]) -> Sequence[Part]:
    if by_symbol := [part for part in parts if name in part.needs]:
        return by_symbol
    # A host linker names the function as C++.
    return [part for part in parts if name in demangle(part.needs).values()] or parts


def _how_to_define(name: str, target: Target, selection: Selection) -> str:
    for binary in selection.taken + selection.spare:
        for part in binary.parts:
            if name in part.defines:
                return (
                    f"{part.origin} has it for {part.target.name} only. "
                    "Compile both for one target."
                )
    for library in selection.shared:
        if name in library.listed_device_symbols:
            return (
                f"{library.label} has it, but not its device code. Link that library with sycl-c++."
            )
    if target.language == SYCL:
        return "Define it with SYCL_EXTERNAL in a file compiled as SYCL, and link that file."
    return "Define it under `omp declare target`, and link that file."


def refuse_unless_inline(name: str, first: Held, second: Held) -> None:
    """Refuses two kernels of one name, with different code, that no link can rename.

    One inline kernel also has different code under different options, so that is let through.
    """
    ours, theirs = _identity(name, first.part), _identity(name, second.part)
    if ours and theirs:
        is_inline = ours == theirs
    else:
        is_inline = not _is_file_local(name) and _share_host_code(first.binary, second.binary)
    if not is_inline and first.part.target == second.part.target:
        raise _clash(name, first.part.origin, second.part.origin)


def refuse_library_namesake(name: str, held: Held, libraries: Sequence[Binary]) -> None:
    """Refuses a kernel that no link can rename, if a library has another of its name."""
    if not (ours := _identity(name, held.part)):
        return
    for library in libraries:
        if name in finished_images.tagged_kernels(library):
            continue
        for note in library.notes:
            theirs = note.kernels.get(notes.digest(name))
            if theirs and (theirs[0] != ours[0] or _is_only_definition(name, held.binary)):
                raise _clash(name, held.part.origin, library.label)


def refuse_lost_queries(asked: Mapping[str, Binary], libraries: Sequence[Binary]) -> None:
    """Refuses host code that asks for a library's kernel by a name which that no longer has."""
    for library in libraries if asked else ():
        for name in sorted(finished_images.tagged_kernels(library).intersection(asked)):
            raise SyclToolError(
                f"{asked[name].label} asks for the kernel {shortened(demangle([name])[name])}, "
                f"which {library.label} has under a name of its own. Compile that file with this "
                "sycl-tool, whose objects find such kernels."
            )


def _is_only_definition(kernel: str, holder: Binary) -> bool:
    """Says whether a kernel is a free function that is not inline, and so cannot be the same as a
    library's.
    """
    if FREE_FUNCTION not in kernel:
        return False
    function = names.function_of(kernel)
    return any(s.name == function and s.defined and not s.weak for s in holder.host_symbols)


def _identity(name: str, part: Part) -> tuple[str, str] | None:
    return part.note.kernels.get(notes.digest(name)) if part.note else None


def _is_file_local(name: str) -> bool:
    return "_GLOBAL__N_" in name or name.startswith("_ZTSZL")


def _share_host_code(first: Binary, second: Binary) -> bool:
    """Says whether two objects share host symbols.

    In objects without our note, that is the sign of one inline function.
    """
    return first is second or bool(_weak(first, _KERNEL_OBJECT) & _weak(second, _KERNEL_OBJECT))


def _weak(binary: Binary, containing: str) -> set[str]:
    weak = (symbol.name for symbol in binary.host_symbols if symbol.defined and symbol.weak)
    return {name for name in weak if containing in name}


def refuse_merged_host_code(selection: Selection) -> None:
    """Refuses kernel names that the host linker would merge.

    To a bare driver's host pass, the `class Fill` of two functions is one class.
    """
    namesakes: dict[str, dict[str, Binary]] = defaultdict(dict)
    for binary in selection.taken:
        for part in binary.parts:
            for name in () if part.note else part.kernels:
                if local := _LOCAL_NAME.fullmatch(name):
                    namesakes[local[1]].setdefault(name, binary)
    for ending, kernels in namesakes.items():
        for (name, first), (_, second) in combinations(kernels.items(), 2):
            merged = _weak(first, f"I{ending}E") & _weak(second, f"I{ending}E")
            if first is not second and any(symbol.startswith("_ZN4sycl") for symbol in merged):
                raise _clash(name, first.label, second.label)


def _clash(name: str, first: str, second: str) -> SyclToolError:
    return SyclToolError(
        f"two different kernels are named {shortened(demangle([name])[name])}, in {first} and "
        f"in {second}, so one would run in place of the other. Rename one of them, or "
        "compile them with this sycl-tool, which then tells them apart."
    )

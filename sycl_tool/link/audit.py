"""Refuses at link time what would go wrong at run time."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations

from sycl_tool.dpcpp import names
from sycl_tool.errors import SyclToolError, shortened
from sycl_tool.formats import bitcode, notes
from sycl_tool.formats.fat import Binary
from sycl_tool.formats.fingerprint import Fingerprints
from sycl_tool.formats.inputs import reading
from sycl_tool.formats.parts import BITCODE, FREE_FUNCTION, Part
from sycl_tool.formats.symbols import Linkage, Role
from sycl_tool.formats.target import SYCL
from sycl_tool.link.selection import Selection
from sycl_tool.toolchain.demangle import demangle

_MOST_LINES = 12
_KERNEL_OBJECT = "_ZTVN4sycl3_V16detail10HostKernel"
_LOCAL_NAME = re.compile(r"_ZTSZ.*E(\d+[A-Za-z_]\w*)")


def undefined_variables(parts: Sequence[Part]) -> list[str]:
    """Returns the device variables that nothing defines, since the device link warns only of
    functions.

    Reserved names belong to the back ends.
    """
    defined = {name for part in parts for name in part.defines}
    return [
        symbol.name
        for part in parts
        for symbol in part.symbols
        if symbol.binding is Linkage.UNDEFINED
        and symbol.role in (Role.VARIABLE, Role.CONSTANT)
        and symbol.name not in defined
        and not symbol.name.startswith(("__", "_ZTV", "_ZTI"))
    ]


def refuse_undefined(undefined: Iterable[str], parts: Sequence[Part], selection: Selection) -> None:
    lines = []
    for name, shown in demangle(undefined).items():
        callers = [part for part in parts if name in part.needs]
        # A host linker names the function as C++.
        callers = callers or [p for p in parts if name in demangle(p.needs).values()] or [*parts]
        target = callers[0].target
        users = ", ".join(dict.fromkeys(part.origin for part in callers))
        everything = (p for binary in selection.taken + selection.spare for p in binary.parts)
        if other := next((p for p in everything if name in p.defines), None):
            fix = (
                f"{other.origin} has it for {other.target.name} only. Compile both for one target."
            )
        elif library := next(
            (b for b in selection.shared if name in b.listed_device_symbols), None
        ):
            fix = (
                f"{library.label} has it, but not its device code. Link that library with sycl-c++."
            )
        elif target.language == SYCL:
            fix = "Define it with SYCL_EXTERNAL in a file compiled as SYCL, and link that file."
        else:
            fix = "Define it under `omp declare target`, and link that file."
        lines.append(
            f"nothing defines {shortened(shown)} for {target.name}; device code in "
            f"{shortened(users)} uses it. {fix}"
        )
    if lines:
        more = [f"{len(lines) - _MOST_LINES} more are undefined."] * (len(lines) > _MOST_LINES)
        raise SyclToolError("\n".join(lines[:_MOST_LINES] + more))


def refuse_name_clashes(selection: Selection) -> None:
    """Refuses two different kernels of one name.

    The run time finds a kernel by its name alone, across all libraries of a program.
    """
    holders: dict[str, list[tuple[Part, Binary]]] = defaultdict(list)
    for binary in selection.taken:
        for part in binary.parts:
            for name in part.kernels if part.target.language == SYCL else ():
                holders[name].append((part, binary))
    in_libraries = {
        digest: (place, library)
        for library in selection.shared
        for note in library.notes
        for digest, (place, _) in note.kernels.items()
    }
    for name, ((first, holder), *others) in holders.items():
        for part, binary in others:
            if _differ(name, first, part, holder, binary):
                raise _clash(name, first.origin, part.origin)
        ours = _identity(name, first)
        place, library = in_libraries.get(notes.digest(name), ("", None))
        if ours and library and (ours[0] != place or _is_only_definition(name, holder)):
            raise _clash(name, first.origin, library.label)
    _refuse_merged_host_code(holders)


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


def _differ(name: str, first: Part, second: Part, holder: Binary, other: Binary) -> bool:
    ours, theirs = _identity(name, first), _identity(name, second)
    if ours and theirs:
        if ours == theirs or ours[0] != theirs[0]:
            return ours != theirs
    elif not _is_file_local(name) and _share_host_code(holder, other):
        return False
    comparable = first.target == second.target and first.encoding == second.encoding == BITCODE
    return comparable and _fingerprint(name, first) != _fingerprint(name, second)


def _is_file_local(name: str) -> bool:
    return "_GLOBAL__N_" in name or name.startswith("_ZTSZL")


def _share_host_code(first: Binary, second: Binary) -> bool:
    """Says whether two objects share host symbols.

    In objects without our note, that is the sign of one inline function.
    """
    return first is second or bool(_weak(first, _KERNEL_OBJECT) & _weak(second, _KERNEL_OBJECT))


def _fingerprint(name: str, part: Part) -> str:
    with reading(part.origin):
        return Fingerprints(bitcode.Module(part.data)).of(name)


def _weak(binary: Binary, containing: str) -> set[str]:
    return {s.name for s in binary.host_symbols if s.defined and s.weak and containing in s.name}


def _refuse_merged_host_code(holders: dict[str, list[tuple[Part, Binary]]]) -> None:
    """Refuses kernel names that the host linker would merge.

    To a bare driver's host pass, the `class Fill` of two functions is one class.
    """
    namesakes = defaultdict(list)
    for name, ((part, binary), *_) in holders.items():
        if not part.note and (local := _LOCAL_NAME.fullmatch(name)):
            namesakes[local[1]].append((name, binary))
    for ending, kernels in namesakes.items():
        for (name, first), (_, second) in combinations(kernels, 2):
            merged = _weak(first, f"I{ending}E") & _weak(second, f"I{ending}E")
            if first is not second and any(symbol.startswith("_ZN4sycl") for symbol in merged):
                raise _clash(name, first.label, second.label)


def _clash(name: str, first: str, second: str) -> SyclToolError:
    return SyclToolError(
        f"two different kernels are named {shortened(demangle([name])[name])}, in {first} and "
        f"in {second}, so one would run in place of the other. Rename one of them."
    )

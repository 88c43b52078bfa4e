"""Reads the integration header that a device pass writes, and writes the host pass's from it."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sycl_tool.dpcpp import keys, names
from sycl_tool.errors import FormatError
from sycl_tool.formats.layouts import Place

# How diagnostics and debug information name what we generate.
GENERATED = "<sycl integration>"
_PREAMBLE = f'#pragma GCC system_header\n#line 1 "{GENERATED}"\n'
# Not by -Wno-attributes=, which g++ 12 forgets when it loads a precompiled header.
_IGNORED_ATTRIBUTES = """#if __GNUC__ >= 12 && !defined(__clang__)
#pragma GCC diagnostic ignored_attributes "sycl::,intel::,cl::,clang::,__sycl_detail__::"
#endif
"""
# Device code that was ported from CUDA is full of this hint, and the host never runs that code.
_ASSUME = """#if !defined(__clang__) && !defined(__builtin_assume)
#define __builtin_assume(condition) ((void)sizeof(!(condition)))
#endif
"""
_UNKNOWN_FORM = "DPC++'s integration header has an unknown form"
_DETAIL = "namespace sycl {{ inline namespace _V1 {{ namespace detail {{\n{}}}}}}}\n"
_INFO = re.compile(r"^template <> struct KernelInfo(Data)?<(.*)> \{\n((?:.*\n)+?)\};\n", re.M)
_GETTER = re.compile(r"(?:get|is)(\w+)\(\) \{\s*(?:#ifndef NDEBUG\s*)?return \"?(.*?)\"?;")
_DEBUG_ONLY = re.compile(r"#ifndef NDEBUG\n.*\n#else\n(.*\n)#endif\n")
_ALL_NAMES = re.compile(r"static constexpr\s+const char\* const kernel_names\[\] = \{.*?\};", re.S)
_DECLARATION = re.compile(r"^(class|struct) (\w+);$", re.MULTILINE)
_ONLY_FOR_FREE_FUNCTIONS = re.compile(r"#include <sycl/.*(free_function_traits|/access)\.hpp>\n")


class Kernel(NamedTuple):
    name: str
    # The type that names it, as C++. Empty if that is its object's type, which a key finds.
    spelling: str
    # Of its object.
    size: int
    esimd: bool
    place: Place
    info: str


class Piece(NamedTuple):
    """Bytes of a kernel's object that the device expects at another offset."""

    host: int
    device: int
    size: int


class Arrangement(NamedTuple):
    size: int
    pieces: tuple[Piece, ...]


class Binding(NamedTuple):
    """What a host pass must be told beyond DPC++'s header. Kernels go by their first names."""

    keys: dict[int, str]
    arrangements: dict[str, Arrangement]


class Integration(NamedTuple):
    header: str
    footer: str
    kernels: list[Kernel]
    # The kernels that have another name in the device code.
    renamed: dict[str, str]

    @property
    def has_free_functions(self) -> bool:
        return "FreeFunctionInfoData" in self.header

    def final_name(self, name: str) -> str:
        return self.renamed.get(name, name)


NOTHING = Integration("", "", [], {})


def kernels(header: str, in_device_code: Sequence[str]) -> list[Kernel]:
    found = []
    try:
        for is_data, argument, info in _INFO.findall(header):
            got = dict(_GETTER.findall(info))
            place = Place(got["FileName"], int(got["LineNumber"]), int(got["ColumnNumber"]))
            spelling = "" if is_data else argument
            size, esimd = int(got["KernelSize"]), got["ESIMD"] != "0"
            found.append(Kernel(got["Name"], spelling, size, esimd, place, info))
    except (KeyError, ValueError):
        raise FormatError(_UNKNOWN_FORM) from None
    # Free functions are not described as the others are.
    wanted = {name for name in in_device_code if name.startswith("_ZTS")}
    if not wanted <= {kernel.name for kernel in found}:
        raise FormatError(_UNKNOWN_FORM)
    return found


def unhooked_header(code: Integration) -> str:
    """For DPC++'s own host pass, where our hooks do not fit."""
    return _PREAMBLE + _localized(code.header, code)


def host_header(code: Integration, binding: Binding, shown: Mapping[str, str], tag: str) -> str:
    """`shown` has each name demangled, and `tag` is this file's own."""
    text = _INFO.sub("", code.header)
    if not code.has_free_functions:
        # They bring in the standard library, ahead of any macro that the source defines for it.
        text = _ONLY_FOR_FREE_FUNCTIONS.sub("", text)
        # Without this list, a name in the object means that something launches that kernel.
        text = _ALL_NAMES.sub("", text)
    declared = {name: keyword for keyword, name in _DECLARATION.findall(text)}
    local = {name: shown[name] for name in shown if names.is_in_function(name)}
    text = _DECLARATION.sub(lambda match: _tagged(match[1], match[2], local, tag), text)
    infos = {kernel.name: kernel.info for kernel in code.kernels}
    specializations = ""
    for index, kernel in enumerate(kernel for kernel in code.kernels if kernel.spelling):
        # Out here, where SYCL's own `dot` or `stream` hides nothing.
        text += f"using __sycl_tool_name{index} = {_elaborated(kernel.spelling, declared)};\n"
        specializations += _specialization(f"KernelInfo<__sycl_tool_name{index}>", kernel.info)
    for key, name in sorted(binding.keys.items()):
        # SYCL shows no line for these, and without one the header outlasts more edits.
        info = _DEBUG_ONLY.sub(r"\1", infos[name])
        specializations += _specialization(f"KernelInfoData<{keys.spelled(key)}>", info)
    if specializations:
        text += _DETAIL.format(specializations)
    for name, arrangement in sorted(binding.arrangements.items()):
        text += _arranged(code.final_name(name), arrangement)
    return _PREAMBLE + _IGNORED_ATTRIBUTES + _ASSUME + _localized(text, code)


def host_footer(code: Integration) -> str:
    has_content = re.search(r"^(?!#include)\S", code.footer, re.MULTILINE)
    return _PREAMBLE + _localized(code.footer, code) if has_content else ""


def _specialization(head: str, info: str) -> str:
    return f"template <> struct {head} {{\n{info}}};\n"


def _arranged(name: str, arrangement: Arrangement) -> str:
    pieces: Sequence[Piece] = arrangement.pieces or [Piece(0, 0, 0)]
    listed = ", ".join(f"{{{p.host}, {p.device}, {p.size}}}" for p in pieces)
    return (
        f"template <> struct __sycl_tool::arrangement<{names.hashed(name)}ULL> {{\n"
        f"  static constexpr unsigned size = {arrangement.size};\n"
        f"  static constexpr piece pieces[] = {{{listed}}};\n}};\n"
    )


def _tagged(keyword: str, name: str, local: Mapping[str, str], tag: str) -> str:
    """The header declares a function's `class Fill` globally, where another file's would merge."""
    is_in_function = any(
        f"E{len(name)}{name}" in mangled and not re.search(rf"(?<![\w:]){name}\b", text)
        for mangled, text in local.items()
    )
    if is_in_function:
        return f'{keyword} __attribute__((abi_tag("u{tag}"))) {name};'
    return f"{keyword} {name};"


def _elaborated(spelling: str, declared: Mapping[str, str]) -> str:
    """`class exp` must not mean the function that <cmath> has declared by then."""

    def elaborate(match: re.Match[str]) -> str:
        return f"{declared[match[1]]} ::{match[1]}" if match[1] in declared else match[0]

    return re.sub(r"(?<![\w:'])(?<!class )(?<!struct )(?:::)?(\w+)\b(?!::|<)", elaborate, spelling)


def _localized(text: str, code: Integration) -> str:
    """Inlined, one file's kernel accessors cannot be swapped for another's by the linker."""
    for old, new in code.renamed.items():
        text = text.replace(f'"{old}"', f'"{new}"')
    return text.replace("  __SYCL_DLL_LOCAL\n", "  __attribute__((always_inline))\n")

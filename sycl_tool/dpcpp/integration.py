"""Reads the integration header that the device pass writes, and adapts it to the host compiler."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from sycl_tool.dpcpp import layout
from sycl_tool.dpcpp.layout import Layout, Place

# How diagnostics and debug information name what we generate.
GENERATED = "<sycl integration>"
_PREAMBLE = f'#line 1 "{GENERATED}"\n'
# Not by -Wno-attributes=, which g++ 12 forgets when it loads a precompiled header.
_IGNORED_ATTRIBUTES = """#if __GNUC__ >= 12 && !defined(__clang__)
#pragma GCC diagnostic ignored_attributes "sycl::,intel::,cl::,clang::"
#endif"""
_INFO = re.compile(r"^template <> struct KernelInfo(Data)?<.*> \{\n((?:.*\n)+?)\};\n", re.MULTILINE)
_ANONYMOUS = "12_GLOBAL__N_1"
# The parts of a mangled name that can hold a Z which opens no local scope.
_NUMBERED = re.compile(r"L[a-z]n?\d+E|[ST][0-9A-Z]*_|A\d+_|(\d+)")
_ONLY_FOR_FREE_FUNCTIONS = re.compile(r"#include <sycl/.*(free_function_traits|/access)\.hpp>\n")


class Kernel(NamedTuple):
    name: str
    # Its name type, as C++.
    spelling: str
    # Whether its name type is its object's type, which DPC++ looks up by a builtin.
    self_named: bool
    esimd: bool
    place: Place
    info: str
    layout: Layout | None

    @property
    def nameable(self) -> bool:
        """Whether C++ at the end of the file can spell its name type."""
        return not self.self_named or not ("(lambda" in self.spelling or is_local(self.name))


def kernels(header: str, layouts: Mapping[int, Layout]) -> list[Kernel]:
    found = []
    for data, info in _INFO.findall(header):
        pattern = r"(?:get|is)(\w+)\(\) \{\s*(?:#ifndef NDEBUG\s*)?return \"?(.*?)\"?;"
        fields = dict(re.findall(pattern, info))
        name = fields["Name"]
        place = Place(fields["FileName"], int(fields["LineNumber"]), int(fields["ColumnNumber"]))
        esimd, known = fields["ESIMD"] != "0", layouts.get(layout.name_hash(name))
        found.append(Kernel(name, fields["FunctionName"], bool(data), esimd, place, info, known))
    return found


def _skeleton(name: str) -> str:
    """A mangled type name without its identifiers and numbers."""
    kept, position = "", len("_ZTS")
    while match := _NUMBERED.search(name, position):
        kept += name[position : match.start()]
        length = int(match[1] or 0)
        position = match.end() + (length if match.end() + length <= len(name) else 0)
    return kept + name[position:]


def is_local(name: str) -> bool:
    return "Z" in _skeleton(name)


def has_internal_linkage(name: str) -> bool:
    return bool(re.search(r"Z(N[A-Z]*)?L", _skeleton(name)))


def unique_names(names: Iterable[str], unit_id: str) -> dict[str, str]:
    """The run time knows kernels by name, and every file's anonymous namespace has the same one."""
    own = f"12_{unit_id[:11]}"
    return {name: name.replace(_ANONYMOUS, own) for name in names if _ANONYMOUS in name}


def host_header(
    header: str,
    found: Sequence[Kernel],
    unit_id: str,
    demangle: Callable[[Iterable[str]], Mapping[str, str]],
    *,
    own_host: bool,
    assert_layouts: bool,
) -> str:
    if own_host:
        header = _INFO.sub(lambda match: "" if match[1] else match[0], header)
    if "FreeFunctionInfoData" not in header:
        # They bring in the standard library, ahead of any macro that the source defines for it.
        header = _ONLY_FOR_FREE_FUNCTIONS.sub("", header)
    local = demangle(kernel.name for kernel in found if is_local(kernel.name))
    header = re.sub(
        r"^(class|struct) (\w+);$",
        lambda match: _tagged(match[1], match[2], local, unit_id),
        header,
        flags=re.MULTILINE,
    )
    lines = ["#pragma GCC system_header", _IGNORED_ATTRIBUTES]
    lines.append(_PREAMBLE + _localized(header, found, unit_id))
    if assert_layouts:
        lines.append("namespace __sycl_tool {")
        for index, kernel in enumerate(found):
            lines += layout.assertions(kernel.name, index, kernel.layout) if kernel.layout else ()
        lines.append("}")
    return "\n".join(lines) + "\n"


def _tagged(keyword: str, name: str, local: Mapping[str, str], unit_id: str) -> str:
    """The header declares a function's `class Fill` globally, where another file's would merge."""
    is_in_function = any(
        f"E{len(name)}{name}" in mangled and not re.search(rf"(?<![\w:]){name}\b", text)
        for mangled, text in local.items()
    )
    tag = f' __attribute__((abi_tag("u{unit_id}")))' * is_in_function
    return f"{keyword}{tag} {name};"


def _localized(text: str, found: Sequence[Kernel], unit_id: str) -> str:
    """Inlined, one file's kernel accessors cannot be swapped for another's by the linker."""
    for old, new in unique_names((kernel.name for kernel in found), unit_id).items():
        text = text.replace(f'"{old}"', f'"{new}"')
    return text.replace("  __SYCL_DLL_LOCAL\n", "  __attribute__((always_inline))\n")


def host_footer(footer: str, found: Sequence[Kernel], unit_id: str, *, own_host: bool) -> str:
    """Without DPC++'s builtin, functors are looked up by type, and only here are they declared."""
    lines = []
    for index, kernel in enumerate(found):
        if own_host and kernel.self_named:
            lines += [
                f"using __sycl_tool_kernel{index} = {kernel.spelling};",
                "namespace sycl { inline namespace _V1 { namespace detail {",
                f"template <> struct KernelInfo<::__sycl_tool_kernel{index}> {{",
                _localized(kernel.info, found, unit_id) + "};",
                "}}}",
            ]
    if re.search(r"^(?!#include)\S", footer, re.MULTILINE):
        lines.append(footer)
    return "#pragma GCC system_header\n" + _PREAMBLE + "\n".join(lines) + "\n" if lines else ""

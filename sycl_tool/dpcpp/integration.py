"""Reads the integration header and footer that a device pass writes."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sycl_tool.errors import FormatError
from sycl_tool.formats.layouts import Place

# How diagnostics and debug information name what we generate.
GENERATED = "<sycl integration>"
_PREAMBLE = f'#pragma GCC system_header\n#line 1 "{GENERATED}"\n'
_UNKNOWN_FORM = "DPC++'s integration header has an unknown form"
_INFO = re.compile(r"^template <> struct KernelInfo(?:Data)?<.*> \{\n((?:.*\n)+?)\};\n", re.M)
_GETTER = re.compile(r"(?:get|is)(\w+)\(\) \{\s*(?:#ifndef NDEBUG\s*)?return \"?(.*?)\"?;")
_SIGNATURE = re.compile(r"^  //--- (.*)\n((?:  \{.*\n)*)", re.MULTILINE)
_PARAMETER = re.compile(r"::kind_(\w+), (\d+), (\d+) \}")
# The run time's numbers for the kinds of parameters.
_KINDS = (
    "accessor", "std_layout", "sampler", "pointer", "specialization_constants_buffer", "stream",
    "work_group_memory", "dynamic_work_group_memory", "dynamic_accessor",
    "struct_with_special_type",
)  # fmt: skip
_NAME_DECLARATIONS = re.compile(
    r"// Forward declarations of templated kernel function types:\n.*?\n(?=namespace sycl \{\n)",
    re.DOTALL,
)
_ONLY_FOR_FREE_FUNCTIONS = re.compile(r"#include <sycl/.*(free_function_traits|/access)\.hpp>\n")
_KERNEL_TABLE = re.compile(r"static constexpr\s+[\w *]+ kernel_\w+\[\] = \{.*?\};", re.DOTALL)
_REGISTRAR = re.compile(r"^(__sycl_\w+_registration __sycl_\w+_registrar);", re.MULTILINE)
_FREE_FUNCTION_NAME = re.compile(r'getFunctionName\(\) \{ return "(\w*__sycl_kernel_[^"]*)"')
_NAME_FROM_SLOT = "::__sycl_tool::kernel_info<::__sycl_tool::free_function<{}>, int>::getName()"
_MACRO = re.compile(r"^#define (\w+)", re.MULTILINE)


class Parameter(NamedTuple):
    kind: int
    # A size, or an accessor's target.
    info: int
    # In the kernel object, as the device lays it out.
    offset: int


class Kernel(NamedTuple):
    name: str
    parameters: list[Parameter]
    esimd: bool
    # Where the type of its object is written. DPC++ gives only the file's last name.
    place: Place
    # How SYCL's tracing names it.
    function: str

    @property
    def has_special_captures(self) -> bool:
        return any(_KINDS[one.kind] not in ("std_layout", "pointer") for one in self.parameters)


class Integration(NamedTuple):
    header: str
    footer: str
    # None if the header could not be read.
    kernels: list[Kernel] | None
    # The kernels that have another name in the device code.
    renamed: dict[str, str]

    def final_name(self, name: str) -> str:
        return self.renamed.get(name, name)

    @property
    def free_functions(self) -> list[str]:
        """Returns the kernels of the free functions that the file defines or only declares."""
        return _FREE_FUNCTION_NAME.findall(self.header)

    @property
    def has_device_globals(self) -> bool:
        return "device_global_map::add" in self.footer

    @property
    def has_specialization_constants(self) -> bool:
        return "get_spec_constant_symbolic_ID_impl" in self.footer


NOTHING = Integration("", "", [], {})


class HostText(NamedTuple):
    """What a host pass reads before and after the source."""

    header: str = ""
    footer: str = ""


def kernels(header: str, in_device_code: Sequence[str]) -> list[Kernel]:
    signatures = dict(_SIGNATURE.findall(header))
    found = []
    try:
        for info in _INFO.findall(header):
            got = dict(_GETTER.findall(info))
            rows = _PARAMETER.findall(signatures[got["Name"]])
            parameters = [Parameter(_KINDS.index(k), int(i), int(o)) for k, i, o in rows]
            if len(parameters) != int(got["NumParams"]):
                raise FormatError(_UNKNOWN_FORM)
            place = Place(got["FileName"], int(got["LineNumber"]), int(got["ColumnNumber"]))
            esimd = got["ESIMD"] != "0"
            found.append(Kernel(got["Name"], parameters, esimd, place, got["FunctionName"]))
    except (KeyError, ValueError):
        raise FormatError(_UNKNOWN_FORM) from None
    # Free functions are not described as the others are.
    wanted = {name for name in in_device_code if name.startswith("_ZTS")}
    if not wanted <= {kernel.name for kernel in found}:
        raise FormatError(_UNKNOWN_FORM)
    return found


def whole_text(code: Integration) -> HostText:
    """Returns the whole integration header and footer, for a host pass without slots."""
    # Inlined, one file's kernel accessors cannot be swapped for another's by the linker.
    header = code.header.replace("  __SYCL_DLL_LOCAL\n", "  __attribute__((always_inline))\n")
    return HostText(_finished(header, code), _footer(code))


def text_beyond_slots(code: Integration, host_macros: Collection[str]) -> HostText:
    """Returns the integration text that a host pass with slots still needs.

    For most files, both parts are empty. The header is empty wherever it can be, since a header
    that comes before the source rules out a precompiled one.
    """
    has_free_functions = "FreeFunctionInfoData" in code.header
    has_macros = any(name not in host_macros for name in _MACRO.findall(code.header))
    footer = _footer(code)
    if not (footer or has_free_functions or has_macros):
        return HostText()
    # Declared globally, a function's `class Fill` would merge with another function's.
    header = _NAME_DECLARATIONS.sub("", _INFO.sub("", code.header))
    if has_free_functions:
        header = _with_names_from_slots(header, code.free_functions)
    else:
        # They bring in the standard library, ahead of any macro that the source defines for it.
        header = _ONLY_FOR_FREE_FUNCTIONS.sub("", header)
        # No trace of the kernels stays, so that sources with the same variables get the same text.
        header = re.sub(r"\n+", "\n", _KERNEL_TABLE.sub("", header))
    if not (has_free_functions or has_macros):
        # What is left registers the device variables, which the source's initializers may use.
        early, count = _REGISTRAR.subn(r"\1 __attribute__((init_priority(101)));", header)
        if count == footer.count("_registration::"):
            return HostText("", _finished(early, code) + footer)
    return HostText(_finished(header, code), footer)


def _with_names_from_slots(header: str, free_functions: Sequence[str]) -> str:
    """Lets a link give a free function's kernel another name, as it can any other kernel."""
    for index, name in enumerate(free_functions):
        header = header.replace(f'"{name}"', _NAME_FROM_SLOT.format(index))
    return re.sub(
        r"constexpr(\s+const char(?: \*getFunctionName|\* const kernel_n))", r"\1", header
    )


def _footer(code: Integration) -> str:
    has_content = re.search(r"^(?!#include)\S", code.footer, re.MULTILINE)
    return _finished(code.footer, code) if has_content else ""


def _finished(text: str, code: Integration) -> str:
    for old, new in code.renamed.items():
        text = text.replace(f'"{old}"', f'"{new}"')
    return _PREAMBLE + text

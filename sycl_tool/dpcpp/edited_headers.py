"""Makes the copies of SYCL's headers in which a launch asks for its kernel at run time.

DPC++'s headers read a kernel's name and arguments in constant expressions, so the host compiler
would have to wait for the device pass. The copies differ in a few lines, and no line moves. Where
an edit is missed, the host pass does not compile, and the file falls back.
"""

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sycl_tool import disk_cache, files
from sycl_tool.workspace import Workspace

_HEADERS = (
    "sycl/detail/cg_types.hpp", "sycl/detail/compile_time_kernel_info.hpp",
    "sycl/detail/get_device_kernel_info.hpp",
    "sycl/detail/kernel_desc.hpp", "sycl/detail/kernel_launch_helper.hpp", "sycl/handler.hpp",
    "sycl/kernel_bundle.hpp", "sycl/queue.hpp", "sycl/detail/id_queries_fit_in_int.hpp",
    "sycl/detail/string.hpp", "sycl/ext/oneapi/device_global/device_global.hpp",
    "sycl/accessor.hpp", "sycl/detail/kernel_name_based_cache.hpp", "sycl/buffer.hpp",
    "sycl/context.hpp", "sycl/device.hpp", "sycl/event.hpp", "sycl/detail/property_list_base.hpp",
)  # fmt: skip
# Each holds shared pointers, whose counting g++ would otherwise inline at every copy and every end.
_HANDLES = (
    "AccessorBaseHost", "LocalAccessorBaseHost", "buffer_plain", "PropertyListBase", "context",
    "device", "event", "queue",
)  # fmt: skip
_NOT_INLINED = "__attribute__((noinline))"
# slots.hpp defines it.
_CALLED = "__SYCL_TOOL_CALLED"
_KERNEL_INFO = r"template <class KernelNameType> struct KernelInfo \{"
# Every launch has this assertion. Our comparison of layouts replaces it.
_SIZE_MESSAGE = "Unexpected kernel lambda size"
_SIZE_CHECK = (
    r"static_assert\([^;]*?== (?:\w+::getKernelSize(?:<KernelName>)?\(\)|Info\.KernelSize),"
    rf'(\s*"{_SIZE_MESSAGE})'
)
_PREAMBLE = "#include <sycl_tool/slots.hpp>\n"
_HAS_DEBUGGER = "::__sycl_tool::has_debugger"
_ENTRY = "::__sycl_tool::entry_of<KernelName>()"
# Every launch also has one of these, where the run time gets the kernel object.
_HAND_OVERS = {
    r"(?<!\*\)\()MHostKernel->getPtr\(\)": f"::__sycl_tool::arguments_of({_ENTRY}, MHostKernel)",
    r"(reinterpret_cast<char \*>\(KernelPtr\))": (
        rf"::__sycl_tool::arguments_of({_ENTRY}, MHostKernel, \1)"
    ),
    r"(HostKernelRef<KernelType,[\w, ]*>)": r"::__sycl_tool::direct_kernel<KernelName, \1>",
}
_EDITS = {
    _KERNEL_INFO: (
        "template <class Name> struct KernelInfo"
        " : ::__sycl_tool::kernel_info<Name, kernel_param_desc_t> {};"
        " template <class> struct ReplacedKernelInfo {"
    ),
    # A launch without this tag was not compiled as SYCL. formats/launches.py looks for those.
    r"class (HostKernel : )": r'class __attribute__((abi_tag("slot"))) \1',
    # These depend on a kernel's name alone. Merged, they would give one file another's slot.
    r"(template <(?:typename KernelName(?:Type)?|class Kernel)>\s)(constexpr [\w *]+?"
    r"(?:getKernel\w+|isKernelESIMD|hasSpecialCaptures)\(|KernelNameBasedCacheT \*get"
    r"|DeviceKernelInfo &get)": r"\1static \2",
    r"return (?:detail::)?get_kernel_id_impl\(": "return __sycl_tool::kernel_id_named<kernel_id>(",
    _SIZE_CHECK: r"static_assert(::__sycl_tool::marks<KernelName, KernelType>,\1",
    **_HAND_OVERS,
    r"constexpr bool KernelHasName =[^;]*;": "constexpr bool KernelHasName = true;",
    r"constexpr (\w+::string_view (?:Name|KernelNameStr|LambdaName)\b|bool HasSpecialCapt"
    r"|auto Info = detail::CompileTimeKernelInfo|detail::code_location CodeLoc\b)": r"const \1",
    # These only allow a property for ESIMD. A kernel that has it falls back.
    r"<(?:detail::isKernelESIMD<\w+>\(\)|Info\.IsESIMD)": "<false",
    r'KI::isESIMD\(\)(\),\s*"Floating)': r"false\1",
    # g++ 12 cannot inherit such a constructor. The device pass still reads the original.
    r"consteval (explicit device_global_base)": r"constexpr \1",
    # For a built-in operator, as in `accessor + 1`, g++ tries no conversion that is a template.
    r"template <int Dims = Dimensions,(?: typename RefT = RefType,)?\s*typename = std::enable_if_t<"
    r"Dims == 0 &&\s*(\(IsAccessAnyWrite \|\| IsAccessReadOnly\))>>\s*operator (\w+)\(\) const": (
        r"operator std::conditional_t<Dimensions == 0 && \1, \2, ::__sycl_tool::nothing &>() const"
    ),
    # From here to the next comment, the edits only save the host compiler work.
    r"(?m)^((?:  void )(?:throwIfActionIsCreated|throwOnKernelParameterMisuseHelper)\("
    r"|  string &operator=\(std::string_view|(?:void )?checkValueRange\("
    r"|  std::tuple<range<Dims>, bool> getRoundedRange\("
    r"|  void setNDRangeDescriptor\(sycl::nd_range<Dims>"
    r"|  event submit_with_event\()": rf"{_NOT_INLINED} \1",
    r"(static \w+ \*Instance) = (createKernelNameBasedCache)\(\);\s*return Instance;": (
        r"\1; return ::__sycl_tool::made_once(Instance, \2);"
    ),
    r"detail::hasSpecialCaptures<KernelName>\(\)": f"{_ENTRY}.has_special_captures",
    r"detail::getKernelName<(\w+)>\(\)": r"::__sycl_tool::entry_of<\1>().name()",
    r"detail::getKernelNumParams<(\w+)>\(\)": r"::__sycl_tool::entry_of<\1>().parameter_count",
    r"detail::isKernelESIMD<(\w+)>\(\)": r"bool(::__sycl_tool::entry_of<\1>().is_esimd)",
    r"KernelInfo<(\w+)>::getParamDesc\(": (
        r"::__sycl_tool::entry_of<\1>().template parameter<kernel_param_desc_t>("
    ),
    r"MHostKernel\.reset\(new detail::HostKernel<(KernelType, LambdaArgType, Dims>\()"
    r"(\s*std::forward<\w+>\(\w+\)\))\)": r"::__sycl_tool::store<\1MHostKernel,\2",
    r'throw (sycl::exception)\(make_error_code\((errc::\w+)\),(\s*"The total number)': (
        r"::__sycl_tool::fail<\1>(\2,\3"
    ),
    r"(?s)(auto L = \[&\]\(auto &&\.\.\.args\).*?L\(KernelFunc\);\s*\})": (
        r"if constexpr (::__sycl_tool::knows_kernels) { \1 }"
    ),
    r"(void InstantiateKernelOnHost\(\) override \{)": rf"\1 if (!{_HAS_DEBUGGER}) return;",
    r"(instantiateKernelOnHost\(\s*detail::)": rf"if ({_HAS_DEBUGGER}) \1",
    # Since 2026, one variable holds all that a launch needs. It becomes a function.
    r"inline constexpr (CompileTimeKernelInfoTy CompileTimeKernelInfo)(\{[^{}]*"
    r"(?:\{[^{}]*\}[^{}]*)*\});": r"static \1() { return \2; }",
    r"(CompileTimeKernelInfo<\w+>)": r"\1()",
}


class Copies(NamedTuple):
    folder: Path
    texts: dict[str, str]
    # The files as they were once all had been written.
    stamps: list[str]

    @classmethod
    def written(cls, texts: dict[str, str], folder: Path) -> "Copies":
        stamps = []
        for name, text in texts.items():
            path, data = folder / name, os.fsencode(text)
            if not path.exists() or path.read_bytes() != data:
                path.parent.mkdir(parents=True, exist_ok=True)
                files.write(path, data)
            stamps.append(files.stamp(path))
        return cls(folder, texts, stamps)

    def are_untouched(self) -> bool:
        """Says whether a compiler has surely read the copies. The cache may have been cleared."""
        now = [files.stamp(self.folder / name) for name in self.texts]
        return now == self.stamps and all((self.folder / name).exists() for name in self.texts)


def prepare(workspace: Workspace) -> Copies | None:
    """Returns the copies, or None if this version of SYCL's headers is unknown."""
    include, store = workspace.dpcpp.include, workspace.cache
    stamps = [files.stamp(include / header) for header in _HEADERS]
    name = disk_cache.key("edited", _EDITS, _HANDLES, _CALLED, stamps)
    texts = store.remember(name, lambda: _copies(include))
    if not texts:
        return None
    if store.enabled:
        # Without the lock, two first jobs would each take the other's writing for damage.
        with suppress(OSError), store.lock(store.root / "probes", wait=True):
            return Copies.written(texts, store.root / "edited" / disk_cache.key(texts))
    return Copies.written(texts, workspace.folder("edited"))


def edit(originals: dict[str, str]) -> dict[str, str]:
    """Returns the edited text of each SYCL header that needs an edit, by its name.

    The result is empty unless the patterns match every place that launches a kernel.
    """
    whole = "".join(originals.values())
    launches = whole.count(_SIZE_MESSAGE)
    found = len(re.findall(_SIZE_CHECK, whole)), len(re.findall("|".join(_HAND_OVERS), whole))
    if not launches or found != (launches, launches) or not re.search(_KERNEL_INFO, whole):
        return {}
    edited = {}
    for name, text in originals.items():
        for pattern, replacement in _EDITS.items():
            text = _replaced(pattern, replacement, text)
        for handle in _HANDLES:
            text = _with_calls_for_copies(handle, text)
        if text != originals[name]:
            edited[name] = text
    return edited


def _with_calls_for_copies(name: str, text: str) -> str:
    """Makes a class's implicit destructor and copy constructor functions that are not inlined."""
    head = re.search(rf"\nclass (?:__SYCL_EXPORT )?{name}\b[^;{{]*\{{", text)
    if not head or f"~{name}(" in text:
        return text
    members = [f"{_CALLED} ~{name}()"]
    rest, is_declared = re.subn(
        rf"\b{name}\(const {name} &\w*\) = default;", rf"{_CALLED} \g<0>", text[head.end() :]
    )
    if not is_declared:
        if re.search(rf"(\b{name}|operator=)\((const )?{name} ?&", rest):
            return text
        # A declared destructor would take the implicit moves away.
        members += [f"{_CALLED} {name}(const {name} &)", f"{name}({name} &&)"]
        members += [f"{name} &operator=(const {name} &)", f"{name} &operator=({name} &&)"]
    added = "".join(f" {member} = default;" for member in members)
    return f"{text[: head.end()]} public:{added} private:{rest}"


def _replaced(pattern: str, replacement: str, text: str) -> str:
    def with_as_many_lines(match: re.Match[str]) -> str:
        new = match.expand(replacement)
        return "\n" * (match[0].count("\n") - new.count("\n")) + new

    return re.sub(pattern, with_as_many_lines, text)


def _copies(include: Path) -> dict[str, str]:
    present = (name for name in _HEADERS if (include / name).exists())
    edited = edit({name: os.fsdecode((include / name).read_bytes()) for name in present})
    # Messages and debug information then name the originals.
    lines = {name: json.dumps(str(include / name), ensure_ascii=False) for name in edited}
    return {name: f"{_PREAMBLE}#line 1 {lines[name]}\n{text}" for name, text in edited.items()}

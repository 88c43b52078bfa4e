"""Makes a kernel's demangled name short enough for a table."""

import re

from sycl_tool.errors import shortened

_WRAPPERS = {
    "RoundedRangeKernel": "rounded range", "__pf_kernel_wrapper": "rounded range",
    "reduction::": "reduction", "Reduction": "reduction", "reduSave": "reduction",
}  # fmt: skip
_LONGEST = 60
_LONGEST_ARGUMENTS = 24


def short_name(name: str) -> str:
    """Returns a name such as `blur<float>::lambda#2`, or `Sum (reduction)`."""
    text = re.sub(r"\[abi:\w+\]|\(anonymous namespace\)::|(?<=\))( const| volatile| &+)+", "", name)
    is_sycls = text.startswith("sycl::_V1::")
    role = next((role for word, role in _WRAPPERS.items() if is_sycls and word in text), "")
    text = _without_parameters(text.replace("sycl::_V1::", "sycl::"))
    text = re.sub(r"\{lambda[^{}#]*(#\d+)\}", r"lambda\1", text).replace("::operator::", "::")
    text = re.sub(r"lambda#\d+::(?!lambda)", "", text)
    if role:
        text = _users_argument(text) or "SYCL's own"
    return shortened(_without_long_arguments(text), _LONGEST) + (f" ({role})" if role else "")


def _without_parameters(text: str) -> str:
    while (plainer := re.sub(r"\([^()]*\)", "", text)) != text:
        text = plainer
    return text


def _users_argument(text: str) -> str:
    """Returns the first user-defined template argument in the name of a SYCL wrapper kernel."""
    own = (m for m in re.finditer(r"(?:<|, )(?!sycl::|std::)([A-Za-z_][\w:]*)", text))
    built_in = re.compile(r"(true|false|void|bool|char|short|int|long|unsigned|float|double)$")
    start = next((m.start(1) for m in own if not built_in.match(m[1])), None)
    if start is None:
        return ""
    depth = 0
    for end in range(start, len(text)):
        depth += (text[end] == "<") - (text[end] == ">")
        if depth < 0 or (not depth and text[end] == ","):
            return text[start:end].strip()
    return text[start:]


def _without_long_arguments(text: str) -> str:
    kept, arguments, depth = "", "", 0
    for character in text:
        depth += character == "<"
        if depth:
            arguments += character
        else:
            kept += character
        if character == ">" and depth and not (depth := depth - 1):
            kept += arguments if len(arguments) <= _LONGEST_ARGUMENTS else "<...>"
            arguments = ""
    return kept + arguments

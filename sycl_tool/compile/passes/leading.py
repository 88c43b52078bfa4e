"""Puts the user's own line first, when a compiler's error lies deep inside SYCL's templates."""

import os
import re
from collections.abc import Sequence

from sycl_tool import process
from sycl_tool.compile.passes import diagnostics
from sycl_tool.errors import shortened

# Clang gives the chain after the error, and g++ before it. Both begin with the innermost.
_STEP = re.compile(
    r"^(.+?):(\d+(?::\d+)?): (?:note: (?:in |called by|while )|  [a-z ]*required (?:from|by))",
    re.MULTILINE,
)
_NOT_COPYABLE = re.compile(r"device_copyable(?:_v)?<(.+)>(?:::value)?'")
_ASSERTION = re.compile(r"static assertion failed(?: due to requirement '.*')?: (.*)")
_DEFAULT_ALLOCATOR = re.compile(r", std::allocator<[^<>]*>")


def with_users_line(result: process.Result, libraries: Sequence[str]) -> process.Result:
    """`libraries` are the folders whose headers are not the user's."""
    lead = users_line(diagnostics.plain(result.messages), tuple(libraries))
    return result._replace(stderr=os.fsencode(lead) + result.stderr)


def users_line(messages: str, libraries: tuple[str, ...]) -> str:
    """Returns the first error as one at the user's line, or "" if it is there already."""

    def is_users(path: str) -> bool:
        return not path.startswith("<") and not os.path.realpath(path).startswith(libraries)

    errors = diagnostics.errors(messages)
    if not errors or is_users(errors[0].file):
        return ""
    before, _, after = messages.partition(errors[0].text)
    for path, position in _STEP.findall(before + after.partition("error: ")[0]):
        if is_users(path):
            return f"{path}:{position}: error: {_cause(errors[0].text)}\n"
    return ""


def _cause(error: str) -> str:
    if copied := _NOT_COPYABLE.search(error):
        name = shortened(_DEFAULT_ALLOCATOR.sub("", copied[1]).removeprefix("const "))
        return (
            f"this kernel or buffer holds a {name}, which cannot be copied to a device. "
            "Use a pointer to shared memory, or an accessor."
        )
    asserted = _ASSERTION.match(error)
    return f"{shortened(asserted[1] if asserted else error)} (in a header that this line uses)"

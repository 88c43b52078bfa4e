"""Every reason for a note, a warning or a slower route, as a row of one table.

The manual's tables are made from it by tools/update_manual.py. An id never changes.
"""

from collections.abc import Iterable
from enum import Enum
from typing import TYPE_CHECKING, NamedTuple

from sycl_tool.errors import SyclToolError, say

if TYPE_CHECKING:
    from sycl_tool.formats.layouts import Place

# The starts of the options that switch a message by its id.
SHOW, HIDE = "-Wsycl-tool-", "-Wno-sycl-tool-"
FAIL, SPARE = "-Werror=sycl-tool-", "-Wno-error=sycl-tool-"
SWITCHES = (SHOW, HIDE, FAIL, SPARE)


class Group(Enum):
    FALLBACK = "DPC++ compiles a file's host code"
    NO_HEADER = "A file reads SYCL's core as text"
    MESSAGE = "Only a message"


class Row(NamedTuple):
    group: Group
    # Both are clauses. A reason may say either more exactly.
    cause: str
    fix: str
    # If the reason still holds for DPC++'s host pass, a fault refuses the build. Otherwise only a
    # check is missing, and the file gets a warning.
    is_fault: bool = True


_FALLBACK, _NO_HEADER, _MESSAGE = Group
_LIST_CAPTURES = "list the lambda's captures, as in [a, b], and leave out constants"
_NAME_IT = "give it a name, as in parallel_for<class MyKernel>(...)"
_WAIT = "nothing; a later compile makes or uses it"


class Why(Enum):
    HOST_COMPILER_ERROR = Row(
        _FALLBACK,
        "your compiler rejects a line that DPC++ accepts",
        "rewrite that line, or move the code that needs it to a file of its own",
    )
    UNKNOWN_OPTION = Row(
        _FALLBACK, "your compiler does not know an option that shapes host code", "drop that option"
    )
    ESIMD = Row(_FALLBACK, "this kernel uses ESIMD", "move it to a file of its own")
    COMPILER_MACRO = Row(
        _FALLBACK,
        "device code uses a value that the two compilers read differently",
        "give it one value for both compilers",
    )
    DROPPED_ATTRIBUTE = Row(
        _FALLBACK,
        "device code uses a type with an attribute that g++ ignores",
        "use sycl::vec, or vector_size",
    )
    LOOK_ALIKES = Row(
        _FALLBACK,
        "several kernels are written at one place, and cannot be told apart",
        "give each of them a name, as in parallel_for<class MyKernel>(...)",
        is_fault=False,
    )
    KERNEL_NAME_DIFFERS = Row(
        _FALLBACK,
        "the two compilers give a kernel different names",
        "give it a name that is the same for both compilers",
    )
    KERNEL_MISSING = Row(
        _FALLBACK,
        "only the host pass sees a launch",
        "do not hide the launch from the device pass, as behind an #if",
    )
    CAPTURES_DIFFER = Row(
        _FALLBACK,
        "the compilers capture other variables, or order those of a lambda in device memory "
        "differently",
        _LIST_CAPTURES,
    )
    TARGETS_DIFFER = Row(
        _FALLBACK, "two device targets lay out this kernel's captures differently", _LIST_CAPTURES
    )
    LAYOUT_DIFFERS = Row(
        _FALLBACK,
        "a type differs, by a compiler's macro or a corner of the ABI such as tail padding",
        "give that type the same definition for both compilers",
    )
    GLOBAL_UNMATCHED = Row(
        _FALLBACK,
        "the type of a device_global or a specialization constant has different names",
        "give it a type with a name that is the same for both compilers",
        is_fault=False,
    )
    TYPE_TOO_DEEP = Row(
        _FALLBACK,
        "a kernel's type is nested too deeply to be checked",
        "use a simpler type",
        is_fault=False,
    )
    UNREADABLE_OBJECT = Row(
        _FALLBACK,
        "an option or a wrapper hides the debug information that the check reads",
        "remove debug options other than plain -g, such as -gdwarf-3 or -gdwarf64",
        is_fault=False,
    )
    UNREADABLE_NAME = Row(
        _FALLBACK, "c++filt cannot read a kernel's name", _NAME_IT, is_fault=False
    )
    OTHER_SYCL_HEADERS = Row(
        _FALLBACK,
        "a launch comes from another copy of SYCL's headers than DPC++'s own",
        "take that copy off the include path",
        is_fault=False,
    )
    UNSUPPORTED_DPCPP = Row(
        _FALLBACK,
        "this kernel's layout cannot be checked with this version of DPC++",
        "upgrade sycl-tool",
        is_fault=False,
    )
    OWN_LIMIT = Row(
        _FALLBACK,
        "sycl-tool cannot do what an option asks, so DPC++'s own driver does the work",
        "drop the option that causes it",
    )

    FIRST_USE = Row(_NO_HEADER, "no other file has had these options yet", _WAIT)
    BEING_MADE = Row(_NO_HEADER, "another job was precompiling it", _WAIT)
    CODE_BEFORE_SYCL = Row(_NO_HEADER, "code comes before SYCL", "include <sycl/sycl.hpp> above it")
    ORDER_MATTERS = Row(
        _NO_HEADER,
        "a test or a macro above this include has another value once SYCL is read",
        "include <sycl/sycl.hpp> above it",
    )
    NEEDS_TEXT = Row(
        _NO_HEADER,
        "distcc, -save-temps, -Wsystem-headers, -g3, -S, free function kernels, g++ under -flto "
        "and clang under -g need text",
        "use ccache, remove the option, or give those kernels a small file",
    )
    NOT_MADE = Row(
        _NO_HEADER,
        "the compiler could not precompile SYCL's core, or warned while it did",
        "rebuild with SYCL_TOOL_VERBOSE=1, then run the precompile command that it prints",
    )
    CACHE_OFF = Row(
        _NO_HEADER, "the cache is off or cannot be written", "turn it on, in a writable folder"
    )
    CACHE_FULL = Row(
        _NO_HEADER,
        "the cache or its disk has no room for the header",
        "raise SYCL_TOOL_CACHE_SIZE, or free space",
    )

    NATIVE = Row(_MESSAGE, "it names the targets that native means here", "name them yourself")
    GCC_ONLY_WARNING = Row(
        _MESSAGE,
        "g++ warns where DPC++ does not, and the -Werror seems written for DPC++",
        "mend the warning, or turn it off",
    )
    UNKNOWN_WARNING = Row(_MESSAGE, "neither compiler knows a -W option", "remove it")
    TYPE_NOT_COMPARED = Row(
        _MESSAGE, "a kernel reaches a type that is endless or too deep", "use a simpler type"
    )
    NEWER_DPCPP = Row(_MESSAGE, "this DPC++ is newer than any tested", "upgrade sycl-tool")
    IMAGE_FROM_SPIR64 = Row(
        _MESSAGE,
        "a link asks for a target that an object was not compiled for",
        "compile it for that target",
    )
    KERNELS_LEFT_OUT = Row(
        _MESSAGE,
        "kernels need a feature that a target's device lacks",
        "do not launch them on that device",
    )
    MAY_NEED_KERNEL = Row(
        _MESSAGE,
        "a file that is not SYCL fills or copies memory by a call that may need a kernel",
        "compile it as SYCL",
    )
    MISSING_LIBRARY = Row(
        _MESSAGE, "a command has failed for want of a library", "install what the note names"
    )

    @property
    def id(self) -> str:
        return self.name.lower().replace("_", "-")

    def at(self, place: "Place", cause: str = "", fix: str = "") -> "Reason":
        return Reason(self, place, cause or self.value.cause, fix or self.value.fix)

    def tell(self, message: object, kind: str = "note") -> None:
        """Prints a message, unless the command's options hide it or make it an error."""
        if self.id in _errors:
            raise SyclToolError(f"{message} [{FAIL}{self.id}]")
        if self.id not in _hidden:
            say(kind, f"{message} [{SHOW}{self.id}]")


BY_ID = {why.id: why for why in Why}
_hidden: set[str] = set()
_errors: set[str] = set()


def switch(options: Iterable[tuple[str, str]]) -> None:
    """Takes each option's start and id, in the order of the command."""
    _hidden.clear()
    _errors.clear()
    for start, name in options:
        if name not in BY_ID:
            raise SyclToolError(
                f"{start}{name} names no message of sycl-tool's. Its id is in brackets at its end."
            )
        if start in (HIDE, SPARE):
            _errors.discard(name)
        if start in (SHOW, FAIL):
            _hidden.discard(name)
        if start == HIDE:
            _hidden.add(name)
        if start == FAIL:
            _errors.add(name)


class Reason(NamedTuple):
    """Why one compile took a slower or a less checked route."""

    why: Why
    place: "Place"
    cause: str
    fix: str

    def __str__(self) -> str:
        line = f":{self.place.line}" if self.place.line else ""
        return f"{self.place.file}{line}: {self.cause}"

    @property
    def id(self) -> str:
        return self.why.id

    @property
    def is_fault(self) -> bool:
        return self.why.value.is_fault

    def as_record(self) -> dict[str, object]:
        place = {"file": self.place.file, "line": self.place.line}
        return {"id": self.id, "message": self.cause, "fix": self.fix, **place}

    def as_note(self, host: str) -> str:
        return f"{self}, so this file's host code needs DPC++. To keep it on {host}, {self.fix}."

    def as_warning(self) -> str:
        return (
            f"{self}, so nothing proves that host and device agree on this file's kernels. "
            f"To have that checked, {self.fix}."
        )

    def as_refusal(self) -> str:
        return (
            f"{self}, so the kernel would not run, or would get wrong arguments. "
            f"To fix this, {self.fix}."
        )

"""The failures that users see as a message instead of a traceback."""

import sys
from collections.abc import Iterable

_MOST_LISTED = 12


class SyclToolError(Exception):
    """Says in whole sentences what is wrong and how to fix it."""


class FormatError(SyclToolError):
    """Raised for bytes that are not what they claim to be.

    Whoever opened the file adds its name.
    """


class OwnLimitError(SyclToolError):
    """Raised for a command that DPC++ can handle and sycl-tool cannot.

    DPC++'s own driver then runs the command. The error's text is one clause.
    """


class DamagedFileError(SyclToolError):
    def __init__(self, name: str, cause: object) -> None:
        super().__init__(f"{name}: {cause}. Rebuild it, or get an intact copy.")


class StrictHostError(SyclToolError):
    """Raised in place of the note that DPC++ takes over a file, under SYCL_TOOL_STRICT_HOST."""

    def __init__(self, note: str) -> None:
        super().__init__(f"{note} SYCL_TOOL_STRICT_HOST forbids that. Unset it to allow this.")


class ReportedError(Exception):
    """A compiler or linker failed and has said why. Only its exit code is left to pass on."""

    def __init__(self, code: int) -> None:
        self.code = code


def shortened(text: str, limit: int = 300) -> str:
    """Cuts the middle out of a long name. Its start and its end say the most."""
    return text if len(text) <= limit else f"{text[: limit * 2 // 3]}...{text[-(limit // 3 - 3) :]}"


def listed(names: Iterable[str]) -> str:
    """Returns the names as indented lines. A long list is cut off with "and N more"."""
    lines = [f"\n  {shortened(name)}" for name in names]
    more = f"\n  and {len(lines) - _MOST_LISTED} more" if len(lines) > _MOST_LISTED else ""
    return "".join(lines[:_MOST_LISTED]) + more


def say(kind: str, message: object) -> None:
    sys.stderr.write(f"sycl-tool: {kind}: {message}\n")
    sys.stderr.flush()

"""The failures that users see as a message instead of a traceback."""

import sys


class SyclToolError(Exception):
    """Says in whole sentences what is wrong and how to fix it."""


class FormatError(SyclToolError):
    """Bytes that are not what they claim to be. Whoever opened the file adds its name."""


class DamagedFileError(SyclToolError):
    def __init__(self, name: str, cause: object) -> None:
        super().__init__(f"{name}: {cause}. Rebuild it, or get an intact copy.")


class ReportedError(Exception):
    """A compiler or linker failed and has said why. Only its exit code is left to pass on."""

    def __init__(self, code: int) -> None:
        self.code = code


def say(kind: str, message: object) -> None:
    sys.stderr.write(f"sycl-tool: {kind}: {message}\n")
    sys.stderr.flush()

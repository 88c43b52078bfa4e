"""Tells which compiles must go through sycl-tool, so that the rest start no Python.

The test may also match a plain compile. The driver then hands that compile to the
compiler unchanged.
"""

import re
from fnmatch import fnmatchcase

# The starts of the options that only an offload compiler knows.
_OPTIONS = (
    "-fsycl", "-fno-sycl", "-Xsycl", "-fopenmp-targets", "-fiopenmp", "-q", "-mkl", "-tbb",
    "--offload-", "-Xoffload-", "-fno-gpu-rdc", "-Xarch_", "-Wsycl-tool-", "-Wno-sycl-tool-",
    "-Werror=sycl-tool-", "-Wno-error=sycl-tool-",
)  # fmt: skip
# As a shell matches them against a command with a space at each end.
_PATTERNS = (
    *(f"* {start}*" for start in _OPTIONS),
    "*SYCL_TOOL_*",
    # A response file could hold any option.
    "* @*",
    # Intel's -xSAPPHIRERAPIDS and its kin, as opposed to -x c++.
    "* -x[! c]*",
    "* -xc[! +-]*",
    # These compilers may not be on PATH.
    *(f"* -- {name} *" for name in ("icpx", "icx", "dpcpp")),
    "*/dpcpp *",
)


def is_ours(command: str) -> bool:
    return any(fnmatchcase(f" {command} ", pattern) for pattern in _PATTERNS)


def shell_pattern() -> str:
    """Returns the test of `is_ours` as a pattern for a shell's `case " $* "`."""
    return " | ".join(pattern.replace(" ", "\\ ") for pattern in _PATTERNS)


def unknown_to_clang() -> str:
    """Returns a regular expression for the offload options that clang does not know.

    It matches the start of an option, and serves to hide these options from editors.
    """
    return "|".join(re.escape(start) for start in _OPTIONS if not start.startswith("-X"))

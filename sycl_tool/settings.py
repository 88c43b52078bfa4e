"""Defines the settings that all front ends share, and reads them from text."""

import os
import re
import shlex
from collections.abc import Mapping
from typing import NamedTuple

from sycl_tool.errors import SyclToolError

PREFIX = "SYCL_TOOL_"
_TRUE = ("1", "on", "true", "yes", "y")
_FALSE = ("0", "off", "false", "no", "n", "none")
_UNITS = {"": 1, "K": 1 << 10, "M": 1 << 20, "G": 1 << 30, "T": 1 << 40}


class Settings(NamedTuple):
    compiler: str
    targets: tuple[str, ...]
    host_compiler: str
    device_flags: tuple[str, ...]
    strict_host: bool
    intel_id: bool
    openmp_compiler: str
    shortcuts: bool
    cache: bool
    cache_dir: str
    cache_size: int
    records_dir: str
    jobs: int
    verbose: bool
    # A file that the build system rewrites when a setting changes; objects depend on it.
    stamp: str


class Setting(NamedTuple):
    """One row of the table from which CMake, SCons and the manual take the settings."""

    name: str
    default: str
    meaning: str
    # Whether changing it can change an output, so that a build system must build again.
    shapes_output: bool = False
    # Whether it names a program. A build signature holds what that program is, not where.
    is_program: bool = False
    is_for_scons: bool = True


# A new setting needs a row here and a field above. Then run tools/update_manual.py.
TABLE = (
    Setting("COMPILER", "see below", "DPC++'s driver or prefix", True, is_program=True),
    Setting("TARGETS", "`spir64`", "[Device targets](gpus.md#naming-targets)", True),
    Setting(
        "HOST_COMPILER", "the project's; `g++` for `sycl-c++`",
        "May have a launcher and options, as in `ccache g++`", True, is_program=True,
    ),
    Setting("DEVICE_FLAGS", "none", "Options for the device pass, quoted as in a shell", True),
    Setting(
        "STRICT_HOST", "off",
        "Make [falling back to DPC++](host-compiler.md) an error, for a file or a whole command",
        True,
    ),
    Setting(
        "INTEL_ID", "off",
        "Show a CMake project the compiler id `IntelLLVM`, and keep Intel's options from your "
        "compiler", True, is_for_scons=False,
    ),
    Setting(
        "OPENMP_COMPILER", "the host compiler, if it is clang", "The clang for OpenMP offload",
        True, is_program=True,
    ),
    Setting(
        "SHORTCUTS", "on",
        "Off, a file that includes SYCL [reads all of it and gets a device pass](performance.md)",
        True,
    ),
    Setting("CACHE", "on", "Use the cache"),
    Setting(
        "CACHE_DIR", "`sycl-tool` in `XDG_CACHE_HOME` or `~/.cache`",
        "Created private to you. If it cannot be written, builds go on without it.",
    ),
    Setting("CACHE_SIZE", "`5G`", "The least recently used entries go first"),
    Setting(
        "RECORDS_DIR", "`sycl-tool/records` in `XDG_STATE_HOME` or `~/.local/state`",
        "Where [the report's records](report.md#where-the-records-are) are kept",
    ),
    Setting(
        "JOBS", "one for each core",
        "Passes and device links at once, within make's jobserver if there is one",
    ),
    Setting(
        "VERBOSE", "off",
        "Print each step, ready to paste into a shell. The steps' files stay in the cache.",
    ),
)  # fmt: skip
# The stamp is not the user's to set.
NAMES = (*(setting.name for setting in TABLE), "STAMP")


def load(given: Mapping[str, str] | None = None) -> Settings:
    """Reads each setting from `given`, whose keys have no prefix, or else from the environment."""

    def text(name: str) -> str:
        return (given or {}).get(name, os.environ.get(PREFIX + name, "")).strip()

    default_cache = os.path.join(user_folder("XDG_CACHE_HOME", ".cache"), "sycl-tool")
    return Settings(
        compiler=os.path.expanduser(text("COMPILER")),
        targets=split_list(text("TARGETS")),
        host_compiler=text("HOST_COMPILER"),
        device_flags=split_words(text("DEVICE_FLAGS"), PREFIX + "DEVICE_FLAGS"),
        strict_host=parse_switch(text("STRICT_HOST") or "off", PREFIX + "STRICT_HOST"),
        intel_id=parse_switch(text("INTEL_ID") or "off", PREFIX + "INTEL_ID"),
        openmp_compiler=text("OPENMP_COMPILER"),
        shortcuts=parse_switch(text("SHORTCUTS") or "on", PREFIX + "SHORTCUTS"),
        cache=parse_switch(text("CACHE") or "on", PREFIX + "CACHE"),
        cache_dir=os.path.abspath(os.path.expanduser(text("CACHE_DIR") or default_cache)),
        cache_size=_parse_size(text("CACHE_SIZE") or "5G"),
        records_dir=text("RECORDS_DIR")
        and os.path.abspath(os.path.expanduser(text("RECORDS_DIR"))),
        jobs=_parse_jobs(text("JOBS") or "0"),
        verbose=parse_switch(text("VERBOSE") or "off", PREFIX + "VERBOSE"),
        stamp=text("STAMP"),
    )


def as_option(name: str, value: str) -> str:
    """Returns a setting as a -D option, the one spelling that every editor, shell and compiler
    cache lets through.
    """
    return f"-D{PREFIX}{name}={percent_encoded(value)}"


def percent_encoded(text: str) -> str:
    escaped = re.sub(rb"[^\w+,./:=-]", lambda match: b"%%%02X" % match[0][0], os.fsencode(text))
    return escaped.decode()


def percent_decoded(text: str) -> str:
    if "%00" in text:
        raise SyclToolError(
            f"the setting {text!r} has %00, a NUL byte. Write a percent sign as %25."
        )
    plain = re.sub(rb"%([0-9A-F]{2})", lambda match: bytes([int(match[1], 16)]), os.fsencode(text))
    return os.fsdecode(plain)


def user_folder(variable: str, default: str) -> str:
    return os.environ.get(variable) or os.path.expanduser(f"~/{default}")


def split_list(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(text.replace(",", " ").replace(";", " ").split()))


def split_words(text: str, name: str) -> tuple[str, ...]:
    try:
        return tuple(shlex.split(text))
    except ValueError as error:
        raise SyclToolError(
            f"{name} is {text!r}, which cannot be split into words ({error}). "
            "Quote it as you would in a shell."
        ) from None


def parse_switch(text: str, name: str) -> bool:
    if text.lower() not in _TRUE + _FALSE:
        raise SyclToolError(f"{name} is {text!r}. Set it to on or off.")
    return text.lower() in _TRUE


def _parse_size(text: str) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) *([KMGT]?)(?:I?B)?", text.upper())
    if not match:
        raise SyclToolError(f"{PREFIX}CACHE_SIZE is {text!r}. Set it to a size such as 500M or 5G.")
    return int(float(match[1]) * _UNITS[match[2]])


def _parse_jobs(text: str) -> int:
    if not text.isdecimal():
        raise SyclToolError(f"{PREFIX}JOBS is {text!r}. Set it to a number of jobs.")
    return int(text)

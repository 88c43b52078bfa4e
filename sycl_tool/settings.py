"""Defines the settings that all front ends share, and reads them from text."""

import os
import re
import shlex
from collections.abc import Callable, Mapping
from typing import Annotated, Any, NamedTuple

from sycl_tool.errors import SyclToolError

PREFIX = "SYCL_TOOL_"
_TRUE = ("1", "on", "true", "yes", "y")
_FALSE = ("0", "off", "false", "no", "n", "none")
_UNITS = {"": 1, "K": 1 << 10, "M": 1 << 20, "G": 1 << 30, "T": 1 << 40}


def user_folder(variable: str, default: str) -> str:
    return os.environ.get(variable) or os.path.expanduser(f"~/{default}")


def split_list(text: str, _name: str = "") -> tuple[str, ...]:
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


def _parse_size(text: str, name: str) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) *([KMGT]?)(?:I?B)?", text.upper())
    if not match:
        raise SyclToolError(f"{name} is {text!r}. Set it to a size such as 500M or 5G.")
    return int(float(match[1]) * _UNITS[match[2]])


def _parse_jobs(text: str, name: str) -> int:
    if not text.isdecimal():
        raise SyclToolError(f"{name} is {text!r}. Set it to a number of jobs.")
    return int(text)


def _parse_text(text: str, _name: str) -> str:
    return text


def _parse_program(text: str, _name: str) -> str:
    return os.path.expanduser(text)


def _parse_folder(text: str, _name: str) -> str:
    return text and os.path.abspath(os.path.expanduser(text))


def _parse_cache_folder(text: str, name: str) -> str:
    return _parse_folder(text or f"{user_folder('XDG_CACHE_HOME', '.cache')}/sycl-tool", name)


class Setting(NamedTuple):
    """What the code, CMake, SCons and the manual know of one setting."""

    # It takes the text, and the setting's name for its error.
    parse: Callable[[str, str], Any]
    default: str = ""
    # A setting with no meaning here is not the user's: our front ends pass it to the driver.
    meaning: str = ""
    # The manual's words for a default that is no plain value.
    shown_default: str = ""
    # Whether changing it can change an output, so that a build system must build again.
    shapes_output: bool = False
    # Whether it names a program. A build signature holds what that program is, not where.
    is_program: bool = False


class Settings(NamedTuple):
    """A new setting is a field here, with a `meaning` if users may set it.

    Without `shapes_output`, changing it rebuilds nothing. Run tools/update_manual.py afterwards.
    """

    compiler: Annotated[str, Setting(
        _parse_program, "", "DPC++'s driver or prefix", "see below",
        shapes_output=True, is_program=True,
    )]  # fmt: skip
    targets: Annotated[tuple[str, ...], Setting(
        split_list, "", "[Device targets](gpus.md#naming-targets)", "`spir64`", shapes_output=True,
    )]  # fmt: skip
    host_compiler: Annotated[str, Setting(
        _parse_text, "", "May have a launcher and options, as in `ccache g++`",
        "the project's; `g++` for `sycl-c++`", shapes_output=True, is_program=True,
    )]  # fmt: skip
    device_flags: Annotated[tuple[str, ...], Setting(
        split_words, "", "Options for the device pass, quoted as in a shell", "none",
        shapes_output=True,
    )]  # fmt: skip
    strict_host: Annotated[bool, Setting(
        parse_switch, "off",
        "Make [falling back to DPC++](host-compiler.md) an error, for a file or a whole command",
        shapes_output=True,
    )]  # fmt: skip
    intel_id: Annotated[bool, Setting(
        parse_switch, "off",
        "Show a CMake project [Intel's identity](migrating.md#intels-identity), and keep Intel's "
        "options from your compiler", shapes_output=True,
    )]  # fmt: skip
    openmp_compiler: Annotated[str, Setting(
        _parse_text, "", "The clang for OpenMP offload", "the host compiler, if it is clang",
        shapes_output=True, is_program=True,
    )]  # fmt: skip
    shortcuts: Annotated[bool, Setting(
        parse_switch, "on",
        "Off, a file that includes SYCL [reads all of it and gets a device pass](performance.md)",
        shapes_output=True,
    )]  # fmt: skip
    cache: Annotated[bool, Setting(parse_switch, "on", "Use the cache")]
    cache_dir: Annotated[str, Setting(
        _parse_cache_folder, "",
        "Created private to you. If it cannot be written, builds go on without it.",
        "`sycl-tool` in `XDG_CACHE_HOME` or `~/.cache`",
    )]  # fmt: skip
    cache_size: Annotated[int, Setting(
        _parse_size, "5G", "The least recently used entries go first"
    )]  # fmt: skip
    records: Annotated[bool, Setting(parse_switch, "on", "Keep records for `sycl-tool report`")]
    records_size: Annotated[int, Setting(_parse_size, "100M", "The oldest records go first")]
    records_dir: Annotated[str, Setting(
        _parse_folder, "", "Where [the report's records](report.md#where-the-records-are) are kept",
        "`sycl-tool/records` in `XDG_STATE_HOME` or `~/.local/state`",
    )]  # fmt: skip
    jobs: Annotated[int, Setting(
        _parse_jobs, "0",
        "Passes and device links at once, within make's jobserver if there is one",
        "one for each idle core",
    )]  # fmt: skip
    verbose: Annotated[bool, Setting(
        parse_switch, "off",
        "Print each step, ready to paste into a shell. The steps' files stay in the cache.",
    )]  # fmt: skip

    # A build system asks for SYCL by this, since editors take -fsycl to mean the device pass.
    enable: Annotated[bool, Setting(parse_switch, "off")]
    # The project was written for another SYCL compiler, and has found us in its place.
    ported: Annotated[bool, Setting(parse_switch, "off")]
    # The command is a configure check.
    is_check: Annotated[bool, Setting(parse_switch, "off")]
    # The targets that the build system has chosen for `native`.
    native: Annotated[tuple[str, ...], Setting(split_list)]
    # A file that the build system rewrites when a setting changes; objects depend on it.
    stamp: Annotated[str, Setting(_parse_text)]
    # A file in which the build system learns how much of SYCL the command has used.
    receipt: Annotated[str, Setting(_parse_text)]

    @property
    def is_for_own_compiler(self) -> bool:
        """Says whether the project was written for its own compiler, and not for DPC++."""
        return self.enable and not (self.ported or self.intel_id)


ALL: dict[str, Setting] = {
    field.upper(): kind.__metadata__[0] for field, kind in Settings.__annotations__.items()
}
PUBLIC = {name: setting for name, setting in ALL.items() if setting.meaning}


def load(given: Mapping[str, str] | None = None) -> Settings:
    """Reads each setting from `given`, whose keys have no prefix, or else from the environment."""
    values = []
    for name, setting in ALL.items():
        text = (given or {}).get(name, os.environ.get(PREFIX + name, "")).strip()
        values.append(setting.parse(text or setting.default, PREFIX + name))
    return Settings(*values)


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

"""One source file to compile, and the names that follow from it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from sycl_tool import disk_cache, files
from sycl_tool.cmdline.command import Command, Option, Stage
from sycl_tool.reasons import Reason
from sycl_tool.toolchain.host_compiler import Compiler

_SUFFIXES = {Stage.ASSEMBLY: ".s", Stage.OBJECT: ".o"}


class Language(Enum):
    PLAIN = auto()
    SYCL = auto()
    OPENMP = auto()


class Treatment(NamedTuple):
    language: Language
    # For a SYCL source, this is the compiler of its host code.
    compiler: Compiler


class CompileOutput(NamedTuple):
    """Holds a compile's output, the files that it read, and why it took any slower way."""

    output: bytes | None
    read: list[str]
    has_device_code: bool = False
    fell_back: Reason | None = None
    not_precompiled: Reason | None = None
    # The user's headers that brought the host pass the most text, with the bytes of each.
    largest_headers: Mapping[str, int] = {}


@dataclass(frozen=True)
class Unit:
    command: Command
    input: Option
    stage: Stage
    output: str
    # The file that coverage notes and split DWARF are named after.
    named_after: str
    # Tells this compile's file-local names from another's. compile/output/identity.py makes it.
    id: str = ""

    @classmethod
    def alone(cls, command: Command, source: Option) -> "Unit":
        """Returns the unit for one source of a command that does not link."""
        stem = stem_of(source.value)
        if command.stage is Stage.PREPROCESS:
            default = "-"
        elif source.name.endswith("-header"):
            default = source.value + ".gch"
        elif command.has("-fsycl-device-only"):
            default = stem + ".bc"
        else:
            default = stem + _SUFFIXES.get(command.stage, ".o")
        output = command.value("-o") or default
        return cls(command, source, command.stage, output, stem + ".o" if output == "-" else output)

    @property
    def source(self) -> str:
        return self.input.value

    @property
    def rule_target(self) -> str:
        """Returns the depfile's target, which is the program if this command also links."""
        program = self.command.value("-o") if self.command.stage is Stage.LINK else ""
        return program if program and not files.is_stream(program) else self.named_after

    @property
    def rule_file(self) -> str:
        return self.command.value("-MF") or os.path.splitext(self.rule_target)[0] + ".d"

    @property
    def is_half(self) -> bool:
        """Says whether another command, perhaps with other options, makes the rest of this file."""
        return self.command.has("-fsycl-device-only", "-fsycl-host-only", "-S")

    @property
    def lists_system_headers(self) -> bool:
        return not self.command.has("-MM", "-MMD")

    @property
    def draft(self) -> Path:
        """Returns the temporary output.

        It lies beside the real one and has its stem, since compilers name coverage and debug files
        after it.
        """
        dot = "" if os.path.splitext(self.named_after)[1] else "."
        return Path(f"{self.named_after}{dot}-sycl-tmp")

    def sibling(self, suffix: str) -> str:
        return os.path.splitext(self.named_after)[0] + suffix

    def mapped(self, path: str) -> str:
        """Returns the path as the user's prefix maps want it written into objects."""
        for option in reversed(self.command.named("-ffile-prefix-map=", "-fdebug-prefix-map=")):
            old, _, new = option.value.rpartition("=")
            if old and path.startswith(old):
                return new + path[len(old) :]
        return path

    @property
    def virtual_source(self) -> str:
        """Returns the name of a file that DPC++ reads in the source's place. No edit changes it."""
        name = disk_cache.key(self.mapped(files.working_folder()), self.mapped(self.source))
        return f"sycl-{name[:16]}.cpp"


def stem_of(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]

"""Asks compilers about themselves, and remembers the answers by each compiler's identity."""

import os
import re
import shutil
from collections.abc import Sequence
from typing import NamedTuple

from sycl_tool import cache, files, process
from sycl_tool.errors import SyclToolError
from sycl_tool.toolchain.host import INCLUDE_VARIABLES

_STANDARDS = {201703: "17", 202002: "20", 202302: "23"}


class HostFacts(NamedTuple):
    macros: dict[str, str]
    # In search order.
    include_folders: list[str]

    @property
    def clang(self) -> bool:
        return "__clang__" in self.macros

    @property
    def dpcpp(self) -> bool:
        return "__INTEL_LLVM_COMPILER" in self.macros

    @property
    def gcc_version(self) -> int:
        return int(self.macros.get("__GNUC__", "0"))

    @property
    def default_standard(self) -> str:
        """The compiler's own default, raised to the C++17 that SYCL needs."""
        year = int(self.macros.get("__cplusplus", "0").rstrip("L"))
        return f"-std=gnu++{_STANDARDS.get(year, '17')}"


def locate(program: str) -> str:
    found = shutil.which(program)
    if not found:
        raise SyclToolError(
            f"the compiler {program} was not found. Install it, or give its full path "
            "(SYCL_TOOL_HOST_COMPILER names the host compiler)."
        )
    return os.path.abspath(found)


def identity(program: str) -> list[str]:
    found = locate(program)
    return [found, files.stamp(os.path.realpath(found))]


def host_facts(words: Sequence[str], store: cache.Cache) -> HostFacts:
    def ask() -> tuple[dict[str, str], list[str]]:
        env = {"LANGUAGE": "C", **dict.fromkeys(INCLUDE_VARIABLES)}
        result = process.run([*words, "-x", "c++", "-E", "-dM", "-v", os.devnull], env)
        if result.code:
            process.run([*words, "-x", "c++", "-E", os.devnull], env).relay()
        search = re.search(r"<\.\.\.> search starts here:\n(.*?)End of", result.messages, re.DOTALL)
        if not search:
            raise SyclToolError(
                f"{words[0]} does not answer like g++ or clang++. Use one of those."
            )
        folders = [os.path.realpath(line.strip()) for line in search[1].splitlines()]
        return parse_macros(result.output), folders

    return HostFacts(*store.remember(cache.key("host", identity(words[0]), words), ask))


def parse_macros(text: str) -> dict[str, str]:
    return dict(re.findall(r"^#define (\w+) ?(.*)$", text, re.MULTILINE))


def parse_jobs(messages: str) -> list[list[str]]:
    """The commands that a clang driver lists under -###."""
    return [
        [re.sub(r"\\(.)", r"\1", word) for word in re.findall(r'"((?:\\.|[^"\\])*)"', line)]
        for line in messages.splitlines()
        if line.startswith(' "')
    ]


def driver_errors(messages: str) -> list[str]:
    return re.findall(r"^\S+: error: (.*)$", messages, re.MULTILINE)


def refuse_unknown(driver: str, options: Sequence[str]) -> None:
    said = process.run([driver, "-###", "-fsycl", *options, "-c", "-x", "c++", os.devnull]).messages
    if unknown := [error for error in driver_errors(said) if "unknown argument" in error]:
        raise SyclToolError(f"DPC++ refuses these options: {'; '.join(unknown)}")


def known_warnings(clang: str, store: cache.Cache) -> set[str]:
    def ask() -> list[str]:
        lines = process.run([clang, "--autocomplete=-W"]).output.splitlines()
        return [line.split()[0][2:] for line in lines if line.startswith("-W")]

    return set(store.remember(cache.key("warnings", files.stamp(clang)), ask))

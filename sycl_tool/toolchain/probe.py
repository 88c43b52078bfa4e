"""Asks compilers about themselves, and remembers the answers by each compiler's identity."""

import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from typing import NamedTuple

from sycl_tool import disk_cache, files, process
from sycl_tool.errors import SyclToolError
from sycl_tool.toolchain import kinds
from sycl_tool.toolchain.host_compiler import INCLUDE_VARIABLES
from sycl_tool.toolchain.kinds import CompilerKind

# In English, since we read it, and without the folders that we spell out as options.
PLAIN_ENVIRONMENT = {"LANGUAGE": "C", **dict.fromkeys(INCLUDE_VARIABLES)}
_JOB_WORD = re.compile(r'"((?:\\.|[^"\\])*)"|(\S+)')
_STANDARDS = {201703: "17", 202002: "20", 202302: "23"}


class HostFacts(NamedTuple):
    macros: dict[str, str]
    # They are listed in the order in which the compiler searches them.
    include_folders: list[str]

    @property
    def kind(self) -> CompilerKind:
        return kinds.defining(self.macros) or kinds.GCC

    @property
    def gcc_version(self) -> int:
        return int(self.macros.get("__GNUC__", "0"))

    @property
    def standard_folders(self) -> list[str]:
        """Returns the include folders, starting with the C++ standard library's.

        Any earlier ones were added by a compiler wrapper, and appear among its options.
        """
        library = (i for i, folder in enumerate(self.include_folders) if "/c++/" in folder + "/")
        return self.include_folders[next(library, 0) :]

    @property
    def is_modern(self) -> bool:
        return int(self.macros.get("__cplusplus", "0").rstrip("L")) >= min(_STANDARDS)

    @property
    def default_standard(self) -> str:
        """Returns the compiler's own default, raised to the C++17 that SYCL needs."""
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


def host_facts(words: Sequence[str]) -> HostFacts:
    """Asks a compiler for its macros and include folders.

    The answer is never cached: it takes 10 ms, and a wrapper can change it unseen.
    """
    result = process.run([*words, "-x", "c++", "-E", "-dM", "-v", os.devnull], PLAIN_ENVIRONMENT)
    if result.code:
        process.run([*words, "-x", "c++", "-E", os.devnull], PLAIN_ENVIRONMENT).relay()
    search = re.search(r"<\.\.\.> search starts here:\n(.*?)End of", result.messages, re.DOTALL)
    if not search:
        raise not_a_compiler(words[0])
    folders = [os.path.realpath(line.strip()) for line in search[1].splitlines()]
    return HostFacts(parse_macros(result.output), folders)


def not_a_compiler(program: str) -> SyclToolError:
    return SyclToolError(f"{program} does not behave like g++ or clang++. Use one of those.")


def kind_of(words: Sequence[str], store: disk_cache.Cache) -> CompilerKind | None:
    """Returns the family of a compiler, judged by the macros that it predefines.

    Returns None for an unknown one, or one that cannot preprocess C, as some for Fortran.
    """

    def ask() -> list[str] | None:
        result = process.run([*words, "-x", "c", "-E", "-dM", os.devnull])
        macros = {} if result.code else parse_macros(result.output)
        return [kind.macro for kind in kinds.KINDS if kind.macro in macros] or None

    defined = store.remember(disk_cache.key("kind", identity(words[0]), words), ask)
    return kinds.defining(defined or ())


def takes_clang_options(words: Sequence[str], store: disk_cache.Cache) -> bool:
    kind = kind_of(words, store)
    return bool(kind and kind.takes_clang_options)


def keeps_quoted_backslash(words: Sequence[str]) -> bool:
    """Says whether a compiler keeps a backslash within single quotes in a response file."""
    with tempfile.NamedTemporaryFile(prefix="sycl-tool-") as file:
        file.write(b"'-DQUOTED=\"a\\b\"'")
        file.flush()
        said = process.run([*words, f"@{file.name}", "-x", "c++", "-E", "-dM", os.devnull])
    return '"a\\b"' in said.output


def processor() -> str:
    with open("/proc/cpuinfo") as description:
        return next((line for line in description if line.startswith("flags")), "")


def parse_macros(text: str) -> dict[str, str]:
    return dict(re.findall(r"^#define (\w+) ?(.*)$", text, re.MULTILINE))


def parse_jobs(messages: str) -> list[list[str]]:
    """Returns the commands that a driver lists under -###.

    GCC quotes only the words that need it.
    """
    jobs = []
    for line in messages.split("\n"):
        if line.startswith(" ") and not line.startswith(" ("):
            words = _JOB_WORD.findall(line)
            jobs.append([re.sub(r"\\(.)", r"\1", quoted) or bare for quoted, bare in words])
    return jobs


def driver_errors(messages: str) -> list[str]:
    return re.findall(r"^\S+: error: (.*)$", messages, re.MULTILINE)


def refuse_unknown(driver: str, options: Sequence[str]) -> None:
    said = process.run([driver, "-###", "-fsycl", *options, "-c", "-x", "c++", os.devnull]).messages
    if unknown := [error for error in driver_errors(said) if "unknown argument" in error]:
        raise SyclToolError(f"DPC++ refuses these options: {'; '.join(unknown)}")


def takes_option(driver: str, option: str, store: disk_cache.Cache) -> bool:
    def ask() -> bool:
        return option in process.run([driver, "--help-hidden"]).check("DPC++").output.split()

    return store.remember(disk_cache.key("takes", files.stamp(driver), option), ask)


def known_warnings(clang: str, store: disk_cache.Cache) -> set[str]:
    def ask() -> list[str]:
        lines = process.run([clang, "--autocomplete=-W"]).check("DPC++").output.splitlines()
        return [line.split()[0][2:] for line in lines if line.startswith("-W")]

    return set(store.remember(disk_cache.key("warnings", files.stamp(clang)), ask))

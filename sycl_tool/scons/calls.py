"""Finds the compiler in a command that SCons has expanded, and says what it is asked to do."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from itertools import takewhile
from typing import Any, NamedTuple

from SCons.Subst import escape_list

from sycl_tool.cmdline import offloading
from sycl_tool.cmdline.command import Command, Stage, words_of
from sycl_tool.scons import variables
from sycl_tool.toolchain.host_compiler import LAUNCHERS

# $LINK comes last, since SCons looks at every source to expand it.
_PROGRAMS = ("CXX", "SHCXX", "CC", "SHCC", "LINK", "SHLINK", "LDMODULE")
_COMMANDS = tuple(f"{name}COM" for name in _PROGRAMS)
_SEPARATORS = ("&&", "||", ";", "|", "&")
_REDIRECTION = re.compile(r"\d?[<>]|\)$")
_ASSIGNMENT = re.compile(r"\w+=")


class Job(Enum):
    # A C++ source that is compiled as SYCL.
    SYCL = auto()
    # A C++ source that only sees SYCL's headers.
    PLAIN = auto()
    # Any other compile with options that only sycl-tool knows, such as C with OpenMP offload.
    OFFLOAD = auto()
    LINK = auto()


class Call(NamedTuple):
    job: Job
    # The words of the line from `start` up to `end` are the compiler's, with any cache before it.
    start: int
    end: int
    compiler: str
    command: Command


def find(action: Any, line: Sequence[Any], targets: Any, sources: Any, env: Any) -> Iterator[Call]:
    """Yields the calls in one line of an action that are sycl-tool's business, the last first."""
    words = [str(word) for word in line]
    for start, end in reversed(_spans(action, words, targets, sources, env)):
        own = takewhile(_is_argument, escape_list(line[end:], env["ESCAPE"]))
        try:
            arguments = shlex.split(" ".join(own))
        except ValueError:
            continue  # The compiler's name is inside a quoted text.
        command = Command.parse(arguments)
        if job := _job(command, " ".join(words_of(command.options)), env):
            compiler = " ".join(escape_list(line[start:end], env["ESCAPE"]))
            yield Call(job, start, end, compiler, command)


def _is_argument(word: str) -> bool:
    return word not in _SEPARATORS and not _REDIRECTION.match(word)


def _job(command: Command, text: str, env: Any) -> Job | None:
    cxx = [source.value for source in command.sources if source.name.startswith("c++")]
    if variables.has_tool(env) and command.sources:
        if cxx and (variables.is_enabled(env) or cxx[0].endswith(variables.SUFFIX)):
            return Job.SYCL
        if offloading.is_ours(text):
            return Job.OFFLOAD
        if cxx and command.stage is not Stage.LINK:
            return Job.PLAIN
    return Job.LINK if command.links else None


def _spans(
    action: Any, words: list[str], targets: Any, sources: Any, env: Any
) -> list[tuple[int, int]]:
    """Returns where the line runs one of the environment's compilers."""
    for name in _PROGRAMS:
        program = [str(word) for word in env.subst_list(f"${name}", 0, targets, sources)[0]]
        while program and _ASSIGNMENT.match(program[0]):
            del program[0]
        # A temporary file takes all but the first word.
        is_cut = len(words) == 2 and words[1].startswith("@")
        spans = list(_occurrences(program[:1] if is_cut else program, words))
        if run := [span for span in spans if _starts_command(words, span[0])]:
            return run
        # Behind an unknown word, it is run by a launcher only if this is a compile or a link.
        if spans and _is_compile_or_link(action, env):
            return spans[-1:]
    return []


def _occurrences(program: list[str], words: list[str]) -> Iterator[tuple[int, int]]:
    for index in range(len(words)):
        if program and words[index : index + len(program)] == program:
            start = index
            while start and os.path.basename(words[start - 1]) in LAUNCHERS:
                start -= 1
            yield start, index + len(program)


def _starts_command(words: list[str], index: int) -> bool:
    while index and _ASSIGNMENT.match(words[index - 1]):
        index -= 1
    return not index or words[index - 1].endswith((*_SEPARATORS, "("))


def _is_compile_or_link(action: Any, env: Any) -> bool:
    """Says whether an action is $CXXCOM or its kin, or one of a list of actions there."""
    text = str(action.cmd_list)
    for name in _COMMANDS:
        own = [item for item in env.Flatten(env.get(name, "")) if isinstance(item, str)]
        if re.search(rf"\$\{{?{name}\b", text) or (text in own and "echo" not in text.split()[:1]):
            return True
    return False

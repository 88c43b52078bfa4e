"""Rewrites a call of the compiler for each of its readers: people, editors, Ninja and the shell."""

import os
import re
import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from SCons.Subst import CmdStringHolder, escape_list

from sycl_tool import records, settings
from sycl_tool.cmdline import offloading
from sycl_tool.cmdline.command import HIDDEN, Stage
from sycl_tool.disk_cache import Cache
from sycl_tool.scons import signature, variables
from sycl_tool.scons.calls import Call, Job
from sycl_tool.toolchain import headers, native, probe

# A shell takes its command as one argument, of at most 128 kB.
_LONGEST_COMMAND = 130_000
# What a link in an environment without the tool takes from one that has it.
_LENT = ("OPENMP_COMPILER", *(n for n, one in settings.PUBLIC.items() if not one.shapes_output))


def shown(call: Call, line: list[Any]) -> list[Any]:
    """Returns the user's own command, with -fsycl if it compiles SYCL."""
    if call.job is not Job.SYCL or call.command.has("-fsycl", "-fno-sycl"):
        return line
    return [*line[: call.end], *_words(["-fsycl"]), *line[call.end :]]


def for_editors(call: Call, line: list[Any], targets: Sequence[Any], env: Any) -> list[Any]:
    """Returns a command that works, and that a plain clang can read too."""
    if call.job is Job.PLAIN:
        return routed(call, line, targets, env, {})
    hidden = []
    for word in line[call.end :]:
        is_intels = re.match(f"{offloading.unknown_to_clang()}|-fp-model=", str(word))
        hidden.append(_words([HIDDEN + str(word)])[0] if is_intels else word)
    return routed(call, [*line[: call.end], *hidden], targets, env, {}, _header_options(env))


def for_ninja(call: Call, line: list[Any], targets: Sequence[Any], env: Any) -> list[Any]:
    """Ninja's only signature is the command, so that must change with the compilers."""
    stamp = signature.of_compilers(variables.lender(env, targets))
    return routed(call, line, targets, env, {"STAMP": stamp})


def routed(
    call: Call,
    line: list[Any],
    targets: Sequence[Any],
    env: Any,
    private: dict[str, str],
    options: Sequence[str] = (),
) -> list[Any]:
    """Returns the line that does the job, with these settings and options added to the call."""
    if call.job is Job.PLAIN:
        added = [*_header_options(env), *options] if is_like_gcc(call, env) else []
        return [*line[: call.end], *_words(added), *line[call.end :]]
    words = [variables.script("sycl-c++"), "-ccc-gcc-name", settings.percent_encoded(call.compiler)]
    for name, text in (_settings(call, targets, env) | private).items():
        words.append(settings.as_option(name, text))
    return [*line[: call.start], *_words([*words, *options]), *line[call.end :]]


def is_like_gcc(call: Call, env: Any) -> bool:
    """Says whether the compiler takes g++'s options. The one of a plain file may be nvcc."""
    words = variables.located(env, call.compiler)
    store = Cache(settings.load(variables.given(env)))
    return os.path.isfile(words[0]) and probe.kind_of(words, store) is not None


def depfile_of(call: Call) -> str | None:
    """Returns the depfile that the user's own options ask for, "" if none, or None for a call that
    makes no single object.
    """
    command = call.command
    if command.stage not in (Stage.OBJECT, Stage.ASSEMBLY) or len(command.sources) != 1:
        return None
    if not command.has("-MD", "-MMD"):
        return ""
    output = command.value("-o") or os.path.basename(command.sources[0].value)
    return command.value("-MF") or os.path.splitext(output)[0] + ".d"


def within_limit(line: list[Any], folder: Path, env: Any) -> list[Any]:
    """Moves a command into a script if it is too long for the shell, as our words can make it."""
    text = os.fsencode(" ".join(escape_list(line, env["ESCAPE"])))
    if len(text) < _LONGEST_COMMAND:
        return line
    (folder / "command").write_bytes(text)
    return _words([env.subst("$SHELL"), str(folder / "command")])


def _header_options(env: Any) -> list[str]:
    found = variables.find_dpcpp(env)
    return headers.options_for_plain_file(found) if found else []


def _settings(call: Call, targets: Sequence[Any], env: Any) -> dict[str, str]:
    lender = variables.lender(env, targets)
    given = variables.given(lender)
    if lender is not env:
        given = {name: given[name] for name in _LENT if name in given} | variables.given(env)
    # The command's own environment may lack the variables that these follow from.
    chosen = settings.load(given)
    given["CACHE_DIR"], given["RECORDS_DIR"] = chosen.cache_dir, records.folders(chosen)[0]
    if found := variables.find_dpcpp(lender):
        given["COMPILER"] = str(found.compiler)
    if native.NAME in call.command._replace(given=given).settings().targets:
        given["NATIVE"] = ",".join(variables.native_targets(found))
    if call.job is Job.SYCL:
        given["ENABLE"] = "1"
    if any(target.is_conftest() for target in targets):
        given["IS_CHECK"] = "1"
    return given


def _words(texts: Iterable[str]) -> list[Any]:
    return [CmdStringHolder(text, literal=shlex.quote(text) != text) for text in texts]

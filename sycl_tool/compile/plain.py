"""Compiles a source that has no SYCL in it: OpenMP offload code, or an ordinary file."""

import os
import re
from pathlib import Path

from sycl_tool import files
from sycl_tool.cmdline.command import Command, Option, Stage, parse_options, words_of
from sycl_tool.cmdline.table import Route
from sycl_tool.compile.passes.runner import HOST_PASS
from sycl_tool.compile.unit import Language, Treatment, Unit
from sycl_tool.errors import OwnLimitError
from sycl_tool.formats import depfile
from sycl_tool.toolchain import hints, probe
from sycl_tool.workspace import Workspace

_TARGET_REGION = re.compile(rb"^\s*#\s*pragma\s+omp\s+target", re.MULTILINE)
_CLANG_ROUTES = (Route.PREPROCESSOR, Route.BOTH, Route.HOST, Route.WARNING, Route.CLANG)


def compile_plain(workspace: Workspace, unit: Unit, treatment: Treatment) -> None:
    command, compiler, language = unit.command, treatment.compiler, unit.input.name
    offloading = treatment.language is Language.OPENMP
    rest = command._replace(options=tuple(o for o in command.options if o.route is not Route.INPUT))
    rest = rest.without("-o", "-x", *(option.name for option in command.routed(Route.LINK)))
    if offloading and compiler.words != workspace.compiler.words:
        # The options were written for another compiler.
        routes = (*_CLANG_ROUTES, Route.DEPENDENCIES)
        words = words_of([*rest.routed(*routes), *rest.named("-c", "-S", "-E", "-fsyntax-only")])
        words = ["-fPIE", "-Wno-unknown-warning-option", *words]
    else:
        clang = probe.takes_clang_options(compiler.words, workspace.cache)
        words = rest.host_arguments(clang=clang, offloading=bool(command.routed(Route.LIBRARY)))
    if offloading:
        words += ["-fopenmp", "-Qunused-arguments", *words_of(command.routed(Route.OPENMP))]
        words += words_of(command.named("--offload-arch="))

    def run(*more: str) -> None:
        arguments = workspace.shortened([*words, *more, "-x", language, unit.source])
        hints.relay(workspace.run([*compiler.command, *arguments], step=HOST_PASS))

    if command.stage is Stage.LINK:
        with files.removed_after(unit.draft) as draft:
            run("-c", *_rule_options(unit), "-o", str(draft))
            files.publish(draft, unit.output)
    elif unit.output == "-" or unit.stage is Stage.CHECK:
        run()
    else:
        run("-o", unit.output)
    if offloading and (rule := command.value("-MF")) and os.path.exists(workspace.settings.stamp):
        files.write(
            rule, depfile.with_prerequisite(Path(rule).read_bytes(), workspace.settings.stamp)
        )


def alone(unit: Unit) -> Command:
    """Returns the command that compiles this source and nothing else."""
    command = unit.command
    rest = command.without("-o", "-x", *(option.name for option in command.routed(Route.LINK)))
    words = ["-c", *_rule_options(unit)] if command.stage is Stage.LINK else []
    words += [] if unit.output == "-" or unit.stage is Stage.CHECK else ["-o", unit.output]
    kept = (option for option in rest.options if option.route is not Route.INPUT)
    own = parse_options([*words, "-x", unit.input.name, unit.source])
    return Command((*kept, *own), command.given, None)


def _rule_options(unit: Unit) -> list[str]:
    """Returns the options that name the depfile and its target.

    Left alone, the compiler would write a rule for our temporary object.
    """
    if not unit.command.has("-MD", "-MMD"):
        return []
    target = [] if unit.command.has("-MT", "-MQ") else ["-MQ", unit.rule_target]
    return ["-MF", unit.rule_file, *target]


def includes_sycl(workspace: Workspace, command: Command, source: Option) -> bool:
    """Says whether a source is SYCL, in a command that has the flags of both SYCL and OpenMP
    offload.
    """
    standards = [option for option in command.named("-std=") if "++" in option.value]
    options = words_of([*command.routed(Route.PREPROCESSOR), *standards])
    listing = [*workspace.compiler.words, *options, "-M", "-MG", "-MT", "x", "-x", "c++"]
    listed = workspace.run([*listing, source.value])
    if not listed.output:
        listed.relay()
    # With SYCL's macros missing, an #error is no fault, and the list is still whole.
    read = depfile.prerequisites(listed.output)
    if not any(path.endswith("/sycl.hpp") for path in read):
        return False
    for path in filter(os.path.isfile, read):
        if not path.startswith("/usr/") and _TARGET_REGION.search(Path(path).read_bytes()):
            raise OwnLimitError(f"{source.value} has both SYCL and an OpenMP target region")
    return True

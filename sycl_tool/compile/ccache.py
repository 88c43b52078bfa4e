"""Lets ccache store a whole SYCL compile, by showing it sycl-c++ as the compiler."""

import os
import shlex
import sys
from pathlib import Path

from sycl_tool import disk_cache, files, process, settings
from sycl_tool.cmdline.command import Stage, words_of
from sycl_tool.cmdline.table import Route
from sycl_tool.compile.output import dependencies, identity
from sycl_tool.compile.passes.commands import Passes
from sycl_tool.compile.unit import CompileOutput, Unit
from sycl_tool.formats import depfile
from sycl_tool.formats.layouts import Place
from sycl_tool.reasons import BY_ID, Why
from sycl_tool.toolchain import probe
from sycl_tool.toolchain.dpcpp import OWN_FOLDER
from sycl_tool.workspace import Workspace

# ccache understands these, and may rewrite their paths. The rest reach the compile behind its back.
_SHOWN = (Route.PREPROCESSOR, Route.BOTH, Route.HOST, Route.OWN_HOST, Route.EACH, Route.WARNING)


def is_launcher(workspace: Workspace) -> bool:
    return [os.path.basename(word) for word in workspace.host.launcher[:1]] == ["ccache"]


def can_store(unit: Unit) -> bool:
    return unit.command.stage is Stage.OBJECT and unit.input.name == "c++" and unit.output != "-"


def compile_cached(workspace: Workspace, unit: Unit) -> None:
    """Compiles through ccache.

    In depend mode ccache trusts our depfile, which lists the headers of every pass.
    """
    command, host = unit.command, workspace.host
    ccache, *further = host.launcher
    prefix = further or shlex.split(process.run([ccache, "-k", "prefix_command"]).output)
    rest = command.without("-o", "-x", "-c", "-ccc-gcc-name", "-fsycl-host-compiler=")
    hidden = words_of(
        o for o in rest.options if o.route not in (*_SHOWN, Route.INPUT, Route.DEPENDENCIES)
    )
    given = {**command.given, "HOST_COMPILER": shlex.join([*prefix, *host.words]), "STAMP": ""}
    hidden += [settings.as_option(name, value) for name, value in given.items()]
    folder = workspace.folder("ccache")
    entry = [sys.executable, "-I", "-S", str(files.PACKAGE / "launch.py"), "--", host.program]
    script = folder / "sycl-c++"
    script.write_bytes(os.fsencode(f'#!/bin/sh\nexec {shlex.join([*entry, *hidden])} "$@"\n'))
    script.chmod(0o700)
    rule = folder / "rule.d"
    arguments = [*words_of(command.routed(*_SHOWN)), "-MD", "-MF", str(rule), "-MT", "x", "-c"]
    arguments += ["-x", "c++", unit.source, "-o", unit.output]
    env = {
        "CCACHE_COMPILERCHECK": f"string:{_identity(workspace, unit)}",
        "CCACHE_COMPILERTYPE": "other",
        "CCACHE_DEPEND": "1",
        "CCACHE_DIRECT": "1",
        "CCACHE_PREFIX": "",
        **dict.fromkeys(("CCACHE_NODEPEND", "CCACHE_NODIRECT", "CCACHE_COMPILER")),
    }
    process.run([ccache, str(script), *workspace.shortened(arguments)], env, step="ccache").relay()
    read = depfile.prerequisites(os.fsdecode(rule.read_bytes()))
    if command.has("-MMD"):
        # A header that is listed needlessly costs nothing, so only the sure ones are left out.
        top = workspace.dpcpp.prefix
        folders = [*probe.host_facts(host.words).standard_folders, str(files.PACKAGE)]
        folders += [f"{top}/{name}" for name in ("include", "lib", "opt", OWN_FOLDER)]
        folders += map(os.path.realpath, command.values("-isystem"))
        system = tuple(f"{folder}/" for folder in folders)
        read = [path for path in read if not os.path.realpath(path).startswith(system)]
    dependencies.write(workspace, unit, read)


def stored_route(unit: Unit) -> CompileOutput:
    """Reads the notes of an object that ccache restored, to learn how it was compiled.

    The result says whether it has device code, and whether it fell back to DPC++.
    """
    from sycl_tool.formats.fat import Binary  # Few compiles need it, and it is slow to import.

    found = Binary.at(Path(unit.output)).notes if os.path.isfile(unit.output) else []
    reason = None
    if name := next((note.fell_back for note in found if note.fell_back), ""):
        cause = "ccache restored an object whose host code DPC++ had compiled"
        why = BY_ID.get(name, Why.OWN_LIMIT)
        reason = why.at(Place(unit.source, 0, 0), cause, "compile it without ccache to see why")
    return CompileOutput(
        None, [], has_device_code=any(note.parts for note in found), fell_back=reason
    )


def _identity(workspace: Workspace, unit: Unit) -> str:
    """Returns a digest of the inputs that affect the object and that ccache cannot see.

    It depends on no timestamp and on no path of the toolchain.
    """
    programs = (workspace.dpcpp.tool("clang"), probe.locate(workspace.host.program))
    return disk_cache.key(
        [os.path.getsize(program) for program in programs],
        identity.beside_the_text(Passes.ask(workspace, unit.command), unit),
        workspace.settings.strict_host,
    )

"""What a target's last command has used beyond what SCons knows: settings, and files.

It is kept in .sconsign beside the target's own entry. Its present state is part of the target's
signature, so a target is rebuilt for just what it depends on.
"""

import os
import re
from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

import SCons.Node
import SCons.Node.FS
import SCons.SConsign
import SCons.Script

from sycl_tool import files, settings
from sycl_tool.disk_cache import digest, key
from sycl_tool.scons import signature, variables
from sycl_tool.toolchain import native

# What a compile has used of the toolchain: nothing, SYCL's headers, or its passes.
NOTHING, HEADERS, PASSES = "nothing", "headers", "passes"
# What a link has added: the run time, or device images too.
RUN_TIME, IMAGES = "run time", "images"

# A compiler's signature stands for its own headers, wherever it is installed.
_COMPILERS_OWN = re.compile(r"/.*(/include/c\+\+/|/lib/gcc/|/lib/clang/)")
_NATIVE_OPTION = re.compile(rf"-fsycl-targets=\S*\b{native.NAME}\b")
_SUFFIX = " (sycl-tool)"
_states: dict[tuple[int, str, bool], tuple[Any, str]] = {}


class Usage(NamedTuple):
    kind: str
    # One path on each line. Many targets have the same, so it is stored and hashed once.
    paths: str = ""


def of_compile(kind: str, read: Iterable[str], target: Any, env: Any) -> Usage:
    """Returns a compile's usage, with the files in `read` that nothing else accounts for."""
    known = set()
    for node in (*target.all_children(scan=False), *target.ignore):
        if isinstance(node, SCons.Node.FS.File):
            known |= {node.abspath, node.srcnode().abspath, node.rfile().abspath}
    found = variables.find_dpcpp(env)
    toolchain = (f"{files.PACKAGE}/", *([f"{found.prefix}/"] if found else []))
    top, paths = f"{env.Dir('#').abspath}/", set()
    for path in map(os.path.abspath, read):
        if path.startswith(toolchain):
            kind = HEADERS if kind == NOTHING else kind
        elif path not in known and (path.startswith(top) or not _COMPILERS_OWN.match(path)):
            paths.add(path.removeprefix(top))
    return Usage(kind, "\n".join(sorted(paths)))


def stored(target: Any) -> Usage | None:
    if not isinstance(target, SCons.Node.FS.File):
        return None
    folders = target.dir.get_all_rdirs() if target.fs.Top.repositories else [target.dir]
    for folder in folders:
        if entry := folder.sconsign().entries.get(target.name + _SUFFIX):
            return Usage(*entry.binfo.bact) if entry.binfo.bact else None
    return None


def store(target: Any, usage: Usage | None) -> None:
    if usage != stored(target) and isinstance(target, SCons.Node.FS.File):
        target.dir.sconsign().set_entry(target.name + _SUFFIX, _entry(usage))


@cache
def _entry(usage: Usage | None) -> Any:
    """Targets of one usage share an entry, which SCons then stores and loads once.

    It is of SCons's own types, so that it can be read without this tool.
    """
    entry = SCons.SConsign.SConsignEntry()
    entry.ninfo, entry.binfo = SCons.Node.FS.FileNodeInfo(), SCons.Node.FS.FileBuildInfo()
    entry.binfo.bact = tuple(usage or ())
    return entry


def state(usage: Usage, target: Any, env: Any, command: str) -> str:
    """Returns a digest of what the used settings and files now are."""
    # While the build files are read, and between an interactive session's builds, things change.
    if SCons.Script.sconscript_reading or SCons.Node.interactive:
        _forget()
    env = variables.lender(env, [target])
    has_native = native.NAME in command and bool(_NATIVE_OPTION.search(command))
    name = id(env), usage.kind, has_native
    if name not in _states:
        # Holding the environment keeps its id from being used again.
        _states[name] = env, key(_used_settings(usage.kind, env, has_native=has_native))[:16]
    return _states[name][1] + _of_files(target.fs.Top.abspath, usage.paths)


def generated(usage: Usage, env: Any) -> list[Any]:
    """Returns the used files that the build itself makes."""
    return _generated(env.fs.Top, usage.paths)


def _used_settings(kind: str, env: Any, *, has_native: bool) -> list[object]:
    given = variables.given(env)
    used: list[object] = []
    if kind in (NOTHING, HEADERS, PASSES):
        # These decide whether a file gets more than the user's own command.
        used += [variables.is_enabled(env), "HOST_COMPILER" in given, given.get("DEVICE_FLAGS")]
    if kind == NOTHING:
        return used
    found = variables.find_dpcpp(env)
    used.append(signature.of_compilers(env))
    if kind in (RUN_TIME, IMAGES):
        used.append(found and str(found.prefix))  # It is in the rpath.
    if kind in (PASSES, IMAGES):
        chosen = settings.load(given)
        if has_native or native.NAME in chosen.targets:
            targets = (*chosen.targets, native.NAME) if has_native else chosen.targets
            targets = tuple(native.replaced(targets, variables.native_targets(found)))
            chosen = chosen._replace(targets=targets)
        for name, setting in settings.PUBLIC.items():
            if setting.shapes_output and not setting.is_program:
                used.append(getattr(chosen, name.lower()))
    return [*used, signature.of_processor()] if kind == IMAGES else used


@cache
def _of_files(top: str, paths: str) -> str:
    return key([_of_file(os.path.join(top, path)) for path in paths.splitlines()])[:16]


@cache
def _of_file(path: str) -> str:
    return digest([files.contents(path)]) if os.path.exists(path) else "missing"


@cache
def _generated(top: Any, paths: str) -> list[Any]:
    own = [path for path in paths.splitlines() if not path.startswith("/usr/")]
    return [node for node in map(top.Entry, own) if node.has_builder()]


def _forget() -> None:
    _states.clear()
    for remembered in (_of_files, _of_file, _generated):
        remembered.cache_clear()

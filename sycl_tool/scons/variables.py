"""Reads sycl-tool's settings from a construction environment's SYCL_* variables."""

import os
import shlex
import shutil
import sysconfig
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import SCons.Action

from sycl_tool import files, settings
from sycl_tool.errors import SyclToolError
from sycl_tool.toolchain import dpcpp, native
from sycl_tool.toolchain.host_compiler import Compiler

SUFFIX = ".sycl"
_MARK = "_SYCL_TOOL"
# The environments that have loaded the tool themselves, as opposed to their clones.
_loaders: list[Any] = []


def add_tool(env: Any) -> None:
    env[_MARK] = True
    env.SetDefault(SYCL_ENABLE=True)
    _loaders.append(env)


def has_tool(env: Any) -> bool:
    return env is not None and _MARK in env


def is_enabled(env: Any) -> bool:
    return settings.parse_switch(_text(env, "ENABLE"), "SYCL_ENABLE")


def lender(env: Any, targets: Iterable[Any]) -> Any:
    """Returns the environment whose toolchain serves a command: its own, or else its inputs'."""
    if has_tool(env):
        return env
    for target in targets:
        for child in target.children(scan=False):
            if has_tool(child.env):
                return child.env
    return _loaders[0]


def given(env: Any) -> dict[str, str]:
    """Returns the settings from the construction variables, or else from the user's environment,
    which SCons hides from commands.
    """
    found = {}
    for name in settings.PUBLIC:
        outer = env["ENV"].get(settings.PREFIX + name) or os.environ.get(settings.PREFIX + name, "")
        if text := _text(env, name) or str(outer):
            found[name] = text
    for name in ("HOST_COMPILER", "OPENMP_COMPILER"):
        if name in found and not env.WhereIs(found[name]):
            found[name] = shutil.which(found[name]) or found[name]
    return found


def _text(env: Any, name: str) -> str:
    value = env.get(f"SYCL_{name}")
    if value is None or isinstance(value, int):
        return "" if value is None else str(value)
    if isinstance(value, str) or hasattr(value, "abspath") or isinstance(value, Path):
        text = str(getattr(value, "abspath", None) or env.subst(str(value)))
        return env.Dir(text).abspath if text.startswith("#") else text
    words = [env.subst(str(word)) for word in env.Flatten(value)]
    return ",".join(words) if name == "TARGETS" else shlex.join(words)


def located(env: Any, compiler: str) -> tuple[str, ...]:
    """Returns a compiler's words, less any cache before it, with the program's full path."""
    program, *options = Compiler.parse(compiler).words
    return (env.WhereIs(program) or program, *options)


def find_dpcpp(env: Any) -> dpcpp.Dpcpp | None:
    """Returns the environment's DPC++, or None.

    A missing DPC++ is no error here: the first compile that needs it reports that.
    """
    chosen = given(env)
    own = (located(env, text)[0] for text in (chosen.get("HOST_COMPILER", ""), env.subst("$CXX")))
    return _find(chosen.get("COMPILER") or env.WhereIs("icpx") or "", *own)


@cache
def _find(setting: str, *own: str) -> dpcpp.Dpcpp | None:
    try:
        return dpcpp.find(setting, *own)
    except SyclToolError:
        return None


@cache
def native_targets(found: dpcpp.Dpcpp | None) -> tuple[str, ...]:
    if not found:
        return ()
    if SCons.Action.print_actions:
        print(f"sycl-tool: {native.choose(found)}")
    return native.choose(found).targets


@cache
def script(name: str) -> str:
    """Returns the path of the command that was installed with this package, wherever SCons itself
    is.
    """
    folders = [f"{prefix}/bin" for prefix in files.PACKAGE.parents[3:4]]
    folders += [sysconfig.get_path("scripts"), os.environ.get("PATH", "")]
    if found := shutil.which(name, path=os.pathsep.join(folders)):
        return found
    raise SyclToolError(f"{name} was not found. Install sycl-tool with pip, or put it on PATH.")

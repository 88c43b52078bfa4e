"""The SCons tool: sends the ordinary builders' commands through sycl-c++."""

import re
from functools import cache
from typing import Any

import SCons.Action
import SCons.Builder
import SCons.SConf
import SCons.Tool
import SCons.Tool.cxx

from sycl_tool.scons import bundle, check, commands, display

# Each command, the variable that names its program, and what kind of command it is.
_COMMANDS = {
    "CXXCOM": ("CXX", commands.CXX),
    "SHCXXCOM": ("SHCXX", commands.CXX),
    "CCCOM": ("CC", commands.C),
    "SHCCCOM": ("SHCC", commands.C),
    "LINKCOM": ("LINK", commands.LINK),
    "SHLINKCOM": ("SHLINK", commands.LINK),
    "LDMODULECOM": ("LDMODULE", commands.LINK),
}
_SUFFIX = ".sycl"


def exists(env: Any) -> bool:
    return commands.find_dpcpp(env) is not None


def generate(env: Any, **variables: Any) -> None:
    env.Replace(**variables)
    if "_SYCL_CXX" in env:
        return
    for needed, tool in (
        ("CCCOM", "gcc"),
        ("CXXCOM", "g++"),
        ("LINKCOM", "gnulink"),
        ("ARCOM", "ar"),
    ):
        if needed not in env:
            env.Tool(tool)
    env.SetDefault(SYCL_ENABLE=True)
    for name, (program, kind) in _COMMANDS.items():
        env[f"_SYCL_{program}"] = start = commands.Start(program, kind)
        env.SetDefault(**{f"{name}STR": display.Shown(name, start)})
    for name in display.FLAG_VARIABLES:
        env[f"_SYCL_{name}"] = display.FlagsForEditors(name)
    _route_commands(env)
    _outlast_later_tools()
    _add_suffix(env)
    _add_prelink_builder(env)
    env.AddMethod(bundle.bundle, "Bundle")
    _scan_device_folders()
    SCons.SConf.SConfBase.CheckSYCL = check.check_sycl


def _route_commands(env: Any) -> None:
    for name, (program, kind) in _COMMANDS.items():
        if isinstance(env[name], str) and "$_SYCL_" not in env[name]:
            env[name] = re.sub(rf"\${program}\b", f"$_SYCL_{program}", env[name], count=1)
            if kind == commands.CXX and "$_SYCL_" in env[name]:
                flags = "|".join(display.FLAG_VARIABLES)
                env[name] = re.sub(rf"\$(?=({flags})\b)", "$_SYCL_", env[name])
    for name in ("LINKCOM", "SHLINKCOM", "LDMODULECOM", "ARCOM"):
        # The shell takes a command as one argument, of at most 128 kB.
        if isinstance(env[name], str) and "TEMPFILE" not in env[name]:
            env[f"_SYCL_WHOLE_{name}"] = env[name]
            env[name] = f"${{TEMPFILE('$_SYCL_WHOLE_{name}', '${name}STR')}}"


@cache
def _outlast_later_tools() -> None:
    """Routes the commands again after each tool that is loaded later.

    A compiler's or linker's tool resets the commands, and such a link would lose its kernels.
    """
    load = SCons.Tool.Tool.__call__

    def load_and_route(tool: Any, env: Any, *arguments: Any, **variables: Any) -> None:
        load(tool, env, *arguments, **variables)
        if "_SYCL_CXX" in env:
            _route_commands(env)

    SCons.Tool.Tool.__call__ = load_and_route


def _add_suffix(env: Any) -> None:
    static, shared = SCons.Tool.createObjBuilders(env)
    for builder in (static, shared):
        builder.add_action(_SUFFIX, builder.cmdgen[".cpp"])
        builder.add_emitter(_SUFFIX, builder.emitter[".cpp"])
    SCons.Tool.SourceFileScanner.add_scanner(_SUFFIX, SCons.Tool.CScanner)
    if _SUFFIX not in SCons.Tool.cxx.CXXSuffixes:
        SCons.Tool.cxx.CXXSuffixes.append(_SUFFIX)


def _add_prelink_builder(env: Any) -> None:
    env["_SYCL_PRELINK"] = commands.Start("CXX", commands.LINK)
    env["SYCLPRELINKCOM"] = "$_SYCL_PRELINK -fsycl-prelink -o $TARGET $SOURCES"
    env.SetDefault(SYCLPRELINKCOMSTR="sycl-tool prelink -o $TARGET $SOURCES")
    env["BUILDERS"]["PrelinkedLibrary"] = SCons.Builder.Builder(
        action=SCons.Action.Action("$SYCLPRELINKCOM", "$SYCLPRELINKCOMSTR"),
        prefix="$LIBPREFIX",
        suffix="$LIBSUFFIX",
        src_suffix="$OBJSUFFIX",
        src_builder="StaticObject",
    )


def _scan_device_folders() -> None:
    """Makes SCons's scanner search the include folders that only the device pass gets."""
    scanner = SCons.Tool.CScanner
    if not isinstance(scanner.path_function, commands.SearchPath):
        scanner.path_function = commands.SearchPath(scanner.path_function)

"""The SCons tool. It adds builders, and leaves every variable of the project's as it is."""

from typing import Any

import SCons.Action
import SCons.Builder
import SCons.Tool
import SCons.Tool.cxx

from sycl_tool.scons import bundle_method, patches, variables

_NEEDED_TOOLS = {"CCCOM": "gcc", "CXXCOM": "g++", "LINKCOM": "gnulink", "ARCOM": "ar"}


def exists(env: Any) -> bool:
    return variables.find_dpcpp(env) is not None


def generate(env: Any, **given: Any) -> None:
    env.Replace(**given)
    if variables.has_tool(env):
        return
    for needed, tool in _NEEDED_TOOLS.items():
        if needed not in env:
            env.Tool(tool)
    variables.add_tool(env)
    _add_suffix(env)
    _add_prelink_builder(env)
    env.AddMethod(_sycl_object, "SyclObject")
    env.AddMethod(_shared_sycl_object, "SharedSyclObject")
    env.AddMethod(bundle_method.bundle, "Bundle")
    patches.apply()


def _sycl_object(env: Any, *arguments: Any, **overrides: Any) -> Any:
    return env.StaticObject(*arguments, **{**overrides, "SYCL_ENABLE": True})


def _shared_sycl_object(env: Any, *arguments: Any, **overrides: Any) -> Any:
    return env.SharedObject(*arguments, **{**overrides, "SYCL_ENABLE": True})


def _add_suffix(env: Any) -> None:
    suffix = variables.SUFFIX
    for builder in SCons.Tool.createObjBuilders(env):
        builder.add_action(suffix, builder.cmdgen[".cpp"])
        builder.add_emitter(suffix, builder.emitter[".cpp"])
    SCons.Tool.SourceFileScanner.add_scanner(suffix, SCons.Tool.CScanner)
    if suffix not in SCons.Tool.cxx.CXXSuffixes:
        SCons.Tool.cxx.CXXSuffixes.append(suffix)


def _add_prelink_builder(env: Any) -> None:
    env["SYCLPRELINKCOM"] = "$CXX -fsycl-prelink -o $TARGET $SOURCES"
    env.SetDefault(SYCLPRELINKCOMSTR="sycl-tool prelink -o $TARGET $SOURCES")
    env["BUILDERS"]["PrelinkedLibrary"] = SCons.Builder.Builder(
        action=SCons.Action.Action("$SYCLPRELINKCOM", "$SYCLPRELINKCOMSTR"),
        prefix="$LIBPREFIX",
        suffix="$LIBSUFFIX",
        src_suffix="$OBJSUFFIX",
        src_builder="StaticObject",
    )

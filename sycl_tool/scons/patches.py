"""All that sycl-tool changes in SCons itself. Each patch says why no public hook can serve.

They hold for every environment, since a link must take its kernels wherever it runs.
"""

import json
import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from functools import cache, wraps
from pathlib import Path
from typing import Any

import SCons.Node
import SCons.SConf
import SCons.Tool.cxx
import SCons.Util
from SCons.Action import CommandAction
from SCons.CacheDir import CacheDir
from SCons.Errors import UserError
from SCons.Subst import SUBST_SIG

from sycl_tool import files
from sycl_tool.disk_cache import key
from sycl_tool.errors import SyclToolError
from sycl_tool.scons import calls, check, routing, usage, variables
from sycl_tool.scons.execution import Execution

_SIGNED = " sycl-tool:"
_OUR_SIGNATURE = re.compile(rf"{_SIGNED}\w*")
_execution: ContextVar[Execution | None] = ContextVar("execution", default=None)


@cache
def apply() -> None:
    _wrap(CommandAction, "process", _process)
    _wrap(CommandAction, "execute", _execute)
    _wrap(CommandAction, "get_presig", _get_presig)
    _wrap(CommandAction, "get_implicit_deps", _get_implicit_deps)
    _wrap(CacheDir, "retrieve", _retrieve)
    _wrap(CacheDir, "push", _push)
    # A tool cannot add a check to Configure.
    SCons.SConf.SConfBase.CheckSYCL = check.check_sycl


def _wrap(owner: type, name: str, patch: Callable[..., Any]) -> None:
    original = getattr(owner, name)

    @wraps(original)
    def patched(*arguments: Any, **named: Any) -> Any:
        try:
            return patch(original, *arguments, **named)
        except SyclToolError as error:
            raise UserError(str(error)) from None

    setattr(owner, name, patched)


def _process(
    original: Any,
    action: Any,
    target: Any,
    source: Any,
    env: Any,
    executor: Any = None,
    overrides: Any = None,
) -> Any:
    """Routes a command once SCons has expanded it.

    $CXXCOM and $SPAWN are the project's to replace. Configure replaces $SPAWN too, and Ninja and
    the compilation database never call it.
    """
    lines, ignore, silent = original(action, target, source, env, executor, overrides)
    targets, sources = _nodes(target, source, executor)
    for number, line in enumerate(lines):
        for call in list(calls.find(action, line, targets, sources, env)):
            if execution := _execution.get():
                lines[number] = execution.routed(call, lines[number])
            elif overrides:  # Only the compilation database passes any.
                lines[number] = routing.for_editors(call, lines[number], targets, env)
            elif _generates_ninja():
                lines[number] = routing.for_ninja(call, lines[number], targets, env)
            else:
                lines[number] = routing.shown(call, lines[number])
    return lines, ignore, silent


def _execute(
    original: Any, action: Any, target: Any, source: Any, env: Any, executor: Any = None
) -> Any:
    """Learns what a command has used. A post-action would change the signature, and be shown."""
    with Execution(_nodes(target, source, executor)[0], env) as execution:
        token = _execution.set(execution)
        try:
            failure = original(action, target, source, env, executor)
        finally:
            _execution.reset(token)
        if not failure:
            execution.note_usage()
    return failure


def _get_presig(
    original: Any, action: Any, target: Any, source: Any, env: Any, executor: Any = None
) -> Any:
    """Signs what the last command has used.

    As a dependency, a file that only the compiler knows would be new to the second build, which
    would then compile everything again.
    """
    text = original(action, target, source, env, executor)
    targets, sources = _nodes(target, source, executor)
    if targets and (used := usage.stored(targets[0])):
        return text + _SIGNED + usage.state(used, targets[0], env, text)
    # An object that was built without the tool has no usage, and must be built again.
    if variables.has_tool(env) and _has_cxx(sources) and env.subst("$CXX", SUBST_SIG) in text:
        return text + _SIGNED
    return text


def _get_implicit_deps(
    original: Any, action: Any, target: Any, source: Any, env: Any, executor: Any = None
) -> Any:
    """Has the generated files that the last command read made before its signature is taken."""
    for node in _nodes(target, source, executor)[0][:1]:
        if (used := usage.stored(node)) and (first := usage.generated(used, env)):
            node.add_prerequisite(first)
    return original(action, target, source, env, executor)


def _retrieve(original: Any, cache_dir: Any, node: Any) -> Any:
    """Looks a target up in two steps, as ccache does: what it uses, and then the state of that.

    SCons's own key lacks what a fresh checkout does not yet know, such as a header behind a macro.
    """
    if not cache_dir.is_enabled():
        return original(cache_dir, node)
    used = None
    with suppress(OSError, ValueError, TypeError):
        used = usage.Usage(*json.loads(_usage_file(cache_dir, node).read_bytes()))
        node.cachesig = _key_with(used, node)
    is_hit = original(cache_dir, node)
    if is_hit:
        usage.store(node, used)
    return is_hit


def _push(original: Any, cache_dir: Any, node: Any) -> Any:
    """Stores a target for `_retrieve`."""
    if cache_dir.is_enabled() and not cache_dir.is_readonly():
        # The lookup may have left the key of another usage.
        with suppress(AttributeError):
            del node.cachesig
        if used := usage.stored(node):
            with suppress(OSError):  # The target is then a miss.
                path = _usage_file(cache_dir, node)
                path.parent.mkdir(exist_ok=True)
                files.write(path, json.dumps(used).encode())
            node.cachesig = _key_with(used, node)
    return original(cache_dir, node)


def _command(node: Any) -> str:
    return _OUR_SIGNATURE.sub("", os.fsdecode(bytes(node.get_executor().get_contents())))


def _plain_key(node: Any) -> str:
    children = [child.get_cachedir_csig() for child in node.children()]
    return key(children, _command(node), node.get_internal_path())


def _key_with(used: usage.Usage, node: Any) -> str:
    state = usage.state(used, node, node.get_build_env(), _command(node))
    return key(_plain_key(node), used, state)


def _usage_file(cache_dir: Any, node: Any) -> Path:
    name = _plain_key(node)
    return Path(cache_dir.path, name[: cache_dir.config["prefix_len"]].upper(), name)


def _nodes(target: Any, source: Any, executor: Any) -> tuple[list[Any], list[Any]]:
    if executor:
        return executor.get_all_targets(), executor.get_all_sources()
    return _listed(target), _listed(source)


def _listed(nodes: Any) -> list[Any]:
    listed = nodes if SCons.Util.is_List(nodes) else [nodes]
    return [node for node in listed if isinstance(node, SCons.Node.Node)]


def _has_cxx(sources: list[Any]) -> bool:
    return any(source.get_suffix() in SCons.Tool.cxx.CXXSuffixes for source in sources[:1])


def _generates_ninja() -> bool:
    tools = (sys.modules.get(f"SCons.Tool.{name}") for name in ("ninja", "ninja_tool"))
    return any(getattr(tool, "NINJA_STATE", None) for tool in tools)

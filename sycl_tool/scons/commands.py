"""Turns a construction environment's SYCL_* variables into the start of a command."""

import hashlib
import os
import shlex
import shutil
import sysconfig
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from SCons.Errors import UserError
from SCons.Subst import Literal

from sycl_tool import __version__, files, settings
from sycl_tool.cmdline.command import parse_options
from sycl_tool.errors import SyclToolError
from sycl_tool.toolchain import dpcpp
from sycl_tool.toolchain.host import Compiler

C, CXX, LINK = "C", "C++", "link"
_FLAGS = {
    C: "$CFLAGS $CCFLAGS $SHCFLAGS $SHCCFLAGS",
    CXX: "$CXXFLAGS $CCFLAGS $SHCXXFLAGS $SHCCFLAGS",
}
# These change no output, so they stay out of the build signature.
_UNSIGNED = ("CACHE", "CACHE_DIR", "CACHE_SIZE", "JOBS", "VERBOSE")


class Start:
    """A construction variable that stands where $CXX or $LINK stood."""

    def __init__(self, program: str, kind: str) -> None:
        self._program = program
        self._kind = kind

    def __call__(self, target: Any, source: Any, env: Any, for_signature: bool) -> Any:
        try:
            return self._words(target, source, env)
        except SyclToolError as error:
            raise UserError(str(error)) from None

    def _words(self, target: Any, source: Any, env: Any) -> Any:
        enabled = self._kind == CXX and settings.parse_switch(_text(env, "ENABLE"), "SYCL_ENABLE")
        if self._kind != LINK and not enabled:
            flags = env.subst(_FLAGS[self._kind])
            if "-fsycl" not in flags and "-fopenmp-targets" not in flags:
                return f"${self._program}"
        given = _given(env)
        program = env.subst(f"${self._program}", target=target, source=source)
        found = find_dpcpp(env)
        signed = {name: text for name, text in given.items() if name not in _UNSIGNED}
        unsigned = {name: text for name, text in given.items() if name in _UNSIGNED}
        unsigned["CACHE_DIR"] = settings.load(given).cache_dir
        named = (program, given.get("HOST_COMPILER"), given.get("OPENMP_COMPILER"))
        programs = [Compiler.parse(text).program for text in named if text]
        signed["STAMP"] = _identity(found, *(env.WhereIs(name) or name for name in programs))
        if found:
            signed["COMPILER"] = str(found.compiler)
        if enabled:
            signed["ENABLE"] = "1"
        words = [_word(script("sycl-c++")), "-ccc-gcc-name", settings.encode(program)]
        words += [settings.as_option(name, text) for name, text in signed.items()]
        words += ["$(", *(settings.as_option(name, text) for name, text in unsigned.items()), "$)"]
        # For editors, which read the command from compile_commands.json.
        return words + (
            [_word(f"-idirafter{found.include}")] if found and self._kind == CXX else []
        )


class SearchPath:
    """The C scanner's folders, and those in the device flags."""

    def __init__(self, usual: Callable[..., tuple[Any, ...]]) -> None:
        self._usual = usual

    def __call__(self, env: Any, *arguments: Any) -> tuple[Any, ...]:
        words = settings.load(_given(env)).device_flags if "_SYCL_CXX" in env else ()
        folders = (o.value for o in parse_options(words) if o.name in ("-I", "-isystem", "-iquote"))
        return (*self._usual(env, *arguments), *map(env.Dir("#").Dir, folders))


def find_dpcpp(env: Any) -> dpcpp.Dpcpp | None:
    """Without one, a compile that needs it says so; a project may need none."""
    return _find(_given(env).get("COMPILER", ""), env.WhereIs("icpx") or "")


@cache
def _find(setting: str, on_path: str) -> dpcpp.Dpcpp | None:
    try:
        return dpcpp.find(setting, on_path)
    except SyclToolError:
        return None


def _given(env: Any) -> dict[str, str]:
    """SCons hides the user's environment from commands, so we carry our part of it over."""
    found = {}
    for name in settings.NAMES:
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


@cache
def _identity(found: dpcpp.Dpcpp | None, *programs: str) -> str:
    """SCons signs a command's first word only, and the compilers stand behind ours."""
    digest = hashlib.sha256(__version__.encode())
    for program in (*programs, *([str(found.compiler)] if found else [])):
        digest.update(Path(program).read_bytes() if os.path.isfile(program) else b"")
    if found and os.path.exists(found.tool("clang")):
        digest.update(str(os.path.getsize(found.tool("clang"))).encode())
    return digest.hexdigest()[:12]


@cache
def script(name: str) -> str:
    """The one that was installed with this package, wherever SCons itself is."""
    folders = [f"{prefix}/bin" for prefix in files.PACKAGE.parents[3:4]]
    folders += [sysconfig.get_path("scripts"), os.environ.get("PATH", "")]
    if found := shutil.which(name, path=os.pathsep.join(folders)):
        return found
    raise SyclToolError(f"{name} was not found. Install sycl-tool with pip, or put it on PATH.")


def _word(text: str) -> Any:
    return text if shlex.quote(text) == text else Literal(text)

"""Turns a construction environment's SYCL_* variables into the start of a command."""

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

from sycl_tool import files, records, settings
from sycl_tool.cmdline import offloading
from sycl_tool.cmdline.command import Command, parse_options
from sycl_tool.errors import SyclToolError
from sycl_tool.scons import signature
from sycl_tool.toolchain import dpcpp
from sycl_tool.toolchain.host import Compiler

C, CXX, LINK = "C", "C++", "link"
_FLAGS = {
    C: "$CFLAGS $CCFLAGS $SHCFLAGS $SHCCFLAGS",
    CXX: "$CXXFLAGS $CCFLAGS $SHCXXFLAGS $SHCCFLAGS",
}
# These change no output, so they stay out of the build signature.
_UNSIGNED = [setting.name for setting in settings.TABLE if not setting.shapes_output]
# These name programs. The signature holds what each program is, and not its path.
_PATHS = [setting.name for setting in settings.TABLE if setting.is_program]


class Start:
    """Replaces $CXX or $LINK in SCons's commands, and adds sycl-c++ where it is needed."""

    def __init__(self, program: str, kind: str) -> None:
        self.program = program
        self._kind = kind

    def __call__(self, target: Any, source: Any, env: Any, for_signature: bool) -> Any:
        try:
            return self._words(target, source, env, for_signature)
        except SyclToolError as error:
            raise UserError(str(error)) from None

    def shown(self, env: Any) -> str:
        """Returns what SCons prints instead of sycl-c++ and its settings.

        That is the user's own compiler, with -fsycl if this is a SYCL compile.
        """
        is_sycl = self._kind == CXX and is_enabled(env)
        return f"${self.program}" + (" -fsycl" if is_sycl else "")

    def _is_ours(self, env: Any) -> bool:
        is_sycl = self._kind == CXX and is_enabled(env)
        return self._kind == LINK or is_sycl or offloading.is_ours(env.subst(_FLAGS[self._kind]))

    def _words(self, target: Any, source: Any, env: Any, for_signature: bool) -> Any:
        enabled = self._kind == CXX and is_enabled(env)
        if not self._is_ours(env):
            return f"${self.program}"
        given = _given(env)
        program = env.subst(f"${self.program}", target=target, source=source)
        found = find_dpcpp(env)
        named = (program, given.get("HOST_COMPILER"), given.get("OPENMP_COMPILER"))
        compilers = [_located(env, Compiler.parse(text)) for text in named if text]
        given["STAMP"] = signature.of_compilers(found, _variables(env), *compilers)
        chosen = settings.load(given)
        given["CACHE_DIR"], given["RECORDS_DIR"] = chosen.cache_dir, records.folders(chosen)[0]
        if found:
            given["COMPILER"] = str(found.compiler)
        if enabled:
            given["ENABLE"] = "1"
        if for_signature:
            # No path of this machine's is in it, unless it ends up in the output as an rpath.
            unsigned = _UNSIGNED if self._kind == LINK else (*_UNSIGNED, *_PATHS)
            signed = [settings.as_option(n, text) for n, text in given.items() if n not in unsigned]
            return ["sycl", *signed, *([signature.of_processor()] if self._kind == LINK else [])]
        words = [_word(script("sycl-c++")), "-ccc-gcc-name", settings.percent_encoded(program)]
        words += [settings.as_option(name, text) for name, text in given.items()]
        if found and self._kind == CXX:
            # For editors, which read the command from compile_commands.json.
            words.append(_word(f"-idirafter{found.include}"))
        return words


class SearchPath:
    """Adds to the C scanner's search path the include folders that only one pass gets."""

    def __init__(self, usual: Callable[..., tuple[Any, ...]]) -> None:
        self._usual = usual

    def __call__(self, env: Any, *arguments: Any) -> tuple[Any, ...]:
        words = []
        if "_SYCL_CXX" in env:
            flags = Command(tuple(parse_options(env.subst(_FLAGS[CXX]).split())), {}, None)
            words = [*settings.load(_given(env)).device_flags, *flags.for_side("-Xarch_device")]
            words += flags.for_side("-Xarch_host")
        folders = (o.value for o in parse_options(words) if o.name in ("-I", "-isystem", "-iquote"))
        return (*self._usual(env, *arguments), *map(env.Dir("#").Dir, folders))


def is_enabled(env: Any) -> bool:
    return settings.parse_switch(_text(env, "ENABLE"), "SYCL_ENABLE")


def is_verbose(env: Any) -> bool:
    return settings.parse_switch(_given(env).get("VERBOSE", "off"), "SYCL_VERBOSE")


def find_dpcpp(env: Any) -> dpcpp.Dpcpp | None:
    """Returns the environment's DPC++, or None.

    A missing DPC++ is no error here: the first compile that needs it reports that.
    """
    given = _given(env)
    named = (given.get("HOST_COMPILER", ""), env.subst("$CXX"))
    own = (_located(env, Compiler.parse(text))[0] for text in named)
    return _find(given.get("COMPILER") or env.WhereIs("icpx") or "", *own)


@cache
def _find(setting: str, *own: str) -> dpcpp.Dpcpp | None:
    try:
        return dpcpp.find(setting, *own)
    except SyclToolError:
        return None


def _given(env: Any) -> dict[str, str]:
    """Returns the settings from the construction variables, or else from the user's environment,
    which SCons hides from commands.
    """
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


def _located(env: Any, compiler: Compiler) -> tuple[str, ...]:
    return (env.WhereIs(compiler.program) or compiler.program, *compiler.words[1:])


def _variables(env: Any) -> tuple[tuple[str, str], ...]:
    return tuple((name, str(value)) for name, value in env["ENV"].items())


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


def _word(text: str) -> Any:
    return text if shlex.quote(text) == text else Literal(text)

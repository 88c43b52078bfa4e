"""What people and editors see of a command that goes through sycl-c++."""

import re
from typing import Any

from sycl_tool.cmdline import offloading
from sycl_tool.cmdline.command import HIDDEN
from sycl_tool.scons import commands

FLAG_VARIABLES = ("CXXFLAGS", "CCFLAGS", "SHCXXFLAGS", "SHCCFLAGS")


class Shown:
    """The default of a *COMSTR variable: the user's command, without our settings."""

    def __init__(self, command: str, start: commands.Start) -> None:
        self._command = command
        self._start = start

    def __call__(self, target: Any, source: Any, env: Any, for_signature: bool) -> str:
        text = env.get(f"_SYCL_WHOLE_{self._command}", env[self._command])
        if not isinstance(text, str) or commands.is_verbose(env):
            return ""  # SCons then prints the whole command.
        text = re.sub(rf"\$_SYCL_{self._start.program}\b", self._start.shown(env), text)
        text = re.sub(rf"\$_SYCL_(?=({'|'.join(FLAG_VARIABLES)})\b)", "$", text)
        # SCons would keep a space for each empty variable.
        return str(env.subst(text, target=target, source=source)).replace("$", "$$")


class FlagsForEditors:
    """Expands a variable of flags, with the options that clang lacks disguised as macros.

    Editors that read compile_commands.json then accept the command.
    """

    def __init__(self, variable: str) -> None:
        self._variable = variable

    def __call__(self, target: Any, source: Any, env: Any, for_signature: bool) -> Any:
        if for_signature:
            return f"${self._variable}"
        # Unlike the others, this option does not send a command through sycl-c++ by itself.
        more = "|-fp-model=" if commands.is_enabled(env) else ""
        return _hidden(env, env.get(self._variable, ""), f"{offloading.unknown_to_clang()}{more}")


def _hidden(env: Any, flags: Any, starts: str) -> Any:
    if isinstance(flags, str):
        if flags.strip() in (f"${name}" for name in FLAG_VARIABLES):
            return "$_SYCL_" + flags.strip()[1:]
        return re.sub(rf"(?<!\S)(?={starts})", HIDDEN, flags)
    if callable(flags):
        return flags
    # A word with a space in it is one option's value.
    is_plain = (isinstance(word, str) and " " not in word for word in env.Flatten(flags))
    words = zip(env.Flatten(flags), is_plain, strict=True)
    return [_hidden(env, word, starts) if plain else word for word, plain in words]

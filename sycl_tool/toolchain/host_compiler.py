"""The project's own compiler, as the words that name it and its launcher."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from sycl_tool import settings

# Each adds folders to the search, as this option would.
INCLUDE_VARIABLES = {"CPATH": "-I", "CPLUS_INCLUDE_PATH": "-isystem"}
LAUNCHERS = ("ccache", "sccache", "distcc", "icecc", "buildcache")


class Compiler(NamedTuple):
    # The program, and any options that came with it as in CXX="g++ -m64".
    words: tuple[str, ...]
    launcher: tuple[str, ...] = ()

    @classmethod
    def parse(cls, text: str, launcher: Sequence[str] = ()) -> "Compiler":
        path = os.path.expanduser(text)
        words = (path,) if os.path.exists(path) else settings.split_words(text, "The compiler")
        own = cls.of(words)
        return own if own.launcher else own._replace(launcher=tuple(launcher))

    @classmethod
    def of(cls, words: Sequence[str], launcher: Sequence[str] = ()) -> "Compiler":
        start = 0
        while start + 1 < len(words) and os.path.basename(words[start]) in LAUNCHERS:
            start += 1
        return cls(tuple(words[start:]) or ("g++",), (*launcher, *words[:start]))

    @property
    def program(self) -> str:
        return self.words[0]

    @property
    def command(self) -> list[str]:
        return [*self.launcher, *self.words]

"""Reads and writes the make rules in which compilers and linkers list what they read."""

import os
import re
from collections.abc import Sequence


def quote(path: str) -> str:
    return re.sub(r"(\\*)([ \t])", r"\1\1\\\2", path).replace("$", "$$").replace("#", r"\#")


def unquote(word: str) -> str:
    word = re.sub(r"(\\*)\1\\([ \t])", r"\1\2", word)
    return word.replace(r"\#", "#").replace("$$", "$")


def prerequisites(rules: str) -> list[str]:
    """Returns the prerequisites of the first rule in a compiler's depfile."""
    first = rules.replace("\\\n", " ").partition("\n")[0]
    words = re.findall(r"(?:\\.|\S)+", first.partition(": ")[2])
    return [unquote(word) for word in words]


def with_prerequisite(rules: bytes, path: str) -> bytes:
    return rules.replace(b": ", os.fsencode(f": {quote(path)} "), 1)


def linker_inputs(rules: str) -> list[str]:
    """Returns the inputs in a linker's depfile, where each has an empty rule.

    Some linkers quote the names and some do not.
    """
    names = dict.fromkeys(line[:-1] for line in rules.split("\n")[1:] if line.endswith(":"))
    return [name if os.path.exists(name) else unquote(name) for name in names]


def render(targets: Sequence[str], paths: Sequence[str], phony: Sequence[str] = ()) -> bytes:
    """Returns the text of a depfile.

    `targets` are written as they are, since -MT leaves their quoting to the user.
    """
    rule = " ".join(targets) + ":" + " \\\n".join(f" {quote(path)}" for path in paths) + "\n"
    return os.fsencode(rule + "".join(f"{quote(path)}:\n" for path in phony))

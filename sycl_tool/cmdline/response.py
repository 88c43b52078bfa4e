"""Response files, in GCC's syntax."""

import os
import re
from collections.abc import Iterable, Sequence

from sycl_tool.errors import SyclToolError

MAX_FILES = 2000
MAX_BYTES = 16 << 20
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


def expand(arguments: Sequence[str]) -> list[str]:
    """Replaces each `@file` by its words. As in GCC, one that names no file stays as it is."""
    expanded = []
    pending: list[tuple[str, tuple[str, ...]]] = [(word, ()) for word in reversed(arguments)]
    files = size = 0
    while pending:
        word, parents = pending.pop()
        if not word.startswith("@") or not os.path.isfile(word[1:]):
            expanded.append(word)
            continue
        path = os.path.realpath(word[1:])
        if path in parents:
            raise SyclToolError(f"the response file {word[1:]} includes itself. Remove that line.")
        files += 1
        size += os.path.getsize(path)
        if files > MAX_FILES or size > MAX_BYTES:
            raise SyclToolError(
                f"the response file {word[1:]} takes the command past the limit of {MAX_FILES} "
                f"files or {MAX_BYTES >> 20} MiB. Put the objects in archives."
            )
        with open(path, "rb") as file:
            text = os.fsdecode(file.read().removeprefix(_BYTE_ORDER_MARK))
        if "\0" in text:
            raise SyclToolError(f"the response file {word[1:]} is not text. Save it as UTF-8.")
        inside = (*parents, path)
        pending += [(inner, inside) for inner in reversed(split(text))]
    return expanded


def split(text: str) -> list[str]:
    words = []
    word: list[str] | None = None
    quote = ""
    for piece in re.findall(r"""\\.?|["']|[ \t\r\n]|[^\\"' \t\r\n]+""", text, re.DOTALL):
        if piece in " \t\r\n" and not quote:
            words += [] if word is None else ["".join(word)]
            word = None
            continue
        word = word or []
        if piece == quote or (piece in "\"'" and not quote):
            quote = "" if quote else piece
        else:
            word.append(piece.removeprefix("\\"))
    return words if word is None else [*words, "".join(word)]


def join(words: Iterable[str]) -> str:
    return "".join((re.sub(r"""([\s\\"'])""", r"\\\1", word) or '""') + "\n" for word in words)

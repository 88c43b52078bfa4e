"""Response files, in GCC's syntax."""

import os
import re
from collections.abc import Iterable, Sequence

from sycl_tool.errors import SyclToolError

MAX_FILES = 2000
MAX_BYTES = 16 << 20
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_PIECE = re.compile(r"""\\.?|["']|[ \t\r\n]|[^\\"' \t\r\n]+""", re.DOTALL)
_is_like_shell = False


def read_like_shell(is_like_shell: bool) -> None:
    """GCC 15 reads a backslash as a shell does. To older ones and clang, it always escapes."""
    global _is_like_shell
    _is_like_shell = is_like_shell


def depends_on_reader(arguments: Sequence[str]) -> bool:
    if not any(word.startswith("@") for word in arguments):
        return False
    return expand(arguments, like_shell=True) != expand(arguments, like_shell=False)


def expand(arguments: Sequence[str], *, like_shell: bool | None = None) -> list[str]:
    """Replaces each `@file` by its words. As in GCC, one that names no file stays as it is."""
    like_shell = _is_like_shell if like_shell is None else like_shell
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
        pending += [(inner, inside) for inner in reversed(split(text, like_shell=like_shell))]
    return expanded


def split(text: str, *, like_shell: bool = False) -> list[str]:
    words = []
    word: list[str] | None = None
    quote, position = "", 0
    while found := _PIECE.match(text, position):
        piece = found[0]
        if like_shell and piece[0] == "\\" and not _shell_escapes(piece[1:], quote):
            piece = "\\"
        position += len(piece)
        if like_shell and piece == "\\\n":
            continue
        if piece in " \t\r\n" and not quote:
            words += [] if word is None else ["".join(word)]
            word = None
            continue
        word = word or []
        if piece == quote or (piece in "\"'" and not quote):
            quote = "" if quote else piece
        elif piece == "\\" and like_shell and quote:
            word.append(piece)
        else:
            word.append(piece.removeprefix("\\"))
    return words if word is None else [*words, "".join(word)]


def _shell_escapes(character: str, quote: str) -> bool:
    return not quote or (quote == '"' and character in '$`"\\\n')


def join(words: Iterable[str]) -> str:
    """Returns text that every compiler reads alike. Only within quotes does a new line survive."""
    escaped = (re.sub(r"""([^\S\n]|[\\"'])""", r"\\\1", word) for word in words)
    return "".join((word.replace("\n", '"\n"') or '""') + "\n" for word in escaped)

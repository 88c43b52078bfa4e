"""Answers from a lambda's source text what neither compiler's output tells."""

import os
import re
from collections.abc import Iterator
from functools import cache
from itertools import takewhile
from pathlib import Path

from sycl_tool.formats.layouts import Place

_TOKEN = re.compile(
    r"""//.*|/\*(?s:.*?)\*/|R"(\w*)\((?s:.*?)\)\1"|"(?:\\.|[^"\\\n])*"|\d[\w.']*"""
    r"""|'(?:\\.|[^'\\\n])*'|\w+|\.\.\.|\S"""
)
_OPENING, _CLOSING = ("(", "[", "{"), (")", "]", "}")


def closing_line(place: Place) -> int:
    """Of its list of captures."""
    depth = 0
    for token in _tokens(place):
        depth += (token[0] == "[") - (token[0] == "]")
        if not depth:
            start = _offset(place)
            return place.line + token.string.count("\n", start, token.start())
    return place.line


def captures_pack_backwards(place: Place, pack: str) -> bool | None:
    """Clang captures a pack as it first expands it, and a right fold from its end.

    None if the lambda's expansions disagree, or if a macro hides one.
    """
    words = list(_whole_lambda(place))
    if "]" not in words:
        return None
    if pack in words[: words.index("]")]:
        return False
    uses = [
        index
        for index, word in enumerate(words)
        if word == pack and words[index - 3 : index - 1] != ["sizeof", "..."]
    ]
    answers = {next(_expansions_around(words, index), None) for index in uses}
    return answers.pop() if len(answers) == 1 else None


def is_expanded_backwards(place: Place) -> bool | None:
    """Of a lambda that a pack makes several of. None unless one expansion is seen around it."""
    tokens = [t for t in _TOKEN.finditer(_text(place.file)) if not t[0].startswith(("//", "/*"))]
    index = next((i for i, token in enumerate(tokens) if token.start() == _offset(place)), None)
    if index is None:
        return None
    around = list(_expansions_around([token[0] for token in tokens], index))
    return around[0] if len(around) == 1 else None


def _expansions_around(words: list[str], use: int) -> Iterator[bool]:
    """For each pack expansion that holds a word, from the inside: whether it is a right fold."""
    left, right = use, use - 1
    while left > 0:
        left, before = _to_bracket(words, left, -1)
        right, after = _to_bracket(words, right, 1)
        own = list(takewhile(lambda index: words[index] not in (";", "template"), after))
        ellipses = [i for i in own if words[i] == "..." and words[i - 1] != "sizeof"]
        if words[left] == "(" and any(_is_fold(words, index) for index in ellipses):
            yield True
        elif words[left] == "(" and any(words[i] == "..." and _is_fold(words, i) for i in before):
            yield False
        elif ellipses and "," not in (words[index] for index in own if index < ellipses[0]):
            if words[ellipses[0] - 1] == ">":
                return  # An operator, or the end of a template's arguments.
            yield False


def _to_bracket(words: list[str], start: int, step: int) -> tuple[int, list[int]]:
    """Walks to the bracket around a place. Also gives the words passed that no other holds."""
    inwards, outwards = (_OPENING, _CLOSING)[::step]
    passed, depth, index = [], 0, start + step
    while 0 <= index < len(words) and (depth or words[index] not in outwards):
        depth += (words[index] in inwards) - (words[index] in outwards)
        if not depth:
            passed.append(index)
        index += step
    return max(index, 0), passed


def _is_fold(words: list[str], ellipsis: int) -> bool:
    """A fold has an operator or its parenthesis before the ellipsis, and any other a pattern."""
    before = words[ellipsis - 1]
    return not (before[-1].isalnum() or before[-1] in "_\"'>" or before in _CLOSING)


def _whole_lambda(place: Place) -> Iterator[str]:
    depth = 0
    for token in _tokens(place):
        yield token[0]
        depth += (token[0] in _OPENING) - (token[0] in _CLOSING)
        if not depth and token[0] == "}":
            return


def _tokens(place: Place) -> Iterator[re.Match[str]]:
    """None if no lambda starts there, as when a macro writes it."""
    text, start = _text(place.file), _offset(place)
    if text[start : start + 1] == "[":
        yield from (t for t in _TOKEN.finditer(text, start) if not t[0].startswith(("//", "/*")))


def _offset(place: Place) -> int:
    starts = _line_starts(place.file)
    return starts[min(place.line, len(starts)) - 1] + place.column - 1


@cache
def _line_starts(path: str) -> list[int]:
    return [0, *(match.end() for match in re.finditer("\n", _text(path)))]


@cache
def _text(path: str) -> str:
    """One character for each byte, as columns count."""
    return Path(path).read_bytes().decode("latin-1") if os.path.isfile(path) else ""

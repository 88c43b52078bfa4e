"""Finds where two compilers give the user's lines different tokens, as after a test of __clang__.

Nothing here says that a difference matters. It writes the host compiler's tokens into the device
pass's text, and DPC++ then shows whether device code changes.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise, takewhile
from typing import NamedTuple

from sycl_tool.formats import preprocessed
from sycl_tool.formats.layouts import Place
from sycl_tool.formats.preprocessed import Text

_TOKEN = re.compile(
    r"""\w*"(?:\\.|[^"\\])*"\w*|\.?\d(?:[eEpP][+-]|[\w.'])*|\w*'(?:\\.|[^'\\])+'"""
    r"|\w+(?:\s*::\s*\w+)*|<<|>>|&&|\|\||\+\+|--|->|[-+*/%&|^<>=!]=|\S"
)
_LITERAL = re.compile(r"""\.?\d|\w*["']|true$|false$""")
# The compiler's or SYCL's own, as opposed to the user's.
_TOOLCHAINS = re.compile(r"__|_mm|asm$|sycl::")
_AFTER_A_CALLEE = ("(", "<", "volatile", "__volatile__")
_HINTS = ("inline", "__inline", "__inline__", "__restrict", "__restrict__", "__extension__")
SIGNATURE = "__PRETTY_FUNCTION__"
_FUNCTION_NAMES = ("__func__", "__FUNCTION__", SIGNATURE)
# It has the form of g++'s, so that code which takes one apart still compiles.
_OTHER_SIGNATURE = '"constexpr auto other() [with T = Other]"'
# What std::source_location gives each compiler's way, each with a call that gives another value.
_LOCATIONS = {"function_name": "file_name", "column": "line"}
_LOCATION_CALL = re.compile(rf"\.\s*({'|'.join(_LOCATIONS)})\s*\(\s*\)")
# These change a type, and g++ drops them without a word.
_DROPPED_ATTRIBUTES = ("ext_vector_type", "matrix_type")
_DROPPED = re.compile(rf"\b_*(?:{'|'.join(_DROPPED_ATTRIBUTES)})_*\b")
# How many tokens may stand between a file's name, and the text or the line of the same message.
_NEARBY = 10

# A file, a line, and how often the preprocessor has been there before.
Key = tuple[str, int, int]
IsUsers = Callable[[str], bool]


class Line(NamedTuple):
    key: Key
    text: str
    # Where it begins in the preprocessor's output.
    start: int


class Token(NamedTuple):
    text: str
    start: int
    end: int


class Change(NamedTuple):
    """Some lines, as DPC++ reads them for the host and as the project's compiler does."""

    keys: list[Key]
    dpcpps: list[str]
    hosts: list[str]
    # Whether only values differ, so that DPC++ can surely read the other form too.
    is_plain: bool
    place: Place


class Differences(NamedTuple):
    changes: list[Change]
    # The lines on which one token means another thing to g++.
    words: dict[Key, str]


def differences(host: str, dpcpp: str, is_users: IsUsers, *, is_gcc: bool) -> Differences:
    """Compares two preprocessors' outputs for the host."""
    theirs, ours = (_by_file(output, is_users) for output in (host, dpcpp))
    unequal = {path for path in theirs | ours if _code(theirs.get(path)) != _code(ours.get(path))}
    unequal |= _read_before(theirs, theirs.keys() - ours.keys())
    runs = _unequal_runs(_lines(theirs, unequal), _lines(ours, unequal))
    changes = [change for run in runs for change in _changes(*run)]
    return Differences(changes, _misread_words(theirs) if is_gcc else {})


def is_attribute(word: str) -> bool:
    return bool(_DROPPED.fullmatch(word))


def as_on_the_host(device: str, found: Differences) -> str:
    """Returns the device pass's preprocessed text, with the host compiler's tokens in it."""
    keys = [*found.words, *(key for change in found.changes for key in change.keys)]
    paths = {path for path, _, _ in keys}
    lines = {line.key: line for line in _lines(_by_file(device, lambda *_: True), paths)}
    edits: list[Token] = []
    for change in found.changes:
        edits += _carried_over(change, _tokens([lines[k] for k in change.keys if k in lines]))
    for line in (lines[key] for key in found.words if key in lines):
        others = (
            _LOCATIONS if found.words[line.key] in _LOCATIONS else {SIGNATURE: _OTHER_SIGNATURE}
        )
        edits += [t._replace(text=others[t.text]) for t in _tokens([line]) if t.text in others]
        edits += [token._replace(text="unknown") for token in _dropped_attributes(line)]
    pieces, position = [], 0
    for edit in sorted(edits, key=lambda edit: edit.start):
        if edit.start >= position:
            lines_and_markers = re.sub(r"(?m)^(?!#).*", "", device[edit.start : edit.end])
            pieces += [device[position : edit.start], f" {edit.text} ", lines_and_markers]
            position = edit.end
    return "".join([*pieces, device[position:]])


_Stretches = dict[str, list[tuple[int, Text]]]


def _by_file(output: str, is_users: IsUsers) -> _Stretches:
    spelled = defaultdict(list)
    for start, text in preprocessed.stretches(output):
        spelled[text.path].append((start, text))
    found: _Stretches = defaultdict(list)
    for path, own in spelled.items():
        if own[0][1].is_source and is_users(path):
            found[os.path.normpath(path)] += own
    return dict(found)


def _code(stretches: list[tuple[int, Text]] | None) -> str:
    return preprocessed.code_of(text for _, text in stretches or ())


def _read_before(files: _Stretches, paths: Collection[str]) -> set[str]:
    """Returns the files whose code comes just before these, which gives theirs a place."""
    if not paths:
        return set()
    order = []
    for path, stretches in files.items():
        order += [(start, path) for start, text in stretches if preprocessed.code_of([text])]
    return {before for (_, before), (_, path) in pairwise(sorted(order)) if path in paths}


def _lines(files: _Stretches, paths: Collection[str]) -> list[Line]:
    """Returns the lines of code in these files, in the order in which they were read."""
    stretches = sorted((start, path, text) for path in paths for start, text in files.get(path, ()))
    found: list[Line] = []
    visits: Counter[tuple[str, int]] = Counter()
    for start, path, text in stretches:
        for number, line in enumerate(text.text.split("\n"), text.first_line - 1):
            if line.strip() and not line.startswith("#"):
                if found and found[-1].key[:2] == (path, number):
                    # g++ breaks a line at a system header's macro, and both do at a _Pragma.
                    before = found[-1].text.ljust(start - found[-1].start)
                    found[-1] = found[-1]._replace(text=before + line)
                else:
                    found.append(Line((path, number, visits[path, number]), line, start))
                    visits[path, number] += 1
            start += len(line) + 1
    return found


def _unequal_runs(theirs: list[Line], ours: list[Line]) -> Iterator[tuple[list[Line], list[Line]]]:
    """Yields each stretch of lines that differ, from the last line on which both sides agree."""
    positions = {(line.key, "".join(line.text.split())): at for at, line in enumerate(theirs)}
    partners = [positions.get((line.key, "".join(line.text.split())), -1) for line in ours]
    our_last = their_last = -1
    for our_next, their_next in enumerate([*partners, len(theirs)]):
        if their_next > their_last:
            if (their_next, our_next) != (their_last + 1, our_last + 1):
                yield theirs[max(their_last, 0) : their_next], ours[max(our_last, 0) : our_next]
            our_last, their_last = our_next, their_next


def _changes(theirs: list[Line], ours: list[Line]) -> Iterator[Change]:
    hosts, dpcpps = _texts(theirs), _texts(ours)
    if hosts == dpcpps:
        return
    keys = [line.key for line in ours]
    skipped = int(_texts(ours[:1]) == _texts(theirs[:1]))
    place = Place(*(ours[skipped:] or theirs[skipped:])[0].key[:2], 0)
    if _shape(hosts) == _shape(dpcpps):
        yield Change(keys, dpcpps, hosts, True, place)
        return
    # A branch that calls what only one compiler has is another way to the same result.
    if _toolchain_calls(hosts) == _toolchain_calls(dpcpps):
        yield Change(keys, dpcpps, hosts, False, place)
    # Such lines may still hold other values, and such branches give a name two.
    twins = {line.key: _texts([line]) for line in theirs}
    rivals = {_shape(texts): texts for key, texts in twins.items() if key not in keys}
    for line in ours:
        texts = _texts([line])
        other = twins.get(line.key) or rivals.get(_shape(texts), texts)
        wanted = _with_literals_of(other, texts)
        if wanted != texts and any(map(str.isidentifier, texts)):
            yield Change([line.key], texts, wanted, True, Place(*line.key[:2], 0))


def _toolchain_calls(texts: Sequence[str]) -> set[str]:
    calls = (name for name, after in pairwise(texts) if after in _AFTER_A_CALLEE)
    return set(filter(_TOOLCHAINS.match, calls))


def _with_literals_of(other: Sequence[str], texts: Sequence[str]) -> list[str]:
    """Returns the tokens with the other line's literals, wherever the two have the same form."""
    found = list(texts)
    matcher = SequenceMatcher(None, _shape(texts), _shape(other), autojunk=False)
    for at, other_at, size in matcher.get_matching_blocks():
        if size > 2:
            found[at : at + size] = other[other_at : other_at + size]
    return found


def _shape(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple("0" if _LITERAL.match(text) else text for text in texts)


def _misread_words(files: _Stretches) -> dict[Key, str]:
    def mentioning(*words: str) -> set[str]:
        return {p for p, own in files.items() if any(w in t.text for _, t in own for w in words)}

    locating, found = mentioning("std::source_location"), {}
    for line in _lines(files, locating | mentioning(SIGNATURE, *_DROPPED_ATTRIBUTES)):
        if dropped := _dropped_attributes(line):
            found[line.key] = dropped[0].text
        elif SIGNATURE in line.text and SIGNATURE in _texts([line]):
            found[line.key] = SIGNATURE
        elif line.key[0] in locating and (call := _LOCATION_CALL.search(line.text)):
            found[line.key] = call[1]
    return found


def _dropped_attributes(line: Line) -> list[Token]:
    matches = list(_DROPPED.finditer(line.text))
    found = [Token(m[0], line.start + m.start(), line.start + m.end()) for m in matches]
    code = _tokens([line]) if found else []
    return [word for word in found if not any(t.start <= word.start < t.end for t in code)]


def _carried_over(change: Change, device: Sequence[Token]) -> Iterator[Token]:
    """Yields the edits of a change, wherever the device pass reads what DPC++'s host pass does."""
    texts = [token.text for token in device]
    same = SequenceMatcher(None, change.dpcpps, texts, autojunk=False).get_matching_blocks()
    for kind, start, end, first, last in _opcodes(change):
        for at, on_device, size in same if kind != "equal" else ():
            if size and at <= start and end <= at + size:
                text, shift = " ".join(change.hosts[first:last]), on_device - at
                if start < end:
                    yield Token(text, device[start + shift].start, device[end - 1 + shift].end)
                elif start > at:
                    yield Token(text, device[start - 1 + shift].end, device[start - 1 + shift].end)
                else:
                    yield Token(text, device[on_device].start, device[on_device].start)
                break


def _opcodes(change: Change) -> Sequence[tuple[str, int, int, int, int]]:
    if not change.is_plain:
        return SequenceMatcher(None, change.dpcpps, change.hosts, autojunk=False).get_opcodes()
    pairs = enumerate(zip(change.dpcpps, change.hosts, strict=True))
    return [("replace", at, at + 1, at, at + 1) for at, (ours, theirs) in pairs if ours != theirs]


def _texts(lines: Sequence[Line]) -> list[str]:
    return [token.text for token in _tokens(lines)]


def _tokens(lines: Sequence[Line]) -> list[Token]:
    """Returns the tokens that can make a value: no attribute, and no place in a message."""
    found = []
    for line in lines:
        for match in _TOKEN.finditer(line.text):
            text = match[0] if match[0][-1] in "\"'" else "".join(match[0].split())
            found.append(Token(text, line.start + match.start(), line.start + match.end()))
    names = tuple({os.path.basename(line.key[0]) + '"' for line in lines})
    return _without_places(list(_without_attributes(found)), names)


def _without_attributes(tokens: Sequence[Token]) -> Iterator[Token]:
    depth = 0
    for at, token in enumerate(tokens):
        opens_list = token.text == "[" and [t.text for t in tokens[at + 1 : at + 2]] == ["["]
        if depth or opens_list or (at and tokens[at - 1].text == "__attribute__"):
            depth += (token.text in ("(", "[")) - (token.text in (")", "]"))
        elif token.text not in ("__attribute__", *_HINTS):
            yield token


def _without_places(tokens: list[Token], file_names: tuple[str, ...]) -> list[Token]:
    """Masks a file and a line that stand beside a text or a function's name, as in `assert`."""
    for at in (at for at, token in enumerate(tokens) if token.text.endswith(file_names)):
        before = _in_statement(tokens, range(at - 1, max(-1, at - 2 * _NEARBY), -1))
        after = _in_statement(tokens, range(at + 1, min(len(tokens), at + _NEARBY)))
        line = [index for index in after if tokens[index].text.strip('"').isdecimal()][:1]
        texts = [tokens[index].text for index in before + after]
        has_text = any('"' in text and not text.endswith(file_names) for text in texts)
        if has_text or (line and any(text in _FUNCTION_NAMES for text in texts)):
            signatures = (index for index in before + after if tokens[index].text == SIGNATURE)
            for index in (at, *line, *signatures):
                tokens[index] = tokens[index]._replace(text="0")
    return tokens


def _in_statement(tokens: Sequence[Token], indices: range) -> list[int]:
    return list(takewhile(lambda index: tokens[index].text not in (";", "{", "}"), indices))

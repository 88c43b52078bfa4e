"""Makes the skeleton of a header: its directives, with none of its code.

In a header's place, it defines the same macros and includes the same standard headers.
"""

import json
import os
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from sycl_tool.dpcpp.header_index.indexed import Library

_LITERAL_OR_COMMENT = re.compile(
    r"""R"(\w*)\(.*?\)\1"|"(?:\\.|[^"\\\n])*"|(?<!\w)'(?:\\.|[^'\\\n])*'"""
    r"|(?P<comment>//(?:\\\n|[^\n])*|/\*.*?\*/)",
    re.DOTALL,
)
_DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(\w+)((?:\\\r?\n|[^\n])*)", re.MULTILINE)
_INCLUDED = re.compile(r'\s*([<"])(.*?)[>"]')
_TESTS = ("if", "ifdef", "ifndef", "elif", "elifdef", "elifndef")
_KEPT_PRAGMAS = ("once", "push_macro", "pop_macro", "system_header")


class Skeleton(NamedTuple):
    text: str
    # The library's headers that it includes in any branch.
    includes: list[str]
    # The words in its conditions, but for a macro that only takes code away.
    tested: set[str]


def below(include: Path, library: Library) -> dict[str, Skeleton]:
    """Returns the skeleton of each header that the library's top one may include."""
    found: dict[str, Skeleton] = {}
    waiting = _of(include, library, library.top).includes
    for name in waiting:
        if name not in found and name != library.top:
            found[name] = _of(include, library, name)
            waiting += found[name].includes
    return found


def only_directives(name: str, text: str) -> str:
    """Returns the plainest skeleton, for a scan: it keeps every directive as it is."""
    directives = _DIRECTIVE.finditer(_LITERAL_OR_COMMENT.sub(_blanked, text))
    return _joined(name, [match[0] for match in directives])


def _joined(name: str, lines: list[str]) -> str:
    # g++ would take two skeletons with the same text for one file.
    return "\n".join([f"// {name}", *lines, ""])


def _of(include: Path, library: Library, name: str) -> Skeleton:
    lines, includes, tested = [], [], set()
    directives = [*_directives(include, library, name), (name, 0, "", "")]
    for (path, number, keyword, rest), (_, _, following, _) in pairwise(directives):
        if keyword in _TESTS and (keyword, following) != ("ifndef", "endif"):
            tested.update(re.findall(r"\w+", rest))
        elif keyword == "include" and library.has_header(other := _included(include, path, rest)):
            includes.append(other)
            rest = f" <{other}>"
        elif keyword == "pragma" and not any(word in rest for word in _KEPT_PRAGMAS):
            continue
        if keyword in ("include", "warning", "error"):
            # Messages then name the original.
            lines.append(f"#line {number} {json.dumps(str(include / path), ensure_ascii=False)}")
        lines.append(f"#{keyword}{rest}")
    return Skeleton(_joined(name, lines), includes, tested)


def _directives(include: Path, library: Library, name: str) -> Iterator[tuple[str, int, str, str]]:
    """Yields each directive's file, line, keyword and rest, with lists read in place."""
    text = _LITERAL_OR_COMMENT.sub(_blanked, os.fsdecode((include / name).read_bytes()))
    number, position = 1, 0
    for match in _DIRECTIVE.finditer(text):
        number, position = number + text.count("\n", position, match.start()), match.start()
        other = _included(include, name, match[2]) if match[1] == "include" else ""
        if library.has_list(other):
            yield from _directives(include, library, other)
        else:
            yield name, number, match[1], match[2]


def _blanked(match: re.Match[str]) -> str:
    if match["comment"] is None and "\n" not in match[0].replace("\\\n", ""):
        return match[0]
    return " " + "\\\n" * match[0].count("\n")


def _included(include: Path, includer: str, written: str) -> str:
    """Returns the name of an included file below `include`, or "" if it is not there."""
    match = _INCLUDED.match(written)
    if not match:
        return ""
    beside = [os.path.join(os.path.dirname(includer), match[2])] if match[1] == '"' else []
    present = (name for name in (*beside, match[2]) if (include / name).is_file())
    return os.path.normpath(next(present, ""))

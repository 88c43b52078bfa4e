"""Makes the skeleton of a header: its directives, with none of its code.

In a header's place, it defines the same macros and includes the same standard headers.
"""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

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
    # SYCL's headers that it includes in any branch.
    includes: list[str]
    # The words in its conditions.
    tested: set[str]


def _is_header(name: str) -> bool:
    """Says whether a file is one of SYCL's headers, and not a list that several include or a
    wrapper of a standard header.
    """
    return name.startswith("sycl/") and name.endswith(".hpp") and "/stl_wrappers/" not in name


def below(include: Path, top: str) -> dict[str, Skeleton]:
    """Returns the skeleton of each header that `top` may include, directly or not."""
    found: dict[str, Skeleton] = {}
    waiting = _of(include, top).includes
    for name in waiting:
        if name not in found and name != top:
            found[name] = _of(include, name)
            waiting += found[name].includes
    return found


def _of(include: Path, name: str) -> Skeleton:
    lines, includes, tested = [], [], set()
    for path, number, keyword, rest in _directives(include, name):
        if keyword in _TESTS:
            tested.update(re.findall(r"\w+", rest))
        elif keyword == "include" and _is_header(other := _included(include, path, rest)):
            includes.append(other)
            rest = f" <{other}>"
        elif keyword == "pragma" and not any(word in rest for word in _KEPT_PRAGMAS):
            continue
        if keyword in ("include", "warning", "error"):
            # Messages then name the original.
            lines.append(f"#line {number} {json.dumps(str(include / path), ensure_ascii=False)}")
        lines.append(f"#{keyword}{rest}")
    # g++ would take two skeletons with the same text for one file.
    return Skeleton("\n".join([f"// {name}", *lines, ""]), includes, tested)


def _directives(include: Path, name: str) -> Iterator[tuple[str, int, str, str]]:
    """Yields each directive's file, line, keyword and rest, with SYCL's lists read in place."""
    text = _LITERAL_OR_COMMENT.sub(_blanked, os.fsdecode((include / name).read_bytes()))
    number, position = 1, 0
    for match in _DIRECTIVE.finditer(text):
        number, position = number + text.count("\n", position, match.start()), match.start()
        other = _included(include, name, match[2]) if match[1] == "include" else ""
        if other.startswith("sycl/") and not other.endswith((".hpp", ".h")):
            yield from _directives(include, other)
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

"""Normalizes demangled type names, so that two compilers' names for a type can be compared."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence

# Compilers number lambdas and unnamed types differently, and clang has a second form for them.
_NUMBER = re.compile(r"(?<=#)\d+(?=\})")
_NOISE = re.compile(r"\[abi:\w+\]|(?<=auto):\d+|#\d+(?=\})| ")
_UNNAMED = re.compile(r"\{(?:lambda|unnamedtype)[^{}]*\}|\$_\d+|\._anon_\d+")
_PARENTHESES = re.compile(r"\([^()]*\)")
# What stands before a lambda that is in no function: a variable's name, for some compilers.
_PLAIN_SCOPE = re.compile(r"(?<![\w:)>@\]])((\w+|\(anonymousnamespace\))::)+(?=@)")
_QUALIFIER = re.compile(r" (?=const\b|volatile\b|&)")
_INTEGER = re.compile(r"(?<!\w)\d+")
# Where it can, oneDPL spells a kernel's name as the letters of a mangled type.
_SPELLED_TYPE = re.compile(r"[\w:]+::__composite<[^()]*?, ((?:\(char\)\d+(?:, )?)+)>")
_CLOSING = {")": "(", ">": "<", "}": "{", "]": "["}


def without_numbers(name: str) -> str:
    return _NOISE.sub("", name)


def without_lambdas(name: str) -> str:
    """Returns the name with an @ for each lambda and each unnamed type."""
    text = without_numbers(name)
    while (plainer := _UNNAMED.sub("@", text)) != text:
        text = plainer
    return text


def outline(name: str) -> str:
    """Returns the name without lambda numbers and without the parameters of enclosing functions,
    which compilers mangle differently.
    """
    text = _PLAIN_SCOPE.sub("", without_lambdas(name))

    def bracketed(match: re.Match[str]) -> str:
        start, end = match.span()
        is_function = re.compile(r"(const|volatile|&)*::").match(match.string, end)
        return "[]" if is_function and start else f"[{match[0][1:-1]}]"

    while "(" in text and (plainer := _PARENTHESES.sub(bracketed, text)) != text:
        text = plainer
    return text


def without_integers(name: str) -> str:
    return _INTEGER.sub("0", outline(name))


def with_spelled_types(name: str, demangle: Callable[[Iterable[str]], Mapping[str, str]]) -> str:
    """Returns a kernel's name with each type that oneDPL has encoded written as C++.

    oneDPL encodes a type as the characters of its mangled name. With g++, the name holds
    the type itself.
    """

    def decoded(match: re.Match[str]) -> str:
        mangled = "".join(chr(int(code)) for code in re.findall(r"\d+", match[1]))
        return demangle([mangled])[mangled]

    return _SPELLED_TYPE.sub(decoded, name) if "::__composite<" in name else name


def differing_lambdas(names: Sequence[str]) -> list[list[str]] | None:
    """Returns, for each name, the lambdas whose numbers differ among the names.

    Returns None if the names differ in anything but the numbers of their lambdas.
    """
    texts = [_QUALIFIER.sub("", name) for name in names]
    if len({_NUMBER.sub("", re.sub(r"(?<=auto):\d+", "", text)) for text in texts}) > 1:
        return None
    numbers = [list(_NUMBER.finditer(text)) for text in texts]
    differing = [column for column in zip(*numbers, strict=True) if len({n[0] for n in column}) > 1]
    return [
        [_ending_at(text, c[row].end() + 1) for c in differing] for row, text in enumerate(texts)
    ]


def number_of(closure: str) -> int:
    return int(_NUMBER.findall(closure)[-1])


def closure_of(call_operator: str) -> str:
    """Returns the lambda that has this call operator, as `differing_lambdas` spells it."""
    text = _QUALIFIER.sub("", call_operator)
    end = _opening(text, text.rfind(")"))
    if text.endswith(">", 0, end):
        end = _opening(text, end - 1)
    suffix = "::operator()"
    return _ending_at(text, end - len(suffix)) if text.endswith(suffix, 0, end) else ""


def outermost_name(closure: str) -> str:
    """Returns the name of the function or class template whose definition holds a lambda."""
    scopes = re.split(r"[<({\[]|\$_", closure.replace("(anonymous namespace)", ""))[0].split("::")
    plain = (s for s in reversed(scopes) if s.isidentifier() and not s.startswith("operator"))
    return next(plain, "")


def _opening(text: str, closing: int) -> int:
    depth = 0
    for index in range(closing, -1, -1):
        depth += (text[index] in _CLOSING) - (text[index] in _CLOSING.values())
        if not depth:
            return index
    return 0


def _ending_at(text: str, end: int) -> str:
    """Returns the qualified name that ends at this position."""
    start = end
    while start and text[start - 1] not in " (<[{*&":
        start = _opening(text, start - 1) if text[start - 1] in _CLOSING else start - 1
    return text[start:end]

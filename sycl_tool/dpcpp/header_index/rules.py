"""Says when a library's header can change what a file means, and so must be read."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from sycl_tool.dpcpp.header_index.declarations import Contents, Declaration, Kind
from sycl_tool.formats import preprocessed

_FUNCTIONS = (Kind.FUNCTION, Kind.REDECLARATION)
# It follows a word that is not a member's name, and so may be that of a free function.
FREE = "()"
_MEMBER = "0_member_"
_IN_STD = re.compile(r"std::(?<![\w:]std::)")


class Rule(NamedTuple):
    """`header` is read if the file has all these words, and all these other headers are read."""

    header: str
    words: Sequence[str]
    others: Sequence[str]


def words_of(code: str) -> set[str]:
    """Returns the words of preprocessed code as rules have them, but for the standard's names."""
    marked = _IN_STD.sub("std_", code).replace("...", " ")
    marked = marked.replace(".", f" {_MEMBER}").replace("->", f" {_MEMBER}")
    found = set()
    for word in preprocessed.words(os.fsencode(marked)):
        found.add(word.removeprefix(_MEMBER))
        if not word.startswith(_MEMBER):
            found.add(word + FREE)
    return found - {""}


def derive(contents: Contents) -> set[Rule]:
    by_name, by_scope = defaultdict(list), defaultdict(set)
    for one in contents.declarations:
        by_name[one.name].append(one)
        if one.kind is not Kind.NAMESPACE:
            for depth in range(len(one.scope) + 1):
                by_scope[one.scope[:depth]].add(one.header)
    found = {Rule(outer, (), (inner,)) for inner, outer in contents.enclosed}
    for one in contents.declarations:
        if not one.header:
            continue
        types = list(filter(None, (_type_named(name, one.scope, by_name) for name in one.types)))
        callers = contents.callers.get(one.name, ())
        conditions = _conditions(one, by_name[one.name], types, callers, by_scope[one.scope])
        for words, others in conditions:
            if one.header not in others:
                found.add(Rule(one.header, words, tuple(sorted(others - {""}))))
    return found


def _type_named(
    written: str, scope: tuple[str, ...], by_name: Mapping[str, Sequence[Declaration]]
) -> Declaration | None:
    """Returns the class or enum that a name means in a scope. An alias gives None."""
    *qualifiers, name = written.split("::")
    for depth in reversed(range(len(scope) + 1)):
        wanted = (*scope[:depth], *qualifiers)
        if found := [one for one in by_name.get(name, ()) if one.scope == wanted]:
            return next((one for one in found if one.kind is Kind.TYPE), None)
    return None


def _conditions(
    one: Declaration,
    namesakes: Sequence[Declaration],
    types: Sequence[Declaration],
    callers: Collection[str],
    neighbours: Collection[str],
) -> Iterator[tuple[tuple[str, ...], set[str]]]:
    """Yields each set of words and other headers with which this declaration can matter.

    `neighbours` are the headers that declare anything in its namespace.
    """
    named = (one.name, *one.scope)
    twins = [other for other in namesakes if other.scope == one.scope]
    # A declaration cannot apply to a type that is left out.
    homes = {meant.header for meant in types}
    if one.kind is Kind.MEMBER:
        yield (one.name,), {one.owner}
    elif one.kind is Kind.USING:
        if one is twins[0]:
            yield one.scope, set()
    elif one.kind is Kind.FUNCTION:
        yield (one.name + FREE, *one.scope), set()
        # Another header's call can find it in its own namespace, or by the types of its arguments.
        is_overload = any(other.header != one.header for other in twins)
        is_associated = any(meant.scope == one.scope for meant in types)
        if is_associated:
            yield (one.name + FREE,), homes
        is_seen_outside = types and (is_associated or "" in neighbours)
        if is_overload or is_associated:
            yield from (((), {*homes, caller}) for caller in callers if caller or is_seen_outside)
    elif one.kind is not Kind.IMPLICIT:
        is_placeholder = one.kind in (Kind.NAMESPACE, Kind.INCOMPLETE)
        if not is_placeholder or (one is twins[0] and not _headers(twins, Kind.TYPE)):
            yield named, set()
    elif _headers(twins, *_FUNCTIONS):
        yield (one.name,), homes
        yield from ((one.values, {*homes, caller}) for caller in callers)
    elif one.name.startswith("operator") and not homes and not one.owner:
        # It takes any type, but only code in its namespace or a type from there can find it.
        yield one.scope, set()
        yield from (((), {neighbour}) for neighbour in neighbours)
    else:
        # A specialization may be written outside its template's namespace. An operator has none.
        primaries = _templates(twins) or _templates(namesakes) or {one.owner}
        yield from ((one.values, {*homes, primary}) for primary in primaries)


def _templates(namesakes: Sequence[Declaration]) -> set[str]:
    return _headers(namesakes, Kind.TYPE) or _headers(namesakes, Kind.INCOMPLETE, Kind.OTHER)


def _headers(declarations: Iterable[Declaration], *kinds: Kind) -> set[str]:
    return {one.header for one in declarations if one.kind in kinds}


def needed(
    rules: Iterable[Rule], includes: Mapping[str, Sequence[str]], start: Collection[str]
) -> set[str]:
    """Returns the headers to read. `rules` are those whose words the file has."""
    found: set[str] = set()
    waiting = list(rules)
    added = set(start)
    while added:
        found |= added
        added = {included for header in added for included in includes[header]} - found
        if not added:
            waiting = [rule for rule in waiting if rule.header not in found]
            added = {rule.header for rule in waiting if found.issuperset(rule.others)}
    return found

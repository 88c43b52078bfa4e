"""Reads from clang's -ast-dump what each header declares outside classes, and what it calls."""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

_NODE = re.compile(r"[| ]*[|`]-(\w+):? ")
_HEAD = re.compile(
    r"(?P<address>0x\w+)(?: parent (?P<parent>0x\w+))?(?P<prev> prev 0x\w+)? <.*?> "
    r"(?:line:\d+|col):\d+(?P<flags>(?: (?:implicit|used|referenced|constexpr|consteval))*)"
    r" ?(?:(?P<key>struct|class|union) )?(?P<name>operator\W|<deduction guide for \w+|[\w:]*)"
)
_LINE = re.compile(r"line:(\d+)")
_CALLEE = re.compile(r"(?:ADL\) =| Function 0x\w+) '(\w+)'")
_QUOTED = re.compile(r"'([^']*)'")
_NAME = re.compile(r"\w+(?:::\w+)*")
_CALLS = ("UnresolvedLookupExpr", "DeclRefExpr")
_SCOPES = ("NamespaceDecl", "LinkageSpecDecl")
_FUNCTIONS = ("FunctionDecl", "FunctionTemplateDecl")
_CLASSES = ("CXXRecordDecl", "ClassTemplateDecl")


class Kind(Enum):
    NAMESPACE = auto()
    # The definition of a class or an enum.
    TYPE = auto()
    # A class that is only declared.
    INCOMPLETE = auto()
    FUNCTION = auto()
    # A function that has been declared before.
    REDECLARATION = auto()
    # No code names it, and the compiler finds it by its types: an operator, a specialization or a
    # deduction guide.
    IMPLICIT = auto()
    # A member that is defined outside its class.
    MEMBER = auto()
    # An alias, a variable or an enumerator.
    OTHER = auto()
    # A using-directive, with the name of the namespace that it opens.
    USING = auto()


class Declaration(NamedTuple):
    # It is "" for a header that is not the library's.
    header: str
    kind: Kind
    name: str
    # The namespaces around it, other than inline ones.
    scope: tuple[str, ...]
    # The names in the types of its parameters, or in the types that it is specialized for.
    types: frozenset[str] = frozenset()
    # The enumerators that it is specialized for.
    values: tuple[str, ...] = ()
    # For a member, the header that defines its class.
    owner: str = ""


class Contents(NamedTuple):
    declarations: list[Declaration]
    # For the name of a function, the headers whose code uses it.
    callers: dict[str, set[str]]
    # Each header that is included inside another's namespace or `extern "C"`, with that one.
    enclosed: set[tuple[str, str]]


class _Node(NamedTuple):
    kind: str
    text: str
    header: str
    # How many nodes other than namespaces it lies in.
    level: int
    children: list["_Node"]


def read(dump: Iterable[str], header_of_line: Sequence[str]) -> Contents:
    """The dump is of one file with no includes, whose lines come from these headers."""
    callers: dict[str, set[str]] = {}
    enclosed = set()
    stack = [(0, _Node("NamespaceDecl", "", "", 0, []))]
    header = ""
    for row in dump:
        # Clang leaves out a line's number if it is the last one that it has printed.
        lines = _LINE.findall(row) if "line:" in row else ()
        begins_in = header_of_line[int(lines[0])] if lines and "<line:" in row else header
        header = header_of_line[int(lines[-1])] if lines else header
        if not (start := _NODE.match(row)):
            continue
        kind, depth = start[1], start.start(1)
        while stack[-1][0] >= depth:
            stack.pop()
        if kind in _CALLS and (callee := _CALLEE.search(row)):
            callers.setdefault(callee[1], set()).add(begins_in)
        elif kind.endswith("Decl") or kind in ("TemplateArgument", "name"):
            parent = stack[-1][1]
            level = parent.level + (parent.kind not in _SCOPES)
            node = _Node(kind, row[start.end() :].rstrip(), begins_in, level, [])
            if not level and begins_in and parent.header not in ("", begins_in):
                enclosed.add((begins_in, parent.header))
            # The parameters of a function template lie deepest. The rest would only fill memory.
            if level <= (2 if begins_in else 1) or parent.kind == "TemplateArgument":
                parent.children.append(node)
            stack.append((depth, node))
    return Contents(list(_Reader().within(stack[0][1], ())), callers, enclosed)


class _Reader:
    def __init__(self) -> None:
        self._namespaces: set[str] = set()
        self._header_of_class: dict[str, str] = {}

    def within(self, parent: _Node, scope: tuple[str, ...]) -> Iterator[Declaration]:
        for node in parent.children:
            head = _HEAD.match(node.text)
            if not head or "implicit" in head["flags"] or " implicit_instantiation" in node.text:
                continue
            name = head["name"].replace("::", " ").rpartition(" ")[2]
            found = Declaration(node.header, Kind.OTHER, name, scope)
            if node.kind == "LinkageSpecDecl":
                yield from self.within(node, scope)
            elif node.kind != "NamespaceDecl":
                yield from self._declared(node, head, found)
            else:
                self._namespaces.add(head["address"])
                is_seen_through = not name or "inline" in node.text.split()
                yield found._replace(kind=Kind.NAMESPACE)
                yield from self.within(node, scope if is_seen_through else (*scope, name))

    def _declared(
        self, node: _Node, head: re.Match[str], found: Declaration
    ) -> Iterator[Declaration]:
        # A template's first child of these kinds is what it declares.
        inner = (c for c in node.children if c.kind in ("FunctionDecl", "CXXRecordDecl"))
        proper = next(inner, node) if node.kind.endswith("TemplateDecl") else node
        is_definition = "definition" in proper.text.split()
        if is_definition:
            self._header_of_class[proper.text.split()[0]] = found.header
        if found.header:
            found = found._replace(types=frozenset(_types(proper)), values=_values(proper))
        is_specialization = "Specialization" in node.kind or " explicit_specialization" in node.text
        if head["parent"] and head["parent"] not in self._namespaces and not is_specialization:
            owner = self._header_of_class.get(head["parent"], "")
            is_operator = not found.name.isidentifier()
            yield found._replace(kind=Kind.IMPLICIT if is_operator else Kind.MEMBER, owner=owner)
        elif is_specialization or head["name"].startswith(("<", "operator")):
            yield found._replace(kind=Kind.IMPLICIT)
        elif node.kind in _FUNCTIONS:
            yield found._replace(kind=Kind.REDECLARATION if head["prev"] else Kind.FUNCTION)
        elif node.kind in _CLASSES:
            yield found._replace(kind=Kind.TYPE if is_definition else Kind.INCOMPLETE)
        elif node.kind == "EnumDecl":
            yield found._replace(kind=Kind.TYPE if node.children else Kind.OTHER)
            if not head["key"]:
                yield from self.within(node, found.scope)
        elif node.kind == "UsingDirectiveDecl":
            yield found._replace(kind=Kind.USING, name=node.text.split()[-1])
        elif found.name:
            yield found


def _types(node: _Node) -> Iterator[str]:
    """Yields the names of the types that an argument must be made of, to match this node."""
    for child in node.children:
        if child.kind not in ("ParmVarDecl", "TemplateArgument", "name"):
            continue
        # The canonical form comes last. A type that is computed may be anything.
        written = (_QUOTED.findall(child.text) or [""])[-1]
        is_type = child.kind != "TemplateArgument" or child.text.startswith(("type", "pack"))
        if is_type and not any(sign in written for sign in (">::", "decltype", "_t<")):
            yield from _NAME.findall(written)
            if child.kind == "TemplateArgument":
                yield from _types(child)


def _values(node: _Node) -> tuple[str, ...]:
    arguments = (child.text for child in node.children if child.text.startswith("integral"))
    return tuple(text.rpartition("::")[2].strip("'") for text in arguments if "::" in text)

"""Reads what clang's -ast-dump=json says about lambdas."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from sycl_tool.errors import FormatError
from sycl_tool.formats.layouts import Place

_Node = dict[str, Any]
_LAMBDA = re.compile(r".*\(lambda at (.*):(\d+):(\d+)\)")
_SPACE = re.compile(r"\s*")


class Lambda(NamedTuple):
    place: Place
    # The symbols of its call operators. There are none if it is still part of a template.
    symbols: list[str]
    # For each pack that it captures, the index of the element in each field. -1 is unknown.
    packs: tuple[tuple[int, ...], ...]
    # Whether it is written in another lambda's list of captures, or has one in its own.
    is_nested_in_captures: bool


def lambdas(dump: str) -> list[Lambda]:
    """Returns the lambdas of each function in the order of its syntax tree."""
    try:
        return [found for root in _documents(dump) for found in _lambdas_in(root)]
    except (LookupError, ValueError, TypeError, AttributeError, RecursionError):
        raise FormatError("clang's dump of the syntax tree has an unknown form") from None


def _documents(dump: str) -> Iterator[_Node]:
    decoder, position = json.JSONDecoder(), 0
    while (space := _SPACE.match(dump, position)) and space.end() < len(dump):
        document, position = decoder.raw_decode(dump, space.end())
        yield document


def _lambdas_in(root: _Node) -> Iterator[Lambda]:
    # For each parameter, its position among those of the same name.
    indices: dict[str, int] = {}
    pending = [(root, False)]
    while pending:
        node, in_captures = pending.pop()
        children = node.get("inner", [])
        namesakes = defaultdict(list)
        for child in children:
            if child.get("kind") == "ParmVarDecl":
                namesakes[child.get("name")].append(child["id"])
        for pack in (pack for pack in namesakes.values() if len(pack) > 1):
            indices |= {parameter: index for index, parameter in enumerate(pack)}
        if node.get("kind") != "LambdaExpr":
            pending += [(child, in_captures) for child in reversed(children)]
            continue
        # The last child repeats the body, which the class has too.
        closure, *captures, _ = children
        if written := _LAMBDA.fullmatch(node["type"]["qualType"]):
            nests = any(inner.get("kind") == "LambdaExpr" for c in captures for inner in _below(c))
            place = Place(written[1], int(written[2]), int(written[3]))
            packs = _packs(closure, captures, indices)
            yield Lambda(place, list(_call_operators(closure)), packs, in_captures or nests)
        pending += [(closure, False), *((capture, True) for capture in reversed(captures))]


def _below(node: _Node) -> Iterator[_Node]:
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.get("inner", []))


def _call_operators(closure: _Node) -> Iterator[str]:
    for member in closure["inner"]:
        is_generic = member.get("kind") == "FunctionTemplateDecl"
        for method in member["inner"] if is_generic else [member]:
            if method.get("name") == "operator()" and "mangledName" in method:
                yield method["mangledName"]


def _packs(
    closure: _Node, captures: list[_Node], indices: dict[str, int]
) -> tuple[tuple[int, ...], ...]:
    fields = [member for member in closure["inner"] if member.get("kind") == "FieldDecl"]
    by_name = defaultdict(list)
    for field, capture in zip(fields, captures, strict=False):
        used = [inner["referencedDecl"] for inner in _below(capture) if "referencedDecl" in inner]
        element = next((decl for decl in used if decl["id"] in indices), None)
        # Only DPC++ gives the fields names.
        name = field.get("name") or (element or next(iter(used), field)).get("name", field["id"])
        by_name[name].append(indices[element["id"]] if element else -1)
    return tuple(tuple(pack) for pack in by_name.values() if len(pack) > 1)

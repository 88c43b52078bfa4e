"""Finds the host's member for each member of a class that the device pass laid out."""

import re
from collections import defaultdict
from collections.abc import Iterator

from sycl_tool.compile.agreement import lambda_text
from sycl_tool.formats.layouts import Kind, Member, Type

_GCC_PACK_ELEMENT = re.compile(r"#\d+$")


def counterparts(device: Type, host: Type) -> Iterator[tuple[Member, Member | None]]:
    """By name. Namesakes, from a pack or from several bases, pair in order."""
    theirs: dict[str, list[Member]] = defaultdict(list)
    for member in host.members:
        theirs[_GCC_PACK_ELEMENT.sub("", member.name)].append(member)
    ours: dict[str, list[Member]] = defaultdict(list)
    for member in device.members:
        ours[member.name].append(member)
    for name, namesakes in ours.items():
        found = theirs[name]
        if device.place:
            # g++ keeps a capture `x` as `__x`, and numbers a pack's elements.
            found = found or _in_clangs_order(theirs["__" + name], device, name)
            if len({member.offset for member in found}) < len(namesakes) and theirs[name]:
                found = _as_on_device(namesakes, device, host)
        if len(found) != len(namesakes):
            yield from ((member, None) for member in namesakes)
        else:
            yield from zip(namesakes, found, strict=True)


def _in_clangs_order(elements: list[Member], closure: Type, name: str) -> list[Member]:
    if len(elements) < 2 or not closure.place:
        return elements
    backwards = lambda_text.captures_pack_backwards(closure.place, name)
    if backwards is None:
        return []
    return sorted(elements, key=lambda m: int(m.name.rpartition("#")[2]), reverse=backwards)


def _as_on_device(pack: list[Member], device: Type, host: Type) -> list[Member]:
    """Clang describes a pack's first capture only. The rest follow if all else is alike."""
    offsets = {(member.name, member.offset) for member in device.members}
    is_alike = all((member.name, member.offset) in offsets for member in host.members)
    return pack if is_alike and device.size == host.size else []


def lambdas_in(device: Type, *, through_arrays: bool = True) -> list[Type]:
    """The closures that it holds by value, outermost first."""
    if device.kind is Kind.ARRAY and device.target:
        return lambdas_in(device.target) if through_arrays else []
    inner = [
        c for part in device.parts for c in lambdas_in(part.type, through_arrays=through_arrays)
    ]
    return [device, *inner] if device.place else inner

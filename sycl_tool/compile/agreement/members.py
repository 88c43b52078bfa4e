"""Finds the host's member for each member of a class that the device pass laid out."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from sycl_tool.formats.layouts import Kind, Member, Type

# An element of a captured pack has its index in its name, once that is known.
_INDEX = re.compile(r"#\d+$")
_SIGNATURE_DEPTH = 3


def counterparts(device: Type, host: Type) -> Iterator[tuple[Member, Member | None]]:
    """Yields each device member with the host member of the same name, or with None.

    Members of several bases that share a name are paired in declared order.
    """
    theirs, closures = by_name(host.members), lambdas_among_bases(device)
    for name, namesakes in by_name(device.members).items():
        found = theirs.get(name, [])
        if closures:
            # g++ keeps a capture `x` as `__x`.
            found = found or theirs.get("__" + name, [])
        if len(namesakes) > 1 and device.place:
            found = _pack_elements(namesakes, found, device, host)
        elif len(namesakes) > 1 and any(map(captured_packs, closures)):
            found = []  # The order of a pack in a base is unknown.
        if len(found) != len(namesakes):
            yield from ((member, None) for member in namesakes)
        else:
            yield from zip(namesakes, found, strict=True)


def lambdas_among_bases(device: Type) -> list[Type]:
    """Returns the class itself if it is a lambda, and else the lambdas that it derives from."""
    if device.place:
        return [device]
    lambdas = []
    for part in device.parts:
        if not part.name:
            lambdas += lambdas_among_bases(part.type)
    return lambdas


def by_name(members: Sequence[Member]) -> dict[str, list[Member]]:
    found = defaultdict(list)
    for member in members:
        found[_INDEX.sub("", member.name)].append(member)
    return found


def captured_packs(closure: Type) -> list[list[Member]]:
    return [members for members in by_name(closure.parts).values() if len(members) > 1]


def differ_in_type(pack: Sequence[Member]) -> bool:
    """Says whether the elements of a pack can be told apart by their types alone."""
    return len({_signature(member.type) for member in pack}) == len(pack)


def number_packs(closure: Type, indices: Sequence[Sequence[int]]) -> None:
    """Gives each element of each captured pack its index."""
    renamed = {
        id(member): member._replace(name=f"{_INDEX.sub('', member.name)}#{index}")
        for pack, order in zip(captured_packs(closure), indices, strict=True)
        for member, index in zip(pack, order, strict=True)
    }
    closure.parts = [renamed.get(id(member), member) for member in closure.parts]


def _pack_elements(
    ours: list[Member], theirs: list[Member], device: Type, host: Type
) -> list[Member]:
    """Returns the host's members for a captured parameter pack, in the device's order.

    `ours` are the device's members and `theirs` the host's. The list is empty if the order
    is unknown.
    """
    if "#" not in ours[0].name:
        by_type = {_signature(member.type): member for member in theirs}
        wanted = [_signature(member.type) for member in ours]
        is_known = differ_in_type(ours) and by_type.keys() == set(wanted)
        return [by_type[signature] for signature in wanted] if is_known else []
    if theirs and "#" in theirs[0].name:
        by_index = {member.name.rpartition("#")[2]: member for member in theirs}
        found = (by_index.get(member.name.rpartition("#")[2]) for member in ours)
        return [member for member in found if member]
    # The host is a clang, which is known to have captured them in the same order.
    if len({member.offset for member in theirs}) == len(ours):
        return theirs
    # It may describe a pack's first element only. The rest follow if all else is alike.
    offsets = {(_INDEX.sub("", member.name), member.offset) for member in device.members}
    is_alike = all((member.name, member.offset) in offsets for member in host.members)
    return ours if is_alike and device.size == host.size else []


def _signature(found: Type, depth: int = _SIGNATURE_DEPTH) -> object:
    """Returns a key for a type, made only of facts on which both compilers agree."""
    if found.kind is Kind.POINTER:
        # A class may be complete for one compiler only.
        is_plain = found.target and found.target.kind not in (Kind.RECORD, Kind.UNKNOWN)
        return found.target and is_plain and depth and ("*", _signature(found.target, depth - 1))
    # Some of SYCL's classes have other members on the host, but none has another size.
    return found.kind, found.size


def lambdas_in(device: Type, *, through_arrays: bool = True) -> list[Type]:
    """Returns the lambdas that an object holds by value, outermost first."""
    if device.kind is Kind.ARRAY and device.target:
        return lambdas_in(device.target) if through_arrays else []
    inner = [
        c for part in device.parts for c in lambdas_in(part.type, through_arrays=through_arrays)
    ]
    return [device, *inner] if device.place else inner

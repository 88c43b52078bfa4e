"""Compares the classes that device code uses, and to which no kernel's object leads by its types.

Such a class arrives through a cast, or as the parameter of a free function or a device function.
Nothing says which of the host's classes it is, so it must agree with one of its name and members.
"""

from collections.abc import Callable, Collection, Iterator, Sequence

from sycl_tool.compile.agreement.layout_check import Difference, position
from sycl_tool.compile.agreement.members import by_name, captured_packs
from sycl_tool.dpcpp.device_records import Record, Records
from sycl_tool.formats.layouts import Member, Place, Type


def worth_comparing(found: Records, typed: Collection[Type]) -> list[Record]:
    """Leaves out what has been compared, and the lambdas that never lie in shared memory."""
    names = {one.name for one in typed}
    stored = stored_lambdas(found, typed)
    wanted = []
    for record in found.records:
        own = record.type
        if own.place is None:
            is_wanted = own.name not in names and bool(own.members)
        else:
            is_local = own.place in found.made or all(m.type.name.endswith("&") for m in own.parts)
            is_wanted = own.place in stored or not (is_local or own.name in names)
        wanted += [record] if is_wanted and (own.place is None or len(own.parts) > 1) else []
    return wanted


def stored_lambdas(found: Records, typed: Collection[Type]) -> set[Place]:
    """Returns the lambdas that memory is cast to, or that a class of the user's own holds."""
    names = {one.name for one in typed}
    places = set(found.cast_to)
    for record in found.records:
        is_plain = record.name and "<" not in record.type.name
        if is_plain and record.type.name not in names:
            places.update(held.place for held in record.type.reachable() if held.place)
    return places


def is_predictable(record: Record, stored: Collection[Place]) -> bool:
    """Says whether the same tokens surely give a class the same layout under every compiler."""
    if record.type.place:
        return record.type.place not in stored
    return record.type.is_plain


def namesakes(
    record: Record, host: Sequence[Type], same_file: Callable[[str, str], bool]
) -> list[Type]:
    """Returns the host's classes that may be this one."""
    own, found = record.type, []
    for other in host:
        if own.place and other.place and not other.name:
            is_there = any(line in own.lines for line in other.lines)
        else:
            is_there = bool(record.name) and other.name.partition("<")[0] == record.name
        if is_there and other.place and any(same_file(f, other.place.file) for f in record.files):
            found += [other] if _is_declared_alike(own, other) else []
    return found


def difference(
    record: Record, others: Sequence[Type], stored: Collection[Place]
) -> Difference | None:
    own = record.type
    if own.place in stored and captured_packs(own):
        return Difference(own, "the order in which it captures a pack is unknown")
    found = [next(_differences(own, other), "") for other in others]
    return Difference(own, found[0]) if found and all(found) else None


def has_same_members(record: Record, others: Sequence[Type]) -> bool:
    return any(_members(record.type).keys() == _members(other).keys() for other in others)


def _members(owner: Type) -> dict[str, list[Member]]:
    """g++ keeps a capture `x` as `__x`, and the device pass gives `this` no name."""
    named = (member._replace(name=member.name.lstrip("_")) for member in owner.members)
    return by_name([m for m in named if m.name != "this" and not m.name.startswith("vptr")])


def _pairs(own: Type, other: Type) -> Iterator[tuple[Member, Member]]:
    theirs = _members(other)
    for name, members in _members(own).items():
        yield from zip(members, theirs.get(name, ()), strict=False)


def _is_declared_alike(own: Type, other: Type) -> bool:
    pairs = list(_pairs(own, other))
    if not own.place and _arguments(own) == _arguments(other):
        return bool(pairs)
    # Another instance of a template has other members, or members of other sizes.
    has_same_sizes = all(ours.type.size in (0, theirs.type.size) for ours, theirs in pairs)
    has_same_names = _members(own).keys() == _members(other).keys()
    return has_same_sizes and (has_same_names or bool(own.place and pairs))


def _arguments(one: Type) -> str:
    return one.name.partition("<")[2].replace(" ", "")


def _differences(own: Type, other: Type) -> Iterator[str]:
    kind = "capture" if own.place else "member"
    for ours, theirs in _pairs(own, other):
        if (ours.bit_offset, ours.width) != (theirs.bit_offset, theirs.width):
            where = f"{position(theirs)} on the host and {position(ours)} on the device"
            yield f"the {kind} `{ours.name}` is at {where}"
    for name in _members(own).keys() - _members(other).keys() if own.place else ():
        yield f"the capture `{name}` could not be matched to a host member"
    if own.size != other.size:
        yield f"the whole takes {other.size} bytes on the host and {own.size} on the device"

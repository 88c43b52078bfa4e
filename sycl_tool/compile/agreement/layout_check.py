"""Compares, all the way down, how host and device lay out what a kernel takes or reaches.

The order of a lambda's captures is each compiler's own choice. A kernel's own object can be copied
into the device's order when it is launched. Everything else must take the same bytes on both
sides. Its type may differ, if the source chooses so. values.py finds a compiler's choices.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from sycl_tool.compile.agreement.members import counterparts, lambdas_among_bases, lambdas_in
from sycl_tool.dpcpp.record_dump import bare_name
from sycl_tool.dpcpp.slots import Arrangement, Piece
from sycl_tool.formats.layouts import Kind, Member, Type

_KEYWORD = re.compile(r"\b(class|struct|union|enum) ")
# These hold a handle on the host, and a pointer on the device.
_ACCESSOR = re.compile(r"class sycl::(local_)?accessor<")


class Difference(NamedTuple):
    # The device's type that holds it.
    owner: Type
    # Completes "In that type, ...".
    what: str
    # Whether both sides have the same members in the same order, and only their offsets differ.
    is_padding: bool = False


class _DifferenceError(Exception):
    def __init__(self, owner: Type, what: str, *, is_padding: bool = False) -> None:
        self.difference = Difference(owner, what, is_padding)


def shown(device: Type) -> str:
    return _KEYWORD.sub("", device.name)


def compare(
    device: Type, host: Type, used: set[str] | None, *, may_rearrange: bool
) -> Difference | Arrangement | None:
    """Compares the device's layout of a type with the host's.

    Returns None if they agree, an Arrangement if they agree once a lambda's captures are
    copied into the device's order, and otherwise the first Difference. Captures may move
    only with `may_rearrange`. `used` names the classes that device code reads, if known.
    """
    comparison = _Comparison(used)
    try:
        if not may_rearrange:
            comparison.require_same(device, host, device, "the object")
            pieces = []
        else:
            pieces = list(comparison.pieces(device, host, device, "the object"))
        comparison.follow_pointers()
    except _DifferenceError as error:
        return error.difference
    if device.size == host.size and all(piece.host == piece.device for piece in pieces):
        return None
    return Arrangement(device.size, tuple(pieces))


class _Comparison:
    def __init__(self, used: set[str] | None) -> None:
        self._used = used
        self._compared: set[tuple[Type, Type]] = set()
        self._pointees: list[tuple[Type, Type, Type, str]] = []

    def pieces(self, device: Type, host: Type, owner: Type, what: str) -> Iterator[Piece]:
        """Yields where each member of an object lies on the host and on the device."""
        if device.kind is Kind.UNKNOWN:
            yield Piece(0, 0, host.size)  # It is too large to be looked into.
        elif device.kind is not host.kind or not lambdas_in(device) or _overlaps(device):
            self.require_same(device, host, owner, what)
            if device.kind is not Kind.RECORD or device.members:
                yield Piece(0, 0, device.size)
        elif device.target and host.target and device.kind is Kind.ARRAY:
            ours, theirs = device.target, host.target
            if device.size // ours.size != host.size // theirs.size:
                raise _sizes(owner, what, device, host)
            inner = list(self.pieces(ours, theirs, owner, what))
            for index in range(device.size // ours.size):
                yield from _shifted(inner, index * theirs.size, index * ours.size)
        else:
            for member, other in counterparts(device, host):
                if not other:
                    raise _missing(device, member)
                inner = list(self.pieces(member.type, other.type, device, _named(device, member)))
                yield from _shifted(inner, other.offset, member.offset)

    def require_same(self, device: Type, host: Type, owner: Type, what: str) -> None:
        if (device, host) in self._compared or Kind.UNKNOWN in (device.kind, host.kind):
            return
        self._compared.add((device, host))
        if device.kind is host.kind is Kind.RECORD:
            self._require_same_members(device, host)
            owner, what = device, "the whole"
        elif device.target and host.target and device.kind is host.kind is Kind.ARRAY:
            self.require_same(device.target, host.target, owner, f"each element of {what}")
        elif device.target and host.target and device.kind is host.kind is Kind.POINTER:
            self._pointees.append((device.target, host.target, owner, f"what {what} points to"))
        if device.size != host.size:
            raise _sizes(owner, what, device, host)

    def _require_same_members(self, device: Type, host: Type) -> None:
        if _ACCESSOR.match(device.name):
            pointers = (m.type.target for m in device.members if m.type.kind is Kind.POINTER)
            if (element := next(pointers, None)) and host.target:
                self._pointees.append((element, host.target, device, "each element"))
            return
        for ours, theirs in counterparts(device, host):
            if not theirs:
                is_excused = _is_inherited_from_sycl(device, ours) or _stands_in(device, host, ours)
                if lambdas_among_bases(device) or not is_excused:
                    raise _missing(device, ours)
            elif _is_sycls(device) and _is_sycls(ours.type) and ours.type.size != theirs.type.size:
                continue  # A sampler, which is a handle on the host.
            else:
                if (ours.bit_offset, ours.width) != (theirs.bit_offset, theirs.width):
                    where = f"{position(theirs)} on the host and {position(ours)} on the device"
                    what = f"{_named(device, ours)} is at {where}"
                    raise _DifferenceError(device, what, is_padding=_is_padding(device, host))
                self.require_same(ours.type, theirs.type, device, _named(device, ours))

    def follow_pointers(self) -> None:
        while self._pointees:
            pointee = self._pointees.pop()
            name = bare_name(pointee[0].name)
            if self._used is None or not name or name in self._used:
                self.require_same(*pointee)


def _stands_in(device: Type, host: Type, member: Member) -> bool:
    """Says whether the host has the same bytes under a name that the device does not have."""
    names = {own.name for own in device.members}
    return any(
        (other.bit_offset, other.width, other.type.size) == (*member[1:3], member.type.size)
        for other in host.members
        if other.name not in names
    )


def _is_inherited_from_sycl(device: Type, member: Member) -> bool:
    """SYCL's own classes have other members on the host, and its run time fills in the device's."""
    bases = (part.type for part in device.parts if not part.name)
    holders = (base for base in bases if any(own.name == member.name for own in base.members))
    return _is_sycls(device) or any(_is_inherited_from_sycl(base, member) for base in holders)


def _is_sycls(device: Type) -> bool:
    return shown(device).startswith("sycl::") and not device.place


def _overlaps(device: Type) -> bool:
    """Says whether members share bytes, as in a union, so that they cannot be moved one by one."""
    solid = (m for m in device.members if m.type.kind is not Kind.RECORD or m.type.members)
    ordered = sorted(solid, key=lambda member: member.bit_offset)
    return any(m.width for m in ordered) or any(
        first.offset + first.type.size > second.offset for first, second in pairwise(ordered)
    )


def _shifted(pieces: list[Piece], host: int, device: int) -> Iterator[Piece]:
    return (Piece(piece.host + host, piece.device + device, piece.size) for piece in pieces)


def _named(owner: Type, member: Member) -> str:
    return f"the {'capture' if owner.place else 'member'} `{member.name.partition('#')[0]}`"


def position(member: Member) -> str:
    if member.width:
        return f"bits {member.bit_offset} to {member.bit_offset + member.width - 1}"
    return f"offset {member.offset}"


def _missing(owner: Type, member: Member) -> _DifferenceError:
    return _DifferenceError(owner, f"{_named(owner, member)} could not be matched to a host member")


def _sizes(owner: Type, what: str, device: Type, host: Type) -> _DifferenceError:
    sizes = f"{host.size} bytes on the host and {device.size} on the device"
    return _DifferenceError(owner, f"{what} takes {sizes}", is_padding=_is_padding(device, host))


def _is_padding(device: Type, host: Type) -> bool:
    ours, theirs = ([(m.name, m.width, m.type.size) for m in t.members] for t in (device, host))
    return bool(ours) and ours == theirs

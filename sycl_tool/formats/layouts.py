"""A C++ type as one compiler lays it out, whichever format told of it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple


class Kind(Enum):
    SIGNED = "a signed integer"
    UNSIGNED = "an unsigned integer"
    FLOAT = "a floating-point number"
    ENUM = "an enum"
    POINTER = "a pointer"
    ARRAY = "an array"
    RECORD = "a class"
    # Only its size is known, as of a vector or a pointer to member.
    OPAQUE = "a value"
    # void, a function, or a class that is only declared.
    UNKNOWN = "unknown"


class Place(NamedTuple):
    file: str
    line: int
    column: int


class Member(NamedTuple):
    name: str
    bit_offset: int
    # The number of bits in a bit-field, and 0 for any other member.
    width: int
    type: "Type"

    @property
    def offset(self) -> int:
        return self.bit_offset // 8


@dataclass(eq=False)
class Type:
    kind: Kind
    name: str
    size: int
    # What it points to, its innermost element, or a class's first type argument.
    target: "Type | None" = None
    # Bases and anonymous members have no name.
    parts: list[Member] = field(default_factory=list)
    # Where it is written. The device pass tells this of lambdas only.
    place: Place | None = None
    # The device pass tells these two. For a lambda, a place between its captures and its body.
    head_end: Place | None = None
    # The mangled name of a kernel object, or of a lambda with several captures.
    mangled: str = ""
    # In a template, GCC 8 gives a lambda some place in its statement. It begins between these two.
    bounds: tuple[Place, Place] | None = None

    @property
    def lines(self) -> range:
        """Returns the lines on which a lambda's head may be."""
        if not self.place:
            return range(0)
        first, last = self.bounds or (self.place, self.head_end or self.place)
        return range(first.line, last.line + 1)

    @property
    def members(self) -> list[Member]:
        """Returns the named members, with those of bases and anonymous members in their place."""
        found = []
        for part in self.parts:
            if part.name:
                found.append(part)
            else:
                inner = part.type.members
                found += [m._replace(bit_offset=m.bit_offset + part.bit_offset) for m in inner]
        return found

    @property
    def is_plain(self) -> bool:
        """Says whether its members' types alone decide the layout, under every compiler.

        Compilers can differ on bit-fields, and on whether members go into a base's tail padding.
        """
        for base in (part.type for part in self.parts if not part.name):
            ends = [member.offset + member.type.size for member in base.members]
            if ends and (max(ends) < base.size or not base.is_plain):
                return False
        return not any(part.width for part in self.parts)

    def reachable(self) -> Iterator["Type"]:
        """Yields this type and, once each, all that it holds or points to."""
        found, seen = [self], {self}
        for one in found:
            yield one
            for inner in (one.target, *(part.type for part in one.parts)):
                if inner and inner not in seen:
                    seen.add(inner)
                    found.append(inner)


def reachable(roots: Iterable[Type]) -> set[Type]:
    """Returns these types, and all that they hold or point to."""
    found: set[Type] = set()
    for root in roots:
        found.update(root.reachable())
    return found

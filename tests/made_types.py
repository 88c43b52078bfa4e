"""C++ types as a compiler would describe them, made without one."""

from sycl_tool.formats.layouts import Kind, Member, Place, Type

INT, FLOAT = Type(Kind.SIGNED, "int", 4), Type(Kind.FLOAT, "float", 4)


def record(name, line=0, **members):
    parts, size = [], 0
    for member, held in members.items():
        parts.append(Member(member, 8 * size, 0, held))
        size += held.size
    return Type(
        Kind.RECORD, name, size, parts=parts, place=Place("k.cpp", line, 1) if line else None
    )


AB, BA = record("struct Pair", a=INT, b=INT), record("Pair", b=INT, a=INT)
CLOSURE, SWAPPED = record("lambda", 3, a=INT, b=INT), record("", 3, __b=INT, __a=INT)

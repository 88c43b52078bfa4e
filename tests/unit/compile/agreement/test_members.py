from sycl_tool.compile.agreement import members
from sycl_tool.formats.layouts import Kind, Member, Place, Type

from made_types import FLOAT, INT


def packed(*members_and_types):
    parts = [Member(name, 64 * n, 0, held) for n, (name, held) in enumerate(members_and_types)]
    return Type(Kind.RECORD, "", 8 * len(parts), parts=parts, place=Place("k.cpp", 3, 1))


def host_offsets(device, host):
    return [theirs and theirs.offset for _, theirs in members.counterparts(device, host)]


def test_a_packs_elements_pair_by_type_or_by_index_and_never_by_position():
    assert host_offsets(
        packed(("v", FLOAT), ("v", INT)), packed(("__v#0", INT), ("__v#1", FLOAT))
    ) == [8, 0]
    device, host = packed(("v", INT), ("v", INT)), packed(("__v#0", INT), ("__v#1", INT))
    assert host_offsets(device, host) == [None, None]
    members.number_packs(device, [[1, 0]])
    assert host_offsets(device, host) == [8, 0]

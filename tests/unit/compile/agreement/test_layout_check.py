import pytest

from sycl_tool.compile.agreement import layout_check
from sycl_tool.dpcpp.slots import Arrangement, Piece
from sycl_tool.formats.layouts import Kind, Member, Type

from made_types import AB, BA, CLOSURE, FLOAT, INT, SWAPPED, record


def pointer(target):
    return Type(Kind.POINTER, "", 8, target)


@pytest.mark.parametrize(
    ("device", "host", "what"),
    [
        (AB, BA, "the member `a` is at offset 4 on the host and offset 0 on the device"),
        (pointer(pointer(AB)), pointer(pointer(BA)), "`a` is at offset 4"),
        (Type(Kind.ARRAY, "", 16, AB), Type(Kind.ARRAY, "", 16, BA), "`a` is at offset 4"),
        (AB, record("Pair", a=INT), "the member `b` could not be matched"),
        (pointer(INT), pointer(Type(Kind.SIGNED, "long", 8)), "takes 8 bytes on the host and 4"),
    ],
)
def test_differences_all_the_way_down(device, host, what):
    kernels = record("struct K", x=device), record("K", x=host)
    assert what in layout_check.compare(*kernels, None, may_rearrange=True).what


@pytest.mark.parametrize(
    ("device", "host"),
    [(FLOAT, INT), (record("struct Half", bits=INT), INT), (AB, record("Pair", a=INT, raw=INT))],
)
def test_equal_bytes_under_another_type_or_name_are_no_difference(device, host):
    kernels = record("struct K", x=device), record("K", x=host)
    assert layout_check.compare(*kernels, None, may_rearrange=True) is None


def array(element, count):
    return Type(Kind.ARRAY, "", element.size * count, element)


def bits(width):
    return Type(Kind.RECORD, "struct Bits", 4, parts=[Member("low", 0, width, INT)])


def overlapping(closure):
    members = [Member("closure", 0, 0, closure), Member("number", 0, 0, INT)]
    return Type(Kind.RECORD, "union Either", 8, parts=members)


LACKING = record("", 3, __a=INT, __c=INT)
ACCESSOR = record("class sycl::accessor<Pair>", data=pointer(AB))


@pytest.mark.parametrize(
    ("device", "host", "what"),
    [
        (bits(3), bits(4), "is at bits 0 to 3 on the host and bits 0 to 2"),
        (array(CLOSURE, 2), array(SWAPPED, 3), "takes 24 bytes on the host and 16"),
        (CLOSURE, LACKING, "the capture `b` could not be matched"),
        (pointer(CLOSURE), pointer(LACKING), "the capture `b` could not be matched"),
        (overlapping(CLOSURE), overlapping(SWAPPED), "the capture `a` is at offset 4"),
        (ACCESSOR, Type(Kind.RECORD, "accessor", 8, BA), "`a` is at offset 4"),
    ],
    ids=["bit-field", "array", "capture", "pointee's capture", "union", "accessor"],
)
def test_what_no_rearranging_can_mend(device, host, what):
    kernels = record("struct K", x=device), record("K", x=host)
    assert what in layout_check.compare(*kernels, None, may_rearrange=True).what


def test_a_pointee_that_device_code_never_reads_may_differ():
    kernels = record("struct K", x=pointer(AB)), record("K", x=pointer(BA))
    assert layout_check.compare(*kernels, {"K"}, may_rearrange=True) is None


def test_a_kernels_own_captures_are_rearranged():
    kernels = record("lambda", 3, a=INT, b=INT), record("", 3, __b=INT, __a=INT)
    wanted = Arrangement(8, (Piece(4, 0, 4), Piece(0, 4, 4)))
    assert layout_check.compare(*kernels, None, may_rearrange=True) == wanted
    assert "capture `a`" in layout_check.compare(*kernels, None, may_rearrange=False).what

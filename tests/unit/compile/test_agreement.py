"""The reasons to leave the host compiler, from layouts and names alone."""

import pytest

from sycl_tool.compile.agreement import layouts
from sycl_tool.compile.agreement.reasons import Reason, Wording
from sycl_tool.compile.agreement.verdict import DeviceView, Judge
from sycl_tool.dpcpp import names
from sycl_tool.dpcpp.hooks import Hook
from sycl_tool.dpcpp.integration import Arrangement, Integration, Kernel, Piece
from sycl_tool.dpcpp.launches import Launch, Launches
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


def pointer(target):
    return Type(Kind.POINTER, "", 8, target)


AB, BA = record("struct Pair", a=INT, b=INT), record("Pair", b=INT, a=INT)


@pytest.mark.parametrize(
    ("device", "host", "what"),
    [
        (AB, BA, "the member `a` is at offset 4 on the host and offset 0 on the device"),
        (pointer(pointer(AB)), pointer(pointer(BA)), "`a` is at offset 4"),
        (Type(Kind.ARRAY, "", 16, AB), Type(Kind.ARRAY, "", 16, BA), "`a` is at offset 4"),
        (INT, FLOAT, "is a floating-point number on the host and a signed integer on the device"),
        (pointer(INT), pointer(Type(Kind.SIGNED, "long", 8)), "takes 8 bytes on the host and 4"),
    ],
)
def test_differences_all_the_way_down(device, host, what):
    kernels = record("struct K", x=device), record("K", x=host)
    assert what in layouts.compare(*kernels, None, may_rearrange=True).what


def test_a_pointee_that_device_code_never_reads_may_differ():
    kernels = record("struct K", x=pointer(AB)), record("K", x=pointer(BA))
    assert layouts.compare(*kernels, {"K"}, may_rearrange=True) is None


def test_captures_are_rearranged_where_the_hook_can():
    kernels = record("lambda", 3, a=INT, b=INT), record("", 3, __b=INT, __a=INT)
    wanted = Arrangement(8, (Piece(4, 0, 4), Piece(0, 4, 4)))
    assert layouts.compare(*kernels, None, may_rearrange=True) == wanted
    assert "capture `a`" in layouts.compare(*kernels, None, may_rearrange=False).what


def judge(*lines, hook=Hook.UNTIL_2025_3, esimd=False, variables=()):
    """Of a file with an unnamed kernel on each of these lines."""
    objects = {f"_ZTS{n}": record("lambda", line, a=INT) for n, line in enumerate(lines, 1)}
    kernels = [
        Kernel(name, "", found.size, esimd, found.place, "") for name, found in objects.items()
    ]
    shown = {name: f"f()::{{lambda()#{n}}}" for n, name in enumerate(objects, 1)}
    views = [DeviceView(objects, None, list(variables))]
    wording = Wording("k.cpp", "g++", ("/sycl",))
    return Judge(Integration("", "", kernels, {}), views, shown, wording, True, hook)


def launches(*lines, bound=1, named=(), variables=()):
    made = [
        Launch(key, bound, 0, True, f"f()::{{lambda()#{key + 7}}}", record("", line, __a=INT))
        for key, line in enumerate(lines)
    ]
    return Launches(made, [], set(named), list(variables))


def test_launches_pair_by_their_lines_and_look_alikes_by_their_order():
    assert judge(3, 5).judge(launches(5, 3)).keys == {0: "_ZTS2", 1: "_ZTS1"}
    assert judge(3, 3).judge(launches(3, 3)).keys == {0: "_ZTS1", 1: "_ZTS2"}


@pytest.mark.parametrize(
    ("verdict", "cause"),
    [
        (judge(3).judge(launches(3, 4)), "which the device code does not have"),
        (judge(3, 3).judge(launches(3)), "cannot be matched"),
        (judge(3, 5).judge(launches(3, named=["_ZTS2"])), "cannot be checked"),
        (judge(3, hook=Hook.NONE).unchecked(), "cannot be checked"),
        (judge(3, esimd=True).needs_dpcpp(), "uses ESIMD"),
        (judge(variables=[AB]).judge(launches(variables=[BA])), "device_global"),
    ],
)
def test_reasons_to_leave(verdict, cause):
    assert cause in verdict.cause


def test_a_kernel_that_only_the_device_has_is_no_reason():
    assert not isinstance(judge(3).judge(launches()), Reason)
    guessed = launches(3, bound=names.hashed("_ZTS2"), named=["_ZTS2"])
    assert judge(3, 5).judge(guessed).keys == {0: "_ZTS1"}

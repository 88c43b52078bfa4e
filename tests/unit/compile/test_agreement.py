"""The reasons to leave the host compiler, from layouts and names alone."""

import pytest

from sycl_tool.compile.agreement import layout_check, members, pairing, type_names
from sycl_tool.compile.agreement.pairing import Launch
from sycl_tool.compile.agreement.verdict import Comparison
from sycl_tool.compile.agreement.wording import Wording
from sycl_tool.dpcpp.integration import Integration, Kernel
from sycl_tool.dpcpp.record_dump import Dump
from sycl_tool.dpcpp.slots import Arrangement, Mark, Piece, Slots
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


CLOSURE, SWAPPED = record("lambda", 3, a=INT, b=INT), record("", 3, __b=INT, __a=INT)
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


def launch(key, place, name="f()::{lambda()#1}", *, end=None, stable_name=0):
    held = Type(Kind.RECORD, "", 1, place=Place(*place), head_end=end and Place("k.cpp", *end))
    return Launch(key, name, "f()::{lambda()#1}", held, stable_name)


def paired(launches, kernels):
    found = pairing.pair(launches, kernels, str.__eq__)
    return {host.key: device.key for host, device in found.paired.items()}, len(found.ties)


def test_lambdas_pair_by_file_line_and_column():
    places = [("a.hpp", 2, 5), ("b.hpp", 2, 5), ("a.hpp", 2, 30), ("a.hpp", 3, 5)]
    kernels = [launch(n, place, end=(place[1], place[2] + 4)) for n, place in enumerate(places)]
    launches = [launch(n, place) for n, place in reversed([*enumerate(places)])]
    assert paired(launches, kernels) == ({n: n for n in range(4)}, 0)


def test_a_lambda_in_anothers_captures_is_known_by_where_those_end():
    kernels = [
        launch("outer", ("k.cpp", 1, 5), end=(2, 40)),
        launch("inner", ("k.cpp", 1, 15), end=(1, 20)),
    ]
    launches = [launch("first", ("k.cpp", 1, 20)), launch("second", ("k.cpp", 2, 40))]
    assert paired(launches, kernels) == ({"first": "inner", "second": "outer"}, 0)


def test_lambdas_at_one_place_tie_unless_dpcpp_has_named_the_same_set():
    def three(names):
        return [launch(name, ("k.cpp", 1, 1), stable_name=name) for name in names]

    assert paired(three([0, 0, 0]), three([1, 2, 3])) == ({}, 1)
    assert paired(three([2, 1, 3]), three([1, 2, 3])) == ({1: 1, 2: 2, 3: 3}, 0)
    assert paired(three([2, 3, 4]), three([1, 2, 3])) == ({}, 1)


def test_names_from_line_numbers_pair_by_their_lambdas():
    launches = [launch(n, ("k.cpp", n, 1), f"At<{n}>") for n in (11, 13)]
    kernels = [launch(n + 2, ("k.cpp", n, 1), f"At<{n + 2}>") for n in (11, 13)]
    assert paired(launches, kernels) == ({11: 13, 13: 15}, 0)


@pytest.mark.parametrize(
    ("gcc", "clang"),
    [
        ("f()::{lambda()#1}::operator()<int>() const::{lambda()#2}",
         "f()::{lambda<typename $T0>()#3}::operator()<int>() const::{lambda()#1}"),
        ("f<._anon_7>(._anon_7)::{lambda()#1}", "f<$_0>($_0)::{lambda()#1}"),
        ("f<first::{lambda()#1}>(int)::{lambda()#1}", "f<{lambda()#2}>(int)::{lambda()#1}"),
    ],
)  # fmt: skip
def test_two_compilers_names_have_one_outline(gcc, clang):
    assert type_names.outline(gcc) == type_names.outline(clang)
    assert type_names.outline(gcc) != type_names.outline(clang.replace("f", "g", 1))


def test_the_lambdas_in_which_look_alikes_differ():
    name = "wrap<ns::S<1, 2>::run(int) const::{{lambda()#{}}}, 3>()::{{lambda()#1}}"
    (first,), (second,) = type_names.differing_lambdas([name.format(2), name.format(1)])
    assert (type_names.number_of(first), type_names.outermost_name(first)) == (2, "S")
    call = "auto ns::S<1, 2>::run(int) const::{lambda()#1}::operator()<int>(int) const"
    assert type_names.closure_of(call) == second


class NoMoreFacts:
    def number_packs(self, objects):
        pass

    def break_ties(self, ties):
        return {}


def compared(kernels, launches, *, asked=(), footer="", other_target=None, line=0):
    """Each side maps its names to their objects. The names need no demangling here."""
    ours = "__sycl_tool::(anonymous namespace)::"
    slot = {name: f"{ours}slot<{name}>::value" for name in (*launches, *asked)}
    marks = [Mark(f"{ours}mark<{n}, {n}>::value", slot[n], 0, held) for n, held in launches.items()]
    for name, held in kernels.items():
        held.mangled = name
    described = [
        Kernel(n, [], False, Place("k.cpp", line, 0), "") for n in kernels if "global" not in n
    ]
    dumps = [Dump(objects, None) for objects in (other_target or {}, kernels)]
    comparison = Comparison(
        Integration("", footer, described, {}), dumps, Wording("k.cpp", "g++", ()),
        str.__eq__, NoMoreFacts(), lambda names: {name: name for name in names},
    )  # fmt: skip
    return comparison.of(Slots(dict.fromkeys(slot.values(), 0), marks))


def lambdas(*lines, capture="a"):
    return {
        f"f()::{{lambda()#{n}}}": record("", line, **{capture: INT}) for n, line in enumerate(lines)
    }


def test_each_slot_gets_the_kernel_of_its_line_and_a_spare_kernel_is_no_fault():
    binding = compared(lambdas(3, 5, 7), lambdas(5, 3, capture="__a"))
    assert [filling.kernel.name[-3:] for filling in binding.values()] == ["#1}", "#0}"]


GLOBAL = "__sycl_tool::device_global<Pair>"
REORDERED = record("lambda", 3, b=INT, a=INT)


@pytest.mark.parametrize(
    ("reason", "wanted"),
    [
        (compared(lambdas(3), lambdas(3, 4)), "kernel-missing"),
        (compared({"Alias": record("", 3)}, {"K": record("", 3)}, line=3), "kernel-name-differs"),
        (compared({"_ZTS?": CLOSURE}, lambdas(3)), "unreadable-name"),
        (compared({}, {}, asked=["Other"]), "unreadable-name"),
        (compared(lambdas(3, 3), lambdas(3, 3)), "look-alikes"),
        (compared({"K": record("K")}, {}, asked=["K"]), "unsupported-dpcpp"),
        (compared({GLOBAL: AB}, {GLOBAL: BA}), "layout-differs"),
        (compared({GLOBAL: CLOSURE}, {GLOBAL: SWAPPED}), "captures-differ"),
        (compared({"K": CLOSURE}, {"K": SWAPPED}, other_target={"K": REORDERED}), "targets-differ"),
        (compared({GLOBAL: AB}, {}), "global-unmatched"),
        (compared({}, {}, footer="device_global_map::add"), "unsupported-dpcpp"),
        (compared({}, {}, footer="get_spec_constant_symbolic_ID_impl"), "unsupported-dpcpp"),
    ],
)
def test_reasons_to_leave(reason, wanted):
    assert reason.id == wanted

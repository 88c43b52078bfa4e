import pytest

from sycl_tool.compile.agreement.verdict import Comparison
from sycl_tool.compile.agreement.wording import Wording
from sycl_tool.dpcpp.integration import Integration, Kernel
from sycl_tool.dpcpp.record_dump import Dump
from sycl_tool.dpcpp.slots import Mark, Slots
from sycl_tool.formats.layouts import Place

from made_types import AB, BA, CLOSURE, INT, SWAPPED, record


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
